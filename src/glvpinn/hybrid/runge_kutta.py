"""The solver used in training: adaptive Runge–Kutta steps for many lanes, with their adjoint.

A lane is one start, or one series of a single network. Each chooses its own steps, since an
optimiser soon learns to exploit the errors of fixed ones. Lanes lie on the last axis and advance
together; one that rejects a step, or has arrived, takes a step of length zero. Derivatives are
exact for the steps taken.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from glvpinn.hybrid.series import Forcing, drive_at
from glvpinn.hybrid.tableaus import TERMS, Tableau, combined, resolvent, state_jacobian

Slope = Callable[[Any, Array, Mapping[str, Array]], Array]  # (parameters, states, drive)

NEWTON_STEPS = 3
NEWTON_SHARE = 0.3  # of the allowed error, for Newton's last correction


class Course(NamedTuple):
    """Where to integrate, and how closely. `times` and `stops` may have an axis of lanes."""

    times: Any  # at which states are wanted, sorted
    stops: Any  # the first time, the knots of the forcings, and the last time
    forcings: Mapping[str, Forcing]
    sizes: Any  # (states, 1): an error of `tolerance` × (size + |state|) is allowed in each step
    tolerance: Any
    first_step: Any = 1e-3  # as a share of the span


class Log(NamedTuple):
    """A row for each attempted step. Callers pass it in again: clearing one takes longer than
    most integrations."""

    begins: Any  # (steps, lanes)
    lengths: Any  # (steps, lanes): zero if the step was rejected
    pieces: Any  # (steps, TERMS, states, lanes): a polynomial in the share of the step
    points: Any  # (steps, stages, states, lanes): where the slope was evaluated

    @classmethod
    def blank(cls, method: Tableau, max_steps: int, states: int, lanes: int) -> "Log":
        shapes = [(), (), (TERMS, states), (method.stages, states)]
        return cls(*(np.zeros((max_steps, *shape, lanes)) for shape in shapes))


class Solution(NamedTuple):
    states: Array  # (times, states, lanes); NaN for a lane that did not arrive
    attempts: Array  # (lanes,): steps, with the rejected ones
    log: Log


class Trace(NamedTuple):
    """What derivatives need besides the log."""

    parameters: Any
    course: Course
    used: Array  # rows of the log
    rows: Array  # (times, lanes): the step that holds each time
    shares: Array  # (times, lanes): how far into that step it lies


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def solve(
    method: Tableau, slope: Slope, parameters: Any, start: Array, course: Course, log: Log
) -> Solution:
    """Integrate from (states, lanes), in at most as many steps as the log has rows."""
    return traced(method, slope, parameters, start, course, log)[0]


def traced(
    method: Tableau, slope: Slope, parameters: Any, start: Array, course: Course, log: Log
) -> tuple[Solution, tuple[Log, Trace]]:
    times, stops = (array.reshape(len(array), -1) for array in (course.times, course.stops))
    first, last = stops[0], stops[-1]
    take_step = _implicit_step if method.diagonal else _explicit_step

    def is_running(t: Array, proposal: Array) -> Array:
        return (t < last) & (proposal > 1e-12 * (last - first))

    def attempt(carry: Any) -> Any:
        row, t, proposal, y, attempts, rows, log = carry
        running = is_running(t, proposal)
        stop = jnp.min(jnp.where(stops > t, stops, last), axis=0)
        h = jnp.where(running, jnp.minimum(proposal, stop - t), 0)
        points, slopes, error = take_step(
            method, lambda s, x: slope(parameters, x, stage_drive(method, course, t, h, s)), h, y
        )
        allowed = course.tolerance * (course.sizes + jnp.abs(y))
        squared_error = jnp.mean((error / allowed) ** 2, axis=0)
        accepted = running & (squared_error <= 1)
        factor = 0.9 * jnp.exp(-0.5 / method.error_order * jnp.log(squared_error))
        factor = jnp.nan_to_num(factor).clip(0.2, 5)
        # A step that a knot cut short says nothing against a longer one.
        proposal = jnp.maximum(h * factor, jnp.where(accepted & (h < proposal), proposal, 0))
        entry = Log(
            t,
            jnp.where(accepted, h, 0),
            jnp.stack([y, *(h * combined(column, slopes) for column in method.dense.T)]),
            jnp.where(accepted, points, y),
        )
        log = jax.tree.map(lambda array, new: with_row(array, row, new), log, entry)
        rows = jnp.where(accepted & (t <= times), row, rows)
        t = jnp.where(accepted, jnp.where(h == stop - t, stop, t + h), t)
        y = jnp.where(accepted, points[-1], y)
        return row + 1, t, proposal, y, attempts + running, rows, log

    def unfinished(carry: Any) -> Array:
        row, t, proposal, *_ = carry
        return (row < len(log.begins)) & jnp.any(is_running(t, proposal))

    zero = jnp.zeros(start.shape[-1])
    rows = jnp.zeros((len(times), len(zero)), jnp.int32)
    proposal = zero + (last - first) * course.first_step
    carry = (jnp.int32(0), zero + first, proposal, start, zero, rows, log)
    _, t, _, _, attempts, rows, log = lax.while_loop(unfinished, attempt, carry)

    shares = (times - _picked(log.begins, rows)) / _picked(log.lengths, rows)
    *lower, states = jnp.moveaxis(_picked(log.pieces, rows), 1, 0)
    for coefficient in reversed(lower):
        states = states * shares[:, None] + coefficient
    solution = Solution(jnp.where(t < last, jnp.nan, states), attempts, log)
    used = jnp.where(t < last, 0, attempts).max().astype(jnp.int32)
    return solution, (log, Trace(parameters, course, used, rows, shares))


def _explicit_step(
    method: Tableau, slope: Callable[[Array, Array], Array], h: Array, y: Array
) -> tuple[Array, Array, Array]:
    """The stages' points and slopes, and the step's error."""

    def stage(s: Array, arrays: Any) -> Any:
        points, slopes = arrays
        point = y + h * combined(jnp.asarray(method.coupling)[s], slopes[:-1])
        return with_row(points, s, point), with_row(slopes, s, slope(s, point))

    blank = jnp.zeros((method.stages, *y.shape))
    points, slopes = lax.fori_loop(0, method.stages, stage, (blank, blank))
    return points, slopes, h * combined(method.error, slopes)


def _implicit_step(
    method: Tableau, slope: Callable[[Array, Array], Array], h: Array, y: Array
) -> tuple[Array, Array, Array]:
    """The same by Newton's method, whose last corrections count as error too."""
    reach = h * method.diagonal
    inverse = resolvent(state_jacobian(partial(slope, jnp.int32(0)), y), reach)

    def stage(s: Array, arrays: Any) -> Any:
        points, slopes, guess, unsettled = arrays
        base = y + h * combined(jnp.asarray(method.coupling)[s], slopes[:-1])

        def newton(_: Array, carry: Any) -> Any:
            correction = combined(slope(s, base + reach * carry[0]) - carry[0], inverse)
            return carry[0] + correction, correction

        k, correction = lax.fori_loop(0, NEWTON_STEPS, newton, (guess, guess))
        unsettled = jnp.maximum(unsettled, jnp.abs(reach * correction))
        return with_row(points, s, base + reach * k), with_row(slopes, s, k), k, unsettled

    blank = jnp.zeros((method.stages, *y.shape))
    points, slopes, _, unsettled = lax.fori_loop(
        0, method.stages, stage, (blank, blank, blank[0], blank[0])
    )
    # The raw estimate overstates the error of components that have already relaxed.
    error = combined(h * combined(method.error, slopes), inverse)
    return points, slopes, jnp.abs(error) + unsettled / NEWTON_SHARE


def _backward(
    method: Tableau, slope: Slope, saved: tuple[Log, Trace], cotangent: Solution
) -> tuple[Any, Array, None, None]:
    # Automatic differentiation would store every unit of every stage. Recomputing them is faster.
    log, (parameters, course, used, rows, shares) = saved
    totals, earlier = _by_step(cotangent.states, rows, shares)

    def retreat(done: Array, carry: Any) -> Any:
        latest, of_end, gradient = carry  # `latest` is the last wanted time not yet passed
        row = used - 1 - done
        t, h = log.begins[row], log.lengths[row]
        holds = _picked(rows, latest) == row
        of_piece = jnp.where(holds, _picked(totals, latest), 0)

        def stage(done: Array, carry: Any) -> Any:
            of_points, gradient = carry
            s = method.stages - 1 - done
            of_slope = combined(jnp.asarray(method.coupling.T)[s], of_points)
            of_slope += jnp.asarray(method.weights)[s] * of_end
            of_slope += combined(jnp.asarray(method.dense)[s], of_piece[1:])
            point, drive = log.points[row, s], stage_drive(method, course, t, h, s)
            if method.diagonal:
                jacobian = state_jacobian(lambda y: slope(parameters, y, drive), point)
                inverse = resolvent(jacobian, h * method.diagonal)
                of_slope = combined(of_slope, jnp.swapaxes(inverse, 0, 1))
            _, pull = jax.vjp(lambda p, y: slope(p, y, drive), parameters, point)
            of_parameters, of_point = pull(h * of_slope)
            return with_row(of_points, s, of_point), jax.tree.map(jnp.add, gradient, of_parameters)

        blank = jnp.zeros(log.points.shape[1:])
        of_points, gradient = lax.fori_loop(0, method.stages, stage, (blank, gradient))
        latest = jnp.where(holds, _picked(earlier, latest), latest)
        return latest, sum(of_points, of_end + of_piece[0]), gradient

    carry = (
        jnp.full_like(rows[0], len(rows) - 1),
        jnp.zeros(log.points.shape[2:]),
        jax.tree.map(jnp.zeros_like, parameters),
    )
    _, of_start, gradient = lax.fori_loop(0, used, retreat, carry)
    return gradient, of_start, None, None


solve.defvjp(traced, _backward)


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
    """From (rows, ..., lanes), each lane's own rows. Flat indices spare XLA a transposed copy."""
    within = np.arange(np.prod(array.shape[1:]), dtype=np.int32).reshape(array.shape[1:])
    rows = jnp.expand_dims(rows, range(rows.ndim - 1, rows.ndim + array.ndim - 3))
    return (
        array.ravel()
        .at[rows * within.size + within]
        .get(mode="promise_in_bounds", wrap_negative_indices=False)
    )


def stage_drive(
    method: Tableau, course: Course, t: Array, h: Array, stage: Array
) -> dict[str, Array]:
    return drive_at(course.forcings, t + h * jnp.asarray(method.nodes)[stage], within=t)


def with_row(array: Array, row: Array, new: Array) -> Array:
    return lax.dynamic_update_index_in_dim(array, new, row, 0)
