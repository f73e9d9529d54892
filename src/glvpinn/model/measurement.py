"""Readings of given abundances, under a fit's noise."""

import numpy as np

from glvpinn.core.arrays import Floats, Indices
from glvpinn.core.noise import Noise


def measure(
    noise: Noise,
    rows: Indices,
    states: Floats,
    rng: np.random.Generator,
    depths: Floats | None = None,
) -> Floats:
    if noise.shared is not None:
        common = rng.normal(0, noise.shared[rows, None, None], (*states.shape[:2], 1))
        states = states * np.exp(common.clip(-50, 50))
    errors = rng.normal(0, noise.measurement[rows, None], states.shape)
    if noise.kind == "additive":
        return states + errors
    return ((states + noise.floor) * np.exp(errors.clip(-50, 50)) - noise.floor).clip(0)
