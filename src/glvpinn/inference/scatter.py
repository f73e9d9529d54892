"""How much each reading counts in a sweep, and what the sweep learns of the noise."""

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.blocks import Linearised
from glvpinn.inference.heavy_tails import draw_tails, log_weight_prior, weights_for
from glvpinn.inference.levels import Evidence

STRIDE = 1.0  # how far a sweep may move a taxon's log abundances where no reading would notice
DISTANT = 0.5  # or this share of the way to where one would


class Scatter:
    def __init__(self, near: Linearised, rng: np.random.Generator | None) -> None:
        self.near, state, sites = near, near.state, near.sites
        errors = sites.residuals - state.sample_offsets[:, None] * (sites.shares is None)
        squares = ((errors**2 + state.doubt) * sites.precisions)[sites.plain]
        self.tails = state.tails if rng is None else draw_tails(squares, rng)
        self._weights = weights_for(squares, self.tails, rng)
        self._own = sites.precisions.copy()
        self._own[sites.plain] *= self._weights
        self._now = sites.residuals - errors
        self.precisions, self.residuals = self._held()
        self._variances = 1 / np.where(self.precisions > 0, self.precisions, np.inf)
        # The smoothers fill these with the log-likelihood's slopes by each error and disturbance,
        # and with those of the log determinant by their variances.
        self.errors = np.zeros((2, *self.precisions.shape))
        self.disturbances = np.zeros((2, *state.path.shape))

    def doubt(self) -> Floats:
        """The variance of each error given all readings."""
        return (self._variances - self._variances**2 * self.errors[1]).clip(0)

    def _held(self) -> tuple[Floats, Floats]:
        """The linear model cannot see that a rare taxon would be noticed if it were common.

        So each reading also holds its abundance a little where it is, which changes no slope.
        """
        grid = self.near.model.grid
        readings = np.add.reduceat(grid.seen, grid.starts[:-1], dtype=int)[grid.subject]
        # Far from notice the hold is loose, or the coefficients would be bent to keep it.
        distances = -np.log(self.near.sites.precisions[:, :-1].clip(1e-100)) / 2
        strides = np.maximum(STRIDE, DISTANT * distances)
        held = np.pad(grid.seen / readings.clip(1) / strides**2, [(0, 0), (0, 1)])
        share = np.divide(held, self._own + held, np.zeros(held.shape), where=held > 0)
        return self._own + held, (1 - share) * self.near.sites.residuals + share * self._now

    def evidence(self) -> dict[str, Evidence]:
        near, grid = self.near, self.near.model.grid
        left = near.sites.residuals - self.residuals + self.errors[0] * self._variances
        errors = np.array([self._own * left**2, (self._own > 0) - self._own * self.doubt()])
        learnt = (errors * near.sites.from_measurement).sum(axis=1)
        moves = np.array([self.disturbances[0] ** 2, self.disturbances[1]]) * grid.exposure
        upsets = [np.bincount(grid.course_step, m, grid.courses.size + 1) for m in moves.sum(2)]
        return {
            "measurement": Evidence(*learnt[:, :-1]),
            "shared": Evidence(*learnt[:, -1:]),
            "counting": Evidence(*(errors[..., :-1] * near.sites.from_counting).sum(axis=1)),
            "process": Evidence(*moves.sum(axis=1) * near.variances["process"]),
            "upset": Evidence(*np.array(upsets)[:, :-1] * near.variances["upset"]),
        }

    def log_density(self) -> float:
        """What the filter's normal densities lack of that of the readings."""
        near, model, state = self.near, self.near.model, self.near.state
        readings = model.readings, state.path, state.sample_offsets, near.sizes
        weights = log_weight_prior(self._weights, self.tails)
        used = self._own > 0
        own, held = (
            np.sum(np.log(precisions[used]) - (precisions * (residuals - self._now) ** 2)[used]) / 2
            for precisions, residuals in [
                (self._own, near.sites.residuals),
                (self.precisions, self.residuals),
            ]
        )
        return weights + own - held + model.measurement.log_density(*readings)
