"""Two ways downhill for one parameter vector."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import minimize

from glvpinn.core.arrays import Floats

Evaluate = Callable[[Floats], tuple[float, Floats]]
HALVINGS = 30
MEMORY, RESTARTS = 20, 20
FIRST_DECREASE = 0.1  # as a share of the value
STOPPED = 99  # the status with which SciPy reports a StopIteration


def lbfgs(
    evaluate: Evaluate,
    point: Floats,
    iterations: int,
    visit: Callable[[Floats], None] | None = None,
) -> Floats:
    """`visit` sees each iterate just after it was evaluated, and may raise StopIteration."""
    for _ in range(RESTARTS):
        value, gradient = evaluate(point)
        if iterations <= 0 or not 0 < (slope := np.linalg.norm(gradient)) < np.inf:
            break
        # SciPy's first step has length one, which can throw a chaotic system far off.
        scale = min(1, FIRST_DECREASE * value / slope)
        result = minimize(
            partial(_rescaled, evaluate, scale, 10 * value),
            point / scale,
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": iterations, "maxcor": MEMORY, "ftol": 0, "gtol": 0},
            callback=partial(_visited, visit, scale) if visit else None,
        )
        point, iterations = scale * result.x, iterations - result.nit
        if not result.nit or result.status == STOPPED:
            break
    return point


def _visited(visit: Callable[[Floats], None], scale: float, x: Floats) -> None:
    visit(scale * x)


def _rescaled(evaluate: Evaluate, scale: float, high: float, x: Floats) -> tuple[float, Floats]:
    value, gradient = evaluate(scale * x)
    # SciPy's line search ends at an infinite value, and backs away from a high one.
    failed = not (np.isfinite(value) and np.isfinite(gradient).all())
    return (high, np.zeros(len(x))) if failed else (value, scale * gradient)


def steepest_descent(evaluate: Evaluate, point: Floats, steps: int) -> Floats:
    """Gradient steps, each shortened until it lowers the value enough."""
    value, gradient = evaluate(point)
    if not 0 < (slope := gradient @ gradient) < np.inf:
        return point
    length = value / slope
    for _ in range(steps):
        for _ in range(HALVINGS):
            trial = point - length * gradient
            lower, next_gradient = evaluate(trial)
            if lower < value - 1e-4 * length * (gradient @ gradient):
                break
            length /= 2
        else:
            break
        point, value, gradient, length = trial, lower, next_gradient, 1.3 * length
    return point
