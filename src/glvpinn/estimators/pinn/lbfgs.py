"""L-BFGS after Adam. DeepXDE's own stops early in float32 and does not say why it stopped."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.optimize import minimize

from glvpinn.core.arrays import Floats
from glvpinn.estimators.pinn.backend import tf
from glvpinn.estimators.pinn.loss import total_loss
from glvpinn.estimators.pinn.model import Pinn
from glvpinn.estimators.pinn.network import input_with_slope, output_with_slope
from glvpinn.estimators.pinn.points import Points
from glvpinn.estimators.pinn.settings import PinnSettings

Shapes = tuple[tuple[int, ...], ...]


def polish(model: Pinn, points: Points) -> dict[str, Any]:
    """Train `model` further, and say how that ended."""
    shapes = tuple(tuple(variable.shape) for variable in model.variables)
    compiled = _loss_and_gradient(model.settings, shapes)
    tensors = tf.nest.map_structure(tf.constant, points.astype("float64"))

    def objective(flat: Floats) -> tuple[float, Floats]:
        loss, gradient = compiled(flat, tensors)
        return float(loss), gradient.numpy()

    start = np.concatenate([variable.numpy().ravel() for variable in model.variables], dtype=float)
    limit = model.settings.lbfgs_steps
    options = {"maxiter": limit, "maxfun": 2 * limit + 20, "ftol": 0, "gtol": 1e-8}
    result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    model.assign(_split(result.x, shapes))
    return {"lbfgs_steps": int(result.nit), "lbfgs_stop": str(result.message)}


def _split(flat: Any, shapes: Shapes) -> list[Any]:
    pieces = tf.split(flat, [int(np.prod(shape)) for shape in shapes])
    return [tf.reshape(piece, shape) for piece, shape in zip(pieces, shapes, strict=True)]


@lru_cache(maxsize=4)
def _loss_and_gradient(settings: PinnSettings, shapes: Shapes) -> Callable[..., Any]:
    @tf.function(jit_compile=True, autograph=False)
    def evaluate(flat: Any, points: Points) -> tuple[Any, Any]:
        with tf.GradientTape() as tape:
            tape.watch(flat)
            values = _split(flat, shapes)
            outputs = output_with_slope(values[:-1], input_with_slope(points.times, settings))
            loss = total_loss(values, outputs, points, settings.steps, settings)
        return loss, tape.gradient(loss, flat)

    return evaluate
