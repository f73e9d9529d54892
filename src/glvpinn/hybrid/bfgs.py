"""BFGS for many starts at once (Nocedal and Wright, Numerical Optimization, chapters 3 and 6)."""

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.hybrid.adam import Evaluate
from glvpinn.hybrid.descent import MAX_TRIALS, Descent
from glvpinn.hybrid.settings import Training

FIRST_STEP = 0.01
SUFFICIENT_DECREASE, FLATTER = 1e-4, 0.9


class Bfgs(Descent):
    """Backtracks by cubic interpolation. Under `bfgs_wolfe` it also brackets a step that meets
    the weak Wolfe conditions, which carries it across the kinks of absolute penalties."""

    def __init__(self, evaluate: Evaluate, initial: Floats, settings: Training) -> None:
        super().__init__(evaluate, initial, settings)
        count, size = initial.shape
        self.inverse = np.zeros((count, size, size))
        self.direction = np.zeros((count, size))
        self.length, self.too_short, self.too_long = np.zeros((3, count))
        self._aim(np.ones(count, bool))

    def round(self) -> None:
        point = self.point + self.length[:, None] * self.direction
        value, gradient = self.evaluate(point)
        before, after = np.vecdot([self.gradient, gradient], self.direction)
        lower = value <= self.value + SUFFICIENT_DECREASE * self.length * before
        wolfe = self.settings.finish == "bfgs_wolfe"
        steep = lower & wolfe & (after < FLATTER * before) & (self.trials < MAX_TRIALS // 2)
        accepted = lower & ~steep

        shorter = self.length * _cubic_minimum(
            value - self.value, self.length * before, self.length * after
        )
        self.too_short = np.where(steep, self.length, self.too_short)
        self.too_long = np.where(lower, self.too_long, self.length)
        between = np.minimum((self.too_short + self.too_long) / 2, 4 * self.too_short)
        self.length = np.where(self.too_short > 0, between, shorter)

        self._learn(accepted, point - self.point, gradient - self.gradient)
        self.move(accepted, point, value, gradient)
        self._aim(accepted)

    def _learn(self, accepted: Flags, step: Floats, change: Floats) -> None:
        curvature = np.vecdot(step, change)
        usable = (accepted & (curvature > 0))[:, None]
        image = np.matvec(self.inverse, change)
        left = np.where(usable, step / curvature[:, None], 0)
        stretch = 1 + np.vecdot(change, image) / curvature
        right = np.where(usable, stretch[:, None] * step / 2 - image, 0)
        self.inverse += np.stack([left, right], axis=2) @ np.stack([right, left], axis=1)

    def _aim(self, fresh: Flags) -> None:
        """Begin a line search. Where the estimate does not lead downhill, it starts afresh."""
        direction = -np.matvec(self.inverse, self.gradient)
        slope = np.vecdot(direction, self.gradient)
        if (lost := fresh & ~(np.isfinite(slope) & (slope < 0))).any():
            scale = FIRST_STEP / np.abs(self.gradient[lost]).max(axis=1, keepdims=True)
            self.inverse[lost] = scale[..., None] * np.eye(direction.shape[1])
            direction[lost] = -scale * self.gradient[lost]
        self.direction[fresh] = direction[fresh]
        self.length[fresh], self.too_short[fresh], self.too_long[fresh] = 1, 0, np.inf


def _cubic_minimum(rise: Floats, before: Floats, after: Floats) -> Floats:
    """Where, from 0.1 to 0.5, the cubic on [0, 1] with this rise and these slopes is lowest."""
    bend = before + after - 3 * rise
    root = np.sqrt(bend**2 - before * after)
    share = 1 - (after + root - bend) / (after - before + 2 * root)
    return np.where(np.isfinite(share), share, 0.5).clip(0.1, 0.5)
