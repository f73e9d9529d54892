"""An Ornstein–Uhlenbeck process about zero, in exact steps of any length."""

from dataclasses import dataclass

import numpy as np

from glvpinn.core.arrays import Floats


@dataclass(eq=False)
class Wandering:
    """de = −e / memory dt + drift dW, for many paths at once."""

    value: Floats
    drift: Floats
    memory: Floats
    rng: np.random.Generator

    def advance(self, length: float) -> Floats:
        """Move on, and return the mean over the step, which is what log abundance feels."""
        steps = np.maximum(length / self.memory, 1e-12)
        kicks = self.drift * np.sqrt(length) * self.rng.standard_normal((2, *self.value.shape))
        start = self.value
        self.value = start * np.exp(-steps) + kicks[0] * np.sqrt(-np.expm1(-2 * steps) / steps / 2)
        # The mean is normal, given both ends. Its variance would cancel badly in tiny steps.
        safe = np.maximum(steps, 1e-3)
        spread = np.sqrt((safe - 2 * np.tanh(safe / 2)) / safe**3)
        return (start + self.value) * np.tanh(steps / 2) / steps + kicks[1] * spread
