"""How a bundle's paths depend on many parameters, at little more than the cost of a gradient.

Forward differentiation would carry every parameter's tangent through the network. There are far
fewer states than parameters, so the network is differentiated in reverse, once for each state,
and only the solver's linear recursion is as wide as the parameters. A weight's derivative is that
of the bias it adds to, times the unit it reads.
"""

from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from glvpinn.core.arrays import Floats, Indices
from glvpinn.hybrid.ensembles.bundle import Bundle, Lanes
from glvpinn.hybrid.model import Model, Unpacked
from glvpinn.hybrid.origin import Origin
from glvpinn.hybrid.runge_kutta import Log, stage_drive, traced, with_row
from glvpinn.hybrid.tableaus import TERMS, Tableau, combined, resolvent
from glvpinn.hybrid.xla import compiled


def sensitivities(bundle: Bundle, flat: Floats, times: Indices, coordinates: Indices) -> Floats:
    """d(path)/d(flat[coordinates]) at sorted `times`, as (lanes, times, states, coordinates)."""
    bundle.log, result = _sensitivities(
        bundle.origin, bundle.shared, bundle.log, flat, times, coordinates
    )
    return np.asarray(result)


@compiled
def _sensitivities(
    origin: Origin, lanes: Lanes, log: Log, flat: Array, times: Array, coordinates: Array
) -> tuple[Log, Array]:
    model, known = origin.model, jnp.asarray(lanes.start)
    method, (size, count) = model.method, known.shape
    parameters = model.shared(flat, count)
    start = origin.states(parameters, known)
    _, (log, trace) = traced(method, model.slope, parameters, start, lanes.course, log)

    by_stage = model.shared(flat, method.stages)
    unknowns_per_logit = jax.jvp(model.unpack, (flat[:, None],), (jnp.ones((len(flat), 1)),))[1]
    adds_to, reads = (jnp.asarray(index)[coordinates] for index in _wiring(model))
    of_start = jax.jacrev(lambda p: origin.states(model.shared(p, 1), known[:, :1])[:, 0])(flat)

    def one_lane(lane: Array) -> Array:
        rows, shares = trace.rows[times, lane], trace.shares[times, lane]

        def step(row: Array, carry: Any) -> Any:
            tangent, done, result = carry
            t, h = log.begins[row, lane], log.lengths[row, lane]
            drive = stage_drive(method, lanes.course, t, h, jnp.arange(method.stages))
            of_states, of_biases, units = _local_derivatives(
                model, by_stage, unknowns_per_logit, log.points[row, :, :, lane].T, drive
            )
            pushes = (of_biases[adds_to] * units[reads][..., None]).reshape(len(reads), -1)
            causes = jnp.concatenate([tangent, pushes], axis=1)
            pieces = _step_map(method, of_states, h)

            def at(share: Array | float) -> Array:
                return causes @ combined(share ** jnp.arange(TERMS), pieces).T

            done, result = lax.while_loop(
                lambda c: (c[0] < len(rows)) & (rows[c[0]] == row),
                lambda c: (c[0] + 1, with_row(c[1], c[0], at(shares[c[0]]).T)),
                (done, result),
            )
            return at(1.0), done, result

        carry = (of_start.T[coordinates], 0, jnp.zeros((len(times), size, len(coordinates))))
        return lax.fori_loop(0, rows[-1] + 1, step, carry)[2]

    return log, lax.map(one_lane, jnp.arange(count))


def _local_derivatives(
    model: Model, parameters: Unpacked, per_logit: Unpacked, points: Array, drive: dict[str, Array]
) -> tuple[Array, Array, Array]:
    """At (states, stages): the slopes' derivatives by the states, as (slope, state, stage), and
    by the biases and the unknowns' logits, as (bias, stage, slope); and the layers' inputs."""
    weights, biases = zip(*parameters.layers, strict=True)

    def slope(states: Array, biases: Any, unknowns: Any) -> Array:
        layers = list(zip(weights, biases, strict=True))
        return model.slope(Unpacked(layers, unknowns), states, drive)

    size, stages = points.shape
    _, pull = jax.vjp(slope, points, biases, parameters.unknowns)
    of_states, of_biases, of_unknowns = jax.vmap(pull)(jnp.eye(size)[..., None].repeat(stages, 2))
    of_logits = [
        (of_unknowns[name] * per_logit.unknowns[name]).reshape(size, -1, stages)
        for name in model.unknowns
    ]
    units = model.network.units(parameters.layers, model.named(points, drive))[:-1]
    return (
        of_states,
        jnp.concatenate([*of_biases, *of_logits], axis=1).transpose(1, 2, 0),
        jnp.concatenate([*units, jnp.ones((1, stages))]),
    )


def _step_map(method: Tableau, of_states: Array, h: Array) -> Array:
    """(TERMS, states, causes): the step's polynomial as a linear function of a change in its
    start, and of a push on each stage's slope."""
    size = len(of_states)
    causes = jnp.eye((1 + method.stages) * size).reshape(1 + method.stages, size, -1)
    inverses = resolvent(of_states, h * method.diagonal) if method.diagonal else None

    def stage(s: Array, slopes: Array) -> Array:
        base = causes[0] + h * combined(jnp.asarray(method.coupling)[s], slopes[:-1])
        slope = combined(of_states[:, :, s].T[..., None], base) + causes[s + 1]
        if inverses is not None:
            slope = combined(inverses[:, :, s].T[..., None], slope)
        return with_row(slopes, s, slope)

    slopes = lax.fori_loop(0, method.stages, stage, jnp.zeros_like(causes[1:]))
    return jnp.stack([causes[0], *(h * combined(column, slopes) for column in method.dense.T)])


def _wiring(model: Model) -> tuple[Indices, Indices]:
    """For each flat parameter: its row among the biases and logits, and among the layers' inputs,
    whose last is a constant."""
    widths = model.network.widths
    constant = sum(widths[:-1])
    adds_to: list[int] = []
    reads: list[int] = []
    for depth, (m, n) in enumerate(pairwise(widths)):
        biases = sum(widths[1 : depth + 1]) + np.arange(n)
        adds_to += [*biases.repeat(m), *biases]
        reads += [*np.tile(sum(widths[:depth]) + np.arange(m), n), *[constant] * n]
    logits = model.size - model.network.size
    adds_to += range(sum(widths[1:]), sum(widths[1:]) + logits)
    return np.array(adds_to), np.array(reads + [constant] * logits)
