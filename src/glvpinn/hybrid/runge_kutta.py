"""The solver used in training: Dormand–Prince 5(4) for a block of starts, with its adjoint.

Every start chooses its own steps, since an optimiser soon learns to exploit the errors of fixed
ones. Starts lie on the last axis and advance together; one that rejects a step, or has arrived,
takes a step of length zero. Derivatives are exact for the steps taken.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from scipy.integrate import RK45

from glvpinn.hybrid.series import Forcing, drive_at

Slope = Callable[[Any, Array, Mapping[str, Array]], Array]  # (parameters, states, drive)

# The tableau, with a seventh stage at the step's end.
NODES = np.append(RK45.C, 1)
STAGES, TERMS = len(NODES), 5
COUPLING = np.zeros((STAGES, STAGES))
COUPLING[:-1, :-2], COUPLING[-1, :-1] = RK45.A, RK45.B


class Course(NamedTuple):
    """Where to integrate, and how closely."""

    times: Any  # at which states are wanted, sorted
    stops: Any  # the first time, the knots of the forcings, and the last time
    forcings: Mapping[str, Forcing]
    sizes: Any  # (states, 1): an error of `tolerance` × (size + |state|) is allowed in each step
    tolerance: Any


class Log(NamedTuple):
    """A row for each attempted step. Callers pass it in again: clearing one takes longer than
    most integrations."""

    begins: Any  # (steps, starts)
    lengths: Any  # (steps, starts): zero if the step was rejected
    pieces: Any  # (steps, TERMS, states, starts): a polynomial in the share of the step
    points: Any  # (steps, STAGES, states, starts): where the slope was evaluated

    @classmethod
    def blank(cls, max_steps: int, states: int, starts: int) -> "Log":
        shapes = [(), (), (TERMS, states), (STAGES, states)]
        return cls(*(np.zeros((max_steps, *shape, starts)) for shape in shapes))


class Solution(NamedTuple):
    states: Array  # (times, states, starts); NaN for a start that did not arrive
    attempts: Array  # (starts,): steps, with the rejected ones
    log: Log


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def solve(slope: Slope, parameters: Any, start: Array, course: Course, log: Log) -> Solution:
    """Integrate from (states, starts), in at most as many steps as the log has rows."""
    return _forward(slope, parameters, start, course, log)[0]


def _forward(
    slope: Slope, parameters: Any, start: Array, course: Course, log: Log
) -> tuple[Solution, Any]:
    first, last = course.stops[0], course.stops[-1]

    def is_running(t: Array, proposal: Array) -> Array:
        return (t < last) & (proposal > 1e-12 * (last - first))

    def attempt(carry: Any) -> Any:
        row, t, proposal, y, attempts, rows, log = carry
        running = is_running(t, proposal)
        stop = jnp.min(jnp.where(course.stops[:, None] > t, course.stops[:, None], last), axis=0)
        h = jnp.where(running, jnp.minimum(proposal, stop - t), 0)
        points, slopes = _stages(slope, parameters, course, t, h, y)
        allowed = course.tolerance * (course.sizes + jnp.abs(y))
        squared_error = jnp.mean((h * _combined(RK45.E, slopes) / allowed) ** 2, axis=0)
        accepted = running & (squared_error <= 1)
        factor = jnp.nan_to_num(0.9 * jnp.exp(-0.1 * jnp.log(squared_error))).clip(0.2, 5)
        # A step that a knot cut short says nothing against a longer one.
        proposal = jnp.maximum(h * factor, jnp.where(accepted & (h < proposal), proposal, 0))
        entry = Log(
            t,
            jnp.where(accepted, h, 0),
            jnp.stack([y, *(h * _combined(column, slopes) for column in RK45.P.T)]),
            jnp.where(accepted, points, y),
        )
        log = jax.tree.map(lambda array, new: _with_row(array, row, new), log, entry)
        rows = jnp.where(accepted & (t <= course.times[:, None]), row, rows)
        t = jnp.where(accepted, jnp.where(h == stop - t, stop, t + h), t)
        y = jnp.where(accepted, points[-1], y)
        return row + 1, t, proposal, y, attempts + running, rows, log

    def unfinished(carry: Any) -> Array:
        row, t, proposal, *_ = carry
        return (row < len(log.begins)) & jnp.any(is_running(t, proposal))

    zero = jnp.zeros(start.shape[-1])
    rows = jnp.zeros((len(course.times), len(zero)), jnp.int32)  # the step that holds each time
    carry = (jnp.int32(0), zero + first, zero + (last - first) * 1e-3, start, zero, rows, log)
    _, t, _, _, attempts, rows, log = lax.while_loop(unfinished, attempt, carry)

    shares = (course.times[:, None] - _picked(log.begins, rows)) / _picked(log.lengths, rows)
    *lower, states = jnp.moveaxis(_picked(log.pieces, rows), 1, 0)
    for coefficient in reversed(lower):
        states = states * shares[:, None] + coefficient
    solution = Solution(jnp.where(t < last, jnp.nan, states), attempts, log)
    used = jnp.where(t < last, 0, attempts).max().astype(jnp.int32)
    return solution, (parameters, course, log, used, rows, shares)


def _stages(
    slope: Slope, parameters: Any, course: Course, t: Array, h: Array, y: Array
) -> tuple[Array, Array]:
    def stage(s: Array, arrays: Any) -> Any:
        points, slopes = arrays
        point = y + h * _combined(jnp.asarray(COUPLING)[s], slopes[:-1])
        k = slope(parameters, point, _drive(course, t, h, s))
        return _with_row(points, s, point), _with_row(slopes, s, k)

    blank = jnp.zeros((STAGES, *y.shape))
    return lax.fori_loop(0, STAGES, stage, (blank, blank))


def _backward(slope: Slope, saved: Any, cotangent: Solution) -> tuple[Any, Array, None, None]:
    # Automatic differentiation would store every unit of every stage. Recomputing them is faster.
    parameters, course, log, used, rows, shares = saved
    totals, earlier = _by_step(cotangent.states, rows, shares)

    def retreat(done: Array, carry: Any) -> Any:
        latest, of_end, gradient = carry  # `latest` is the last wanted time not yet passed
        row = used - 1 - done
        t, h = log.begins[row], log.lengths[row]
        holds = _picked(rows, latest) == row
        of_piece = jnp.where(holds, _picked(totals, latest), 0)

        def stage(done: Array, carry: Any) -> Any:
            of_points, gradient = carry
            s = STAGES - 1 - done
            column = jnp.asarray(COUPLING.T)[s]
            of_slope = _combined(column, of_points) + column[-1] * of_end
            of_slope += _combined(jnp.asarray(RK45.P)[s], of_piece[1:])
            drive = _drive(course, t, h, s)
            _, pull = jax.vjp(lambda p, y: slope(p, y, drive), parameters, log.points[row, s])
            of_parameters, of_point = pull(h * of_slope)
            return _with_row(of_points, s, of_point), jax.tree.map(jnp.add, gradient, of_parameters)

        blank = jnp.zeros(log.points.shape[1:])
        of_points, gradient = lax.fori_loop(0, STAGES, stage, (blank, gradient))
        latest = jnp.where(holds, _picked(earlier, latest), latest)
        return latest, sum(of_points, of_end + of_piece[0]), gradient

    carry = (
        jnp.full_like(rows[0], len(rows) - 1),
        jnp.zeros(log.points.shape[2:]),
        jax.tree.map(jnp.zeros_like, parameters),
    )
    _, of_start, gradient = lax.fori_loop(0, used, retreat, carry)
    return gradient, of_start, None, None


solve.defvjp(_forward, _backward)


def _by_step(of_states: Array, rows: Array, shares: Array) -> tuple[Array, Array]:
    """For each wanted time: the cotangent of its step's polynomial, summed over the step's times
    up to this one, and the index of the last time in an earlier step."""

    def add(carry: Any, entry: Any) -> Any:
        total, earlier, previous_row = carry
        index, of_state, row, share = entry
        same = row == previous_row
        total = jnp.where(same, total, 0) + jnp.stack([of_state * share**p for p in range(TERMS)])
        earlier = jnp.where(same, earlier, index - 1)
        return (total, earlier, row), (total, earlier)

    carry = (jnp.zeros((TERMS, *of_states.shape[1:])), jnp.zeros_like(rows[0]), rows[0])
    indices = jnp.arange(len(rows), dtype=jnp.int32)
    return lax.scan(add, carry, (indices, of_states, rows, shares))[1]


def _picked(array: Array, rows: Array) -> Array:
    """From (rows, ..., starts), each start's own rows. Flat indices spare XLA a transposed copy."""
    within = np.arange(np.prod(array.shape[1:]), dtype=np.int32).reshape(array.shape[1:])
    rows = jnp.expand_dims(rows, range(rows.ndim - 1, rows.ndim + array.ndim - 3))
    return (
        array.ravel()
        .at[rows * within.size + within]
        .get(mode="promise_in_bounds", wrap_negative_indices=False)
    )


def _drive(course: Course, t: Array, h: Array, stage: Array) -> dict[str, Array]:
    return drive_at(course.forcings, t + h * jnp.asarray(NODES)[stage], within=t)


def _combined(weights: Any, arrays: Array) -> Array:
    # Written out, because XLA sends a product or a reduction to a routine for large arrays.
    return sum((weights[i] * arrays[i] for i in range(1, len(arrays))), weights[0] * arrays[0])


def _with_row(array: Array, row: Array, new: Array) -> Array:
    return lax.dynamic_update_index_in_dim(array, new, row, 0)
