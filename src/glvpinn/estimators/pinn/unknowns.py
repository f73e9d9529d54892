"""μ, M and ε as the optimiser holds them: one matrix [μ | M | ε], scaled and constrained."""

from typing import Any

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.parameters import Parameters
from glvpinn.estimators.pinn.backend import tf
from glvpinn.estimators.pinn.settings import PinnSettings

SMALLEST_CONSTRAINED_START = 1e-3


def encode(parameters: Parameters, settings: PinnSettings) -> Floats:
    matrix = parameters.as_matrix()
    scales, signs = _layout(matrix.shape, settings)
    held = matrix * scales
    size = np.maximum(signs * held, SMALLEST_CONSTRAINED_START)
    return np.where(signs != 0, size + np.log(-np.expm1(-size)), held)


def decode(held: Any, settings: PinnSettings) -> Any:
    """The tensor [μ | M | ε]."""
    scales, signs = _layout(tuple(held.shape), settings)
    if settings.sign_constraints:
        held = tf.where(signs != 0, tf.nn.softplus(held) * signs, held)
    return held / scales


def _layout(shape: tuple[int, ...], settings: PinnSettings) -> tuple[Floats, Floats]:
    """The scale of each column, and the sign imposed on each entry (0 for none)."""
    taxa, columns = shape
    perturbations = columns - taxa - 1
    scales = np.repeat(
        [1.0, settings.interaction_scale, settings.susceptibility_scale], [1, taxa, perturbations]
    )
    signs = Parameters(np.ones(taxa), -np.eye(taxa), np.zeros((taxa, perturbations))).as_matrix()
    return scales, signs * settings.sign_constraints
