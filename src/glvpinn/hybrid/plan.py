"""One series and its penalties, laid out as arrays for compiled code."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.names import require
from glvpinn.hybrid.origin import Origin, origin_of
from glvpinn.hybrid.penalties import Penalty
from glvpinn.hybrid.runge_kutta import Course
from glvpinn.hybrid.scaling import sizes_of
from glvpinn.hybrid.series import Series, drive_at
from glvpinn.hybrid.settings import Training


class Rule(NamedTuple):
    """The part of a penalty that compiled code depends on."""

    violation: Callable[..., Any]
    reads: tuple[str, ...]
    absolute: bool


class Shape(NamedTuple):
    """What is compiled in. Plans of one shape, with arrays of equal size, share their code."""

    origin: Origin
    rules: tuple[Rule, ...]


class Watch(NamedTuple):
    """Where a penalty looks."""

    rows: NDArray[np.intp] | None  # among the course's times; None if it needs no states
    drive: dict[str, Floats]  # (times, 1)
    weight: Floats


class Plan(NamedTuple):
    """What is passed in."""

    course: Course
    start: Floats
    rows: NDArray[np.intp]  # among the course's times, for each sample
    observed: Floats  # (samples, states)
    precision: Floats  # (samples, states): 1 / SD, or zero where nothing was observed
    watches: tuple[Watch, ...]

    def within(self, share: float) -> "Plan":
        """The first share of the samples' span, without penalties, in arrays of the same size."""
        times, stops = self.course.times, self.course.stops
        span = times[self.rows[-1]] - times[0] or times[-1] - times[0]
        end = times[0] + share * span
        return self._replace(
            course=self.course._replace(times=times.clip(max=end), stops=stops.clip(max=end)),
            precision=self.precision * (times[self.rows, None] <= end),
            watches=tuple(watch._replace(weight=np.array(0.0)) for watch in self.watches),
        )


def lay_out(
    model: Model, series: Series, penalties: Sequence[Penalty], settings: Training
) -> tuple[Shape, Plan]:
    origin, start = origin_of(model, series)
    for penalty in penalties:
        require(penalty.reads, model.names, "penalty", "model's names")
        if penalty.times[0] < series.times[0]:
            raise InputError(f"penalty.times: the series only starts at {series.times[0]:g}.")
    watched = [penalty.times for penalty in penalties if _needs_states(model, penalty)]
    times = np.unique(np.concatenate([series.times, *watched]))
    sizes = sizes_of(model, [series])
    state_sizes = np.array([[sizes[name]] for name in model.states])
    watches = tuple(
        Watch(
            np.searchsorted(times, penalty.times) if _needs_states(model, penalty) else None,
            drive_at(series.forcings, penalty.times[:, None]),
            np.array(penalty.weight, float),
        )
        for penalty in penalties
    )
    rules = tuple(Rule(p.violation, tuple(p.reads), p.absolute) for p in penalties)
    return Shape(origin, rules), Plan(
        course_of(series, times, state_sizes, settings.tolerance),
        start,
        np.searchsorted(times, series.times),
        *samples_of(model, series),
        watches,
    )


def course_of(series: Series, times: Floats, sizes: Floats, tolerance: float) -> Course:
    knots = [forcing.knots.clip(times[0], times[-1]) for forcing in series.forcings.values()]
    stops = np.unique(np.concatenate([times[[0, -1]], *knots]))
    return Course(times, stops, dict(series.forcings), sizes, np.array(tolerance))


def samples_of(model: Model, series: Series) -> tuple[Floats, Floats]:
    """The values and their precisions, as (samples, states). Both are zero at a gap."""
    blank = np.full(len(series.times), np.nan)
    observed = np.transpose([series.observed.get(name, blank) for name in model.states])
    precision = ~np.isnan(observed) / np.array([series.sd.get(name, 1.0) for name in model.states])
    return np.nan_to_num(observed), precision


def _needs_states(model: Model, penalty: Penalty) -> bool:
    read = set(penalty.reads)
    if read & set(model.network.outputs):
        read |= set(model.network.inputs)
    return bool(read & set(model.states))
