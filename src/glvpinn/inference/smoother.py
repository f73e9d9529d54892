"""States of a linear model given its readings: their mean, or a draw."""

from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.kernels import kalman
from glvpinn.inference.kernels.kalman import Linear


class Smoothed(NamedTuple):
    states: Floats  # (nodes, states)
    by_forcing: Floats  # (nodes, states): the slopes of the log-likelihood
    by_fit: Floats  # (nodes, readings)


class Smoother:
    def __init__(self, linear: Linear, forcing: Floats, residuals: Floats) -> None:
        self.linear = Linear(*map(np.ascontiguousarray, linear))
        self.forcing, self.residuals = map(np.ascontiguousarray, (forcing, residuals))
        self.gains = kalman.filter_covariances(self.linear)

    def mean(self, forcing: Floats | float = 0.0, noise: Floats | float = 0.0) -> Smoothed:
        """With further `forcing`, and `noise` added to the residuals."""
        model = self.linear, self.gains
        means, errors = kalman.filter_means(*model, self.forcing + forcing, self.residuals + noise)
        return Smoothed(*kalman.means_adjoint(*model, means, errors))

    def errors(self) -> Floats:
        """(nodes, readings): of the predictions, whitened."""
        _, errors = kalman.filter_means(self.linear, self.gains, self.forcing, self.residuals)
        return errors * np.sqrt(self.gains.weight)

    def draw(
        self, rng: np.random.Generator | None, forcing: Floats | float = 0.0
    ) -> tuple[Floats, Floats]:
        """States and disturbances, or without `rng` their means.

        Smoothing under random disturbances and errors gives an exact draw.
        """
        variance, precision = self.linear.variance, self.linear.precision
        kicks, noise = np.zeros(variance.shape), np.zeros(precision.shape)
        if rng is not None:
            kicks = np.sqrt(variance) * rng.standard_normal(variance.shape)
            noise = rng.standard_normal(precision.shape) / np.sqrt(precision + (precision == 0))
        smoothed = self.mean(forcing + kicks, noise)
        return smoothed.states, kicks + variance * smoothed.by_forcing

    def determinant_slopes(self, starts: Floats, ends: Floats) -> tuple[Floats, Floats, Floats]:
        """See `kalman.covariances_adjoint`."""
        return kalman.covariances_adjoint(self.linear, self.gains, starts, ends)
