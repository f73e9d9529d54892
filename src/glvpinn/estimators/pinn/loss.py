"""The residual and the loss, which both trainers and L-BFGS share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glvpinn.core.glv import per_capita_rate
from glvpinn.estimators.pinn.backend import tf
from glvpinn.estimators.pinn.points import Points
from glvpinn.estimators.pinn.settings import PinnSettings
from glvpinn.estimators.pinn.unknowns import decode


def residual(x: Any, slope: Any, matrix: Any, points: Points) -> Any:
    """dx/dt − x (μ + M x + ε u), as (points, taxa), with absent taxa taken out."""
    taxa = matrix.shape[0]
    x = x * points.present
    blocks = matrix[:, 0], matrix[:, 1 : taxa + 1], matrix[:, taxa + 1 :]
    rate = tf.transpose(per_capita_rate(tf.transpose(x), points.inputs, *blocks))
    return slope * points.present - x * rate


def physics_weight(step: Any, settings: PinnSettings) -> Any:
    """λ_pde at the zero-based `step`, a floating-point tensor."""
    steps_on = step + 1 - round(settings.data_only_share * settings.steps)
    ramp = max(settings.ramp_share * settings.steps, 1)
    return settings.physics_weight * tf.clip_by_value(steps_on / ramp, 0, 1)


def total_loss(
    variables: Sequence[Any],
    outputs: tuple[Any, Any],
    points: Points,
    step: Any,
    settings: PinnSettings,
) -> Any:
    """`variables` are the network's kernels and biases, then the held [μ | M | ε]."""
    x, slope = outputs
    matrix = decode(variables[-1], settings)
    misfit = tf.reduce_sum(points.data_weights * tf.square(x - points.observed))
    physics = tf.reduce_sum(tf.square(residual(x, slope, matrix, points))) / x.shape[0]
    loss = misfit + physics_weight(tf.cast(step, x.dtype), settings) * physics
    if settings.network_l2:
        squares = [tf.reduce_sum(tf.square(kernel)) for kernel in variables[:-1:2]]
        loss += settings.network_l2 * tf.add_n(squares)
    if settings.parameter_l2:
        loss += settings.parameter_l2 * tf.reduce_sum(tf.square(matrix))
    if settings.interaction_l1:
        taxa = matrix.shape[0]
        cross = matrix[:, 1 : taxa + 1] * (1 - np.eye(taxa))
        loss += settings.interaction_l1 * tf.reduce_sum(tf.abs(cross))
    return loss
