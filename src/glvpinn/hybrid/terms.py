"""The compiled terms of the objective, for one series and a block of starts on the last axis."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from glvpinn.hybrid.model import Model, Unpacked
from glvpinn.hybrid.plan import Plan, Rule, Shape, Watch
from glvpinn.hybrid.runge_kutta import Log, Solution, solve
from glvpinn.hybrid.xla import compiled


@compiled
def value_and_gradient(shape: Shape, plan: Plan, log: Log, flat: Array) -> tuple[Any, ...]:
    """The log, misfit plus penalties, its gradient, and the steps that each start took."""

    def value(flat: Array) -> tuple[Array, Solution]:
        misfits, penalties, solution = _integrated(shape, plan, log, flat)
        return sum(penalties, jnp.sum(misfits**2, axis=0)), solution

    values, pull, solution = jax.vjp(value, flat, has_aux=True)
    return solution.log, values, *pull(jnp.ones_like(values)), solution.attempts


@compiled
def residual_gradient(
    shape: Shape, plan: Plan, log: Log, flat: Array, index: Array
) -> tuple[Log, Array]:
    """The gradient of one residual a start: a misfit or, after those, the root of a penalty."""

    def chosen(flat: Array) -> tuple[Array, Log]:
        misfits, penalties, solution = _integrated(shape, plan, log, flat)
        residuals = jnp.vstack([misfits, *(jnp.sqrt(cost + 1e-30) for cost in penalties)])
        return jnp.sum(residuals * (jnp.arange(len(residuals))[:, None] == index)), solution.log

    gradient, written = jax.grad(chosen, has_aux=True)(flat)
    return written, gradient


@compiled
def value_on_path(
    shape: Shape, plan: Plan, log: Log, flat: Array, path: Array
) -> tuple[Log, Array, Array]:
    """Misfit plus penalties, and the misfit alone, for states from another solver."""
    misfits, penalties = _scored(shape, plan, shape.origin.model.unpack(flat), path)
    misfit = jnp.sum(misfits**2, axis=0)
    return log, sum(penalties, misfit), misfit


def _integrated(
    shape: Shape, plan: Plan, log: Log, flat: Array
) -> tuple[Array, list[Array], Solution]:
    model = shape.origin.model
    parameters = model.unpack(flat)
    start = shape.origin.states(parameters, jnp.asarray(plan.start))
    if len(plan.course.times) == 1:
        solution = Solution(start[None], jnp.zeros(flat.shape[-1]), log)
    else:
        solution = solve(model.method, model.slope, parameters, start, plan.course, log)
    return *_scored(shape, plan, parameters, solution.states), solution


def _scored(
    shape: Shape, plan: Plan, parameters: Unpacked, path: Array
) -> tuple[Array, list[Array]]:
    """The misfit of every value, and the cost of every penalty."""
    misfits = (path[plan.rows] - plan.observed[..., None]) * plan.precision[..., None]
    penalties = [
        _cost(shape.origin.model, rule, watch, parameters, path)
        for rule, watch in zip(shape.rules, plan.watches, strict=True)
    ]
    return misfits.reshape(-1, path.shape[-1]), penalties


def _cost(model: Model, rule: Rule, watch: Watch, parameters: Unpacked, path: Array) -> Array:
    def of_one_start(varying: dict[str, Array]) -> Array:
        values = {**model.constants, **varying}
        violations = rule.violation(*(values[name] for name in rule.reads))
        return jnp.sum(jnp.abs(violations) if rule.absolute else violations**2)

    states = jnp.moveaxis(path[:1] if watch.rows is None else path[watch.rows], 0, 1)
    varying = model.varying(parameters, states, jax.tree.map(jnp.asarray, watch.drive))
    return jax.vmap(of_one_start, -1)(varying) * watch.weight
