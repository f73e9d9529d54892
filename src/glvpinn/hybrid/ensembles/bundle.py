"""Several series of one network, side by side in the solver's lanes."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from glvpinn.core.arrays import Flags, Floats
from glvpinn.hybrid.ensembles.settings import Acceptance
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.origin import Origin, origin_of
from glvpinn.hybrid.plan import course_of, samples_of
from glvpinn.hybrid.runge_kutta import Course, Log, Solution, solve
from glvpinn.hybrid.series import Series
from glvpinn.hybrid.xla import compiled, on_device


class Lanes(NamedTuple):
    """A shorter series repeats its last time, with no weight."""

    course: Course
    start: Floats  # (states, lanes)
    observed: Floats  # (times, states, lanes)
    precision: Floats  # the same: 1 / SD, or zero where nothing was observed


class Bundle:
    """Series that share their forcings and their kind of start, so one call integrates all."""

    def __init__(
        self, model: Model, series: Sequence[Series], sizes: Floats, settings: Acceptance
    ) -> None:
        origins, starts = zip(*(origin_of(model, one) for one in series), strict=True)
        courses = [course_of(one, one.times, sizes, settings.tolerance) for one in series]
        observed, precision = zip(*(samples_of(model, one) for one in series), strict=True)
        times = _side_by_side([course.times for course in courses], "edge")
        stops = _side_by_side([_divided(c.stops, settings.least_steps) for c in courses], "edge")
        # Smooth data take several samples a step, so the first need not be any shorter than one.
        course = courses[0]._replace(times=times, stops=stops, first_step=2 / len(times))
        self.series, self.origin = series, origins[0]
        self.lanes = Lanes(
            course, np.transpose(starts), _side_by_side(observed), _side_by_side(precision)
        )
        self.shared = on_device(self.lanes)
        rows = settings.max_steps + len(stops) - 2
        self.log = on_device(Log.blank(model.method, rows, len(model.states), len(series)))

    def path(self, flat: Floats) -> Floats:
        """(times, states, lanes), NaN in a lane that could not be integrated."""
        self.log, path = _path(self.origin, self.shared, self.log, flat)
        return np.asarray(path)

    def gradient(self, flat: Floats) -> tuple[Floats, Floats]:
        """The path, and the gradient of the sum of squared residuals."""
        self.log, path, gradient = _gradient(self.origin, self.shared, self.log, flat)
        return np.asarray(path), np.asarray(gradient)

    def residuals(self, path: Floats) -> Floats:
        return (path - self.lanes.observed) * self.lanes.precision


def alike(model: Model, series: Sequence[Series]) -> list[list[Series]]:
    """The series in groups that can form a bundle."""
    groups: dict[tuple[object, ...], list[Series]] = {}
    for one in series:
        origin, _ = origin_of(model, one)
        forcings = (id(one.forcings[name]) for name in model.forcings)
        groups.setdefault((origin, *forcings), []).append(one)
    return list(groups.values())


def integrated(
    origin: Origin, lanes: Lanes, log: Log, flat: Array, later: Flags, shift: Array | float
) -> Solution:
    """`later` lanes begin partway through a series, at their own `start` plus `shift`."""
    model = origin.model
    parameters = model.shared(flat, lanes.start.shape[1])
    known = jnp.asarray(lanes.start)
    start = jnp.where(later, known + shift, origin.states(parameters, known))
    return solve(model.method, model.slope, parameters, start, lanes.course, log)


def squares(lanes: Lanes, path: Array) -> Array:
    return jnp.sum(((path - lanes.observed) * lanes.precision) ** 2)


@compiled
def _path(origin: Origin, lanes: Lanes, log: Log, flat: Array) -> tuple[Log, Array]:
    solution = integrated(origin, lanes, log, flat, np.array(False), 0.0)
    return solution.log, solution.states


@compiled
def _gradient(origin: Origin, lanes: Lanes, log: Log, flat: Array) -> tuple[Log, Array, Array]:
    def misfit(flat: Array) -> tuple[Array, Solution]:
        solution = integrated(origin, lanes, log, flat, np.array(False), 0.0)
        return squares(lanes, solution.states), solution

    gradient, solution = jax.grad(misfit, has_aux=True)(flat)
    return solution.log, solution.states, gradient


def _divided(stops: Floats, parts: int) -> Floats:
    return np.union1d(stops, np.linspace(stops[0], stops[-1], parts + 1))


def _side_by_side(arrays: Sequence[Floats], padding: str = "constant") -> Floats:
    longest = max(map(len, arrays))
    widths = [[(0, longest - len(a))] + [(0, 0)] * (a.ndim - 1) for a in arrays]
    padded = [np.pad(a, w, padding) for a, w in zip(arrays, widths, strict=True)]  # type: ignore[call-overload]
    return np.stack(padded, axis=-1)
