"""What every estimator returns."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from glvpinn.core.arrays import Floats, Indices, spaced
from glvpinn.core.errors import InputError
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters
from glvpinn.core.settings import parse
from glvpinn.core.study import Study
from glvpinn.core.variation import Variation

if TYPE_CHECKING:
    import pandas as pd

    from glvpinn.forecasting.what_if import WhatIf

Status = Literal["ok", "not_converged", "diverged", "failed"]
USABLE = ("ok", "not_converged")  # The others have NaN estimates.


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A subject's fitted noise-free abundances."""

    times: Floats  # (times,); includes every sampling time
    mean: Floats  # (times, taxa)
    sd: Floats | None = None

    def of_taxa(self, taxa: Indices) -> Self:
        sd = None if self.sd is None else self.sd[:, taxa]
        return replace(self, mean=self.mean[:, taxa], sd=sd)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Estimates in the user's units.

    Intervals come from `draws` alone. A method that has only a spread, such as an ensemble's,
    sets `sd` and leaves `draws` empty, because that spread is not a calibrated interval.
    """

    study: Study
    estimate: Parameters
    status: Status = "ok"
    sd: Parameters | None = None
    draws: Parameters | None = None
    members: Parameters | None = None  # models whose disagreement widens a forecast's bands
    noise: Noise | None = None
    trajectories: tuple[Trajectory, ...] = ()  # one a subject, or none
    warnings: tuple[str, ...] = ()
    diagnostics: dict[str, Any] = field(default_factory=dict)  # plain JSON values
    # Estimators leave the rest to `run_method`.
    method: str = ""
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    core_seconds: float = 0.0
    variation: Variation | None = None
    # Of the signed interactions. None judges each parameter by its own interval, as format 1 did.
    false_sign_rate: float | None = 0.05

    @property
    def usable(self) -> bool:
        return self.status in USABLE

    @classmethod
    def without_estimate(cls, study: Study, status: Status, reason: str) -> Self:
        unknown = Parameters.from_matrix(np.full(study.informed.shape, np.nan))
        return cls(study, unknown, status, warnings=(reason,))

    def require_estimates(self, purpose: str) -> None:
        if not self.usable:
            raise InputError(
                f"This fit has no estimates to {purpose}: its status is '{self.status}'. "
                "Fit again with another method, seed or settings."
            )

    def estimate_alone(self) -> Self:
        """Without uncertainty or noise, so that it forecasts a single path.

        Offsets and time courses stay, as their means over the draws.
        """

        def mean(draws: Floats) -> Floats:
            return draws.mean(axis=0, keepdims=True)

        if (variation := self.variation) is not None:
            nothing = np.zeros((1, len(self.study.taxa)))
            variation = replace(
                variation,
                growth_offsets=mean(variation.growth_offsets),
                limitation_offsets=mean(variation.limitation_offsets),
                growth_spread=nothing,
                limitation_spread=nothing,
                courses=tuple(replace(c, rates=mean(c.rates)) for c in variation.courses),
                drift=nothing,
                memory=np.median(variation.memory, keepdims=True),
                loadings=variation.loadings[:1, :, :0],
                persistence=variation.persistence[:1],
            )
        return replace(self, draws=None, members=None, noise=None, variation=variation)

    def reordered(self, taxa: Indices, subjects: Indices, perturbations: Indices) -> Self:
        """Each argument lists the old positions in their new order."""
        paths = (self.trajectories[k] for k in subjects if self.trajectories)
        return replace(
            self,
            study=self.study.reordered(taxa, subjects, perturbations),
            estimate=self.estimate.reordered(taxa, perturbations),
            sd=self.sd and self.sd.reordered(taxa, perturbations),
            draws=self.draws and self.draws.reordered(taxa, perturbations),
            members=self.members and self.members.reordered(taxa, perturbations),
            noise=self.noise and self.noise.of_taxa(taxa),
            trajectories=tuple(path.of_taxa(taxa) for path in paths),
            variation=self.variation and self.variation.reordered(taxa, subjects),
        )

    def some_draws(self, most: int) -> Parameters:
        """Up to `most` evenly spaced draws. Without draws, the estimate is the only one."""
        if self.draws is None:
            return self.estimate.map(lambda block: block[None])
        available = len(self.draws.growth)
        return self.draws.at(spaced(min(most, available), available))

    def parameter_table(self) -> "pd.DataFrame":
        """The rows of parameters.csv."""
        from glvpinn.evaluation.verdicts import parameter_table

        return parameter_table(self)

    def term_table(self) -> "pd.DataFrame":
        """The rows of terms.csv."""
        from glvpinn.evaluation.term_table import term_table

        return term_table(self)

    def forecast(self, *, draws: int = 500, seed: int = 0, **scenario: Any) -> "WhatIf":
        """Forecast a subject, with the changes that `glvpinn.Scenario` describes.

        >>> fit.forecast(remove=["Blautia"], dose={"drug": 2}).table()  # doctest: +SKIP
        """
        from glvpinn.forecasting.scenario import Scenario
        from glvpinn.forecasting.what_if import what_if

        return what_if(self, parse(Scenario, scenario), draws, seed)

    def __repr__(self) -> str:
        sizes = f"taxa={len(self.study.taxa)}, subjects={len(self.study.subjects)}"
        return f"Fit(method={self.method!r}, status={self.status!r}, {sizes})"
