"""One experiment: where it starts, what drives it and what was observed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.hybrid.names import TIME, require


class Forcing(NamedTuple):
    """A known input, as cubic pieces. Build one with `Forcing.through`."""

    knots: Floats
    coefficients: Floats  # (4, knots), highest power first; the last piece is constant

    @classmethod
    def through(
        cls, times: ArrayLike, values: ArrayLike, kind: Literal["linear", "spline", "step"]
    ) -> "Forcing":
        """Join points by lines, a natural cubic spline, or steps that hold until the next time.

        Before the first time and after the last, the nearest value holds.
        """
        require([kind], ["linear", "spline", "step"], "forcing", "kinds")
        knots = checked_times(times, "forcing")
        heights = _one_per_time(values, knots, "forcing")
        if np.isnan(heights).any() or (np.diff(knots) == 0).any():
            raise InputError("forcing: give exactly one number for each time, with no gaps.")
        coefficients = np.zeros((4, len(knots)))
        coefficients[3] = heights
        if kind == "linear":
            coefficients[2, :-1] = np.diff(heights) / np.diff(knots)
        elif kind == "spline" and len(knots) > 1:
            coefficients[:, :-1] = CubicSpline(knots, heights, bc_type="natural").c
        return cls(knots, coefficients)

    def at(self, times: Any, within: Any = None) -> Any:
        """Values at a NumPy or JAX array of times. `within` picks the side of a jump."""
        within = times if within is None else within
        piece = (self.knots[1:] <= within[..., None]).sum(-1)
        offset = (times - self.knots[piece]).clip(0)
        a, b, c, d = self.coefficients[:, piece]
        return ((a * offset + b) * offset + c) * offset + d


def drive_at(forcings: Mapping[str, Forcing], times: Any, within: Any = None) -> dict[str, Any]:
    """The time and the forcings, by name."""
    return {TIME: times} | {name: forcing.at(times, within) for name, forcing in forcings.items()}


@dataclass(frozen=True, eq=False)
class Series:
    """Observations of some states at sorted `times`. NaN is a gap, and times may repeat.

    The solution begins at the first time. `start` gives each state's value there, as a number
    or as the name of one of the model's unknowns; states left out start from their first
    observation. `sd` divides a state's residuals.
    """

    times: Floats
    observed: Mapping[str, Floats] = field(default_factory=dict)
    start: Mapping[str, float | str] = field(default_factory=dict)
    forcings: Mapping[str, Forcing] = field(default_factory=dict)
    sd: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        times = checked_times(self.times, "series")
        observed = {n: _one_per_time(v, times, f"observed.{n}") for n, v in self.observed.items()}
        first = {name: values[times == times[0]] for name, values in observed.items()}
        start = {n: float(np.nanmean(v)) for n, v in first.items() if not np.isnan(v).all()}
        object.__setattr__(self, "times", times)
        object.__setattr__(self, "observed", observed)
        object.__setattr__(self, "start", start | dict(self.start))
        require(self.sd, observed, "series.sd", "observed states")
        if not all(0 < sd < np.inf for sd in self.sd.values()):
            raise InputError("series.sd: give positive numbers.")
        if not all(isinstance(value, str) or np.isfinite(value) for value in self.start.values()):
            raise InputError("series.start: give finite numbers, or names of unknowns.")
        if not all(isinstance(forcing, Forcing) for forcing in self.forcings.values()):
            raise InputError("series.forcings: build each with Forcing.through(times, values, …).")

    @property
    def span(self) -> float:
        return float(self.times[-1] - self.times[0])

    def until(self, end: float) -> "Series":
        kept = self.times <= end
        observed = {name: values[kept] for name, values in self.observed.items()}
        return replace(self, times=self.times[kept], observed=observed)


def check_observed(series: Sequence[Series]) -> None:
    later = (v[one.times > one.times[0]] for one in series for v in one.observed.values())
    if all(np.isnan(values).all() for values in later):
        raise InputError("series: nothing is observed after the first time, so nothing can be fit.")


def checked_times(times: ArrayLike, where: str) -> Floats:
    result = np.atleast_1d(_numbers(times, f"{where}.times"))
    if result.ndim > 1 or not result.size or not np.isfinite(result).all():
        raise InputError(f"{where}.times: give a list of finite numbers.")
    if (np.diff(result) < 0).any():
        raise InputError(f"{where}.times: sort them, earliest first.")
    return result


def _one_per_time(values: ArrayLike, times: Floats, where: str) -> Floats:
    result = np.atleast_1d(_numbers(values, where))
    if result.shape != times.shape:
        raise InputError(f"{where}: {len(times)} times, but values of shape {result.shape}.")
    if np.isinf(result).any():
        raise InputError(f"{where}: a value is infinite.")
    return result


def _numbers(values: ArrayLike, where: str) -> Floats:
    try:
        return np.array(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{where}: {error}") from None
