"""The loss that every member of an ensemble must keep low."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.hybrid.adaptive import simulate
from glvpinn.hybrid.ensembles.bundle import Bundle, alike
from glvpinn.hybrid.ensembles.minimise import lbfgs
from glvpinn.hybrid.ensembles.settings import Acceptance
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.names import listed
from glvpinn.hybrid.objective import Objective
from glvpinn.hybrid.penalties import Penalty
from glvpinn.hybrid.scaling import sizes_of
from glvpinn.hybrid.series import Series, check_observed
from glvpinn.hybrid.settings import Training

LEAST_THRESHOLD = 1e-3
OBEYING = 300  # iterations


class Loss:
    """Of one flat parameter vector: the sum over series and states of the mean squared residual,
    plus the penalties. Residuals are in units of the series' `sd`, or else of its range."""

    def __init__(
        self,
        model: Model,
        series: Series | Sequence[Series],
        penalties: Penalty | Sequence[Penalty],
        settings: Acceptance,
    ) -> None:
        series, self.penalties = listed(series), listed(penalties)
        self.model, self.settings = model, settings
        groups = alike(model, series)
        check_observed(series)
        self.sizes = sizes_of(model, series)
        self.series = [_in_ranges(one, self.sizes) for group in groups for one in group]
        observed = [one for one in self.series if one.observed and one.span > 0]
        self.bundles = [
            self.bundle([averaged(one) for one in group]) for group in alike(model, observed)
        ]
        self._penalised = None
        if any(penalty.weight > 0 for penalty in self.penalties):
            solver = settings.model_dump(include={"tolerance", "max_steps"})
            starts = [replace(one, times=one.times[:1], observed={}, sd={}) for one in series]
            training = Training(starts=1, weight_decay=0, **solver)
            self._penalised = Objective(model, starts, self.penalties, training)

    def bundle(self, series: Sequence[Series], **changes: float) -> Bundle:
        sizes = np.array([[self.sizes[name]] for name in self.model.states])
        return Bundle(self.model, series, sizes, self.settings.model_copy(update=changes))

    def paths(self, flat: Floats) -> list[Floats]:
        return [bundle.path(flat) for bundle in self.bundles]

    def misfit(self, paths: Sequence[Floats]) -> float:
        pairs = zip(self.bundles, paths, strict=True)
        value = sum(np.sum(bundle.residuals(path) ** 2) for bundle, path in pairs)
        return float(value) if np.isfinite(value) else np.inf

    def penalty(self, flat: Floats) -> tuple[float, Floats]:
        """The penalties' cost, and its gradient."""
        if self._penalised is None:
            return 0.0, np.zeros(len(flat))
        (value,), (gradient,) = self._penalised.value_and_gradient(flat[None])
        return float(value), gradient

    def value(self, flat: Floats) -> float:
        return self.misfit(self.paths(flat)) + self.penalty(flat)[0]

    def value_and_gradient(self, flat: Floats) -> tuple[float, Floats]:
        """Also keeps the paths, as `latest`."""
        self.latest, gradients = zip(*(b.gradient(flat) for b in self.bundles), strict=True)
        cost, gradient = self.penalty(flat)
        return self.misfit(self.latest) + cost, sum(gradients, gradient)

    def accurate(self, flat: Floats) -> float:
        """The same value by an independent solver, at tight tolerance."""
        cost = self._penalised.accurate(flat[None])[0][0] if self._penalised else 0.0
        return self._accurate_misfit(flat) + float(cost)

    def _accurate_misfit(self, flat: Floats) -> float:
        paths = []
        for bundle in self.bundles:
            lanes = zip(bundle.series, bundle.lanes.course.times.T, strict=True)
            curves = [simulate(self.model, flat[None], one, times) for one, times in lanes]
            paths.append(np.transpose([[c[name][0] for name in self.model.states] for c in curves]))
        return self.misfit(paths)

    def admitted(self, parameters: Floats) -> tuple[Floats, float]:
        """The rows of `parameters` that meet the threshold, and the threshold.

        A model that breaks a penalty is first trained to obey it.
        """
        values = np.array([self._accurate_misfit(flat) for flat in parameters])
        lowest = values.min(initial=np.inf)
        threshold = self.settings.threshold or max(LEAST_THRESHOLD, 1.5 * lowest)
        if self._penalised:
            parameters = np.array(
                [
                    lbfgs(self.value_and_gradient, flat, OBEYING * (self.value(flat) >= threshold))
                    for flat in parameters
                ]
            )
            values = np.array([self.accurate(flat) for flat in parameters])
        if not (kept := values < threshold).any():
            raise InputError(
                f"No given model has a loss below the threshold {threshold:g}: the lowest is "
                f"{values.min(initial=np.inf):g}, with any penalties. Train further, lower the "
                "penalties' weights, or raise `threshold`."
            )
        kept &= np.isfinite([self.value(flat) for flat in parameters])
        if not kept.any():
            raise InputError(
                f"The models need more than {self.settings.max_steps} steps. Raise `max_steps`."
            )
        return parameters[kept], threshold

    def last_admitted(self, route: Sequence[Floats], threshold: float) -> tuple[Floats, float]:
        """The latest point that the tight solver confirms, and its loss. The first must be one."""
        scored = ((point, self.accurate(point)) for point in reversed(route))
        return next(pair for pair in scored if pair[1] < threshold)


def averaged(series: Series) -> Series:
    """With each state's SD raised so that its sum of squares becomes a mean."""
    counts = {name: max(np.sum(~np.isnan(values)), 1) for name, values in series.observed.items()}
    return replace(series, sd={name: sd * counts[name] ** 0.5 for name, sd in series.sd.items()})


def _in_ranges(series: Series, sizes: dict[str, float]) -> Series:
    ranges = {
        name: float(np.ptp(seen)) if (seen := values[~np.isnan(values)]).size else 0.0
        for name, values in series.observed.items()
    }
    return replace(series, sd={n: series.sd.get(n, r or sizes[n]) for n, r in ranges.items()})
