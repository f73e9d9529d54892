"""Gauss–Newton with Levenberg's damping, for many starts at once."""

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.hybrid.descent import Descent
from glvpinn.hybrid.objective import Objective
from glvpinn.hybrid.settings import Training


class GaussNewton(Descent):
    def __init__(self, objective: Objective, initial: Floats, settings: Training) -> None:
        super().__init__(objective.value_and_gradient, initial, settings)
        self.objective = objective
        self.curvature = np.zeros((*initial.shape, initial.shape[1]))
        self.damping = np.full(len(initial), 1e-3)  # relative to the largest curvature

    def round(self) -> None:
        if (fresh := self.trials == 0).any():
            self.curvature[fresh] = np.nan_to_num(self.objective.curvature(self.point[fresh]))
        largest = np.einsum("sii->si", self.curvature).max(axis=1).clip(1e-300)
        ridge = (self.damping * largest)[:, None, None] * np.eye(self.point.shape[1])
        step = np.linalg.solve(self.curvature + ridge, -self.gradient[..., None])[..., 0]
        value, gradient = self.evaluate(self.point + step)
        accepted = value < self.value
        self.damping = (self.damping * np.where(accepted, 1 / 3, 4)).clip(1e-13)
        self.move(accepted, self.point + step, value, gradient)
