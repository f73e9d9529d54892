"""The Hamiltonian system that Mici's samplers integrate: the posterior given one hierarchy."""

import numpy as np
from mici.states import ChainState, cache_in_state
from mici.systems import EuclideanMetricSystem

from glvpinn.core.arrays import Floats
from glvpinn.estimators.posterior.gaussian import Gaussian
from glvpinn.estimators.posterior.jit import compiled
from glvpinn.estimators.posterior.likelihood import Likelihood
from glvpinn.estimators.posterior.prior import Hierarchy, Prior

# A noise level near zero has a flat likelihood that ends in a wall, which long steps would hit.
LEAST_LEVEL_PRECISION = 3.0
MAX_BOUNCES = 1000


class Dynamics(EuclideanMetricSystem):
    """A position is `theta`, flattened, and then `levels`. It bounces off the bounds.

    The mass matrix is the likelihood's curvature plus the prior's, so it follows the hierarchy.
    """

    def __init__(self, likelihood: Likelihood, prior: Prior) -> None:
        super().__init__(lambda pos: self._energy(pos)[1], grad_neg_log_dens=self._energy)
        self.likelihood, self.prior = likelihood, prior
        self._free = prior.knowledge.free

    def split(self, position: Floats) -> tuple[Floats, Floats]:
        size = self._free.size
        return position[:size].reshape(self._free.shape), position[size:]

    def set_curvature(self, information: Floats, noise_information: Floats, room: Floats) -> None:
        """`room` is each parameter's usual distance from its nearest bound."""
        self._information, self._confinement = information, 0.5 / room**2
        least = np.full(len(noise_information), LEAST_LEVEL_PRECISION)
        curvature = (noise_information + self.prior.level_precision)[None]
        self._levels = Gaussian(curvature, least, least > 0)
        self._level_covariance = self._levels.whitener[0].T @ self._levels.whitener[0]
        self._lower = self.prior.knowledge.lower.reshape(len(information), -1)
        self._upper = self.prior.knowledge.upper.reshape(len(information), -1)

    def set_hierarchy(self, hierarchy: Hierarchy) -> None:
        self._mean, precision = self.prior.normal(hierarchy)
        self._precision = np.where(self.prior.knowledge.uniform, 0, precision)
        self._theta = Gaussian(self._information, precision + self._confinement, self._free)
        self._covariance = self._theta.whitener.transpose(0, 2, 1) @ self._theta.whitener

    def _energy(self, position: Floats) -> tuple[Floats, float]:
        theta, levels = self.split(position)
        value, d_theta, d_levels = self.likelihood.gradient(theta, levels)
        offset, level_offset = theta - self._mean, levels - self.prior.level_mean
        pull, level_pull = self._precision * offset, self.prior.level_precision @ level_offset
        value += (np.vdot(pull, offset) + level_pull @ level_offset) / 2
        return np.concatenate([(d_theta + pull).ravel(), d_levels + level_pull]), value

    def sample_momentum(self, state: ChainState, rng: np.random.Generator) -> Floats:
        return np.concatenate([self._theta.momentum(rng), self._levels.momentum(rng)])

    @cache_in_state("mom")
    def dh2_dmom(self, state: ChainState) -> Floats:
        theta, levels = self.split(state.mom)
        velocity = self._covariance @ theta.reshape(*self._lower.shape, 1)
        return np.concatenate([velocity.ravel(), self._level_covariance @ levels])

    def h2_flow(self, state: ChainState, dt: float) -> None:
        position, momentum = state.pos, state.mom
        _drift(
            position, momentum, self.dh2_dmom(state), self._covariance, self._lower, self._upper, dt
        )
        state.pos, state.mom = position, momentum  # Assigning clears Mici's caches.


@compiled
def _drift(
    position: Floats,
    momentum: Floats,
    velocity: Floats,
    covariance: Floats,
    lower: Floats,
    upper: Floats,
    time: float,
) -> None:
    """Move in straight lines for `time`, which may be negative, reflecting at each bound."""
    blocks, size = lower.shape
    direction = 1.0 if time > 0 else -1.0
    for i in range(blocks * size, len(position)):
        position[i] += time * velocity[i]
    for block in range(blocks):
        base, left = block * size, abs(time)
        for _ in range(MAX_BOUNCES):
            flight, wall = left, -1
            for i in range(size):
                speed = direction * velocity[base + i]
                if speed != 0:
                    ahead = upper[block, i] if speed > 0 else lower[block, i]
                    arrival = (ahead - position[base + i]) / speed
                    if arrival < flight:
                        flight, wall = arrival, i
            for i in range(size):
                moved = position[base + i] + direction * flight * velocity[base + i]
                position[base + i] = min(max(moved, lower[block, i]), upper[block, i])
            if wall < 0:
                break
            left -= flight
            kick = -2 * velocity[base + wall] / covariance[block, wall, wall]
            momentum[base + wall] += kick
            for i in range(size):
                velocity[base + i] += kick * covariance[block, wall, i]
        else:
            position[base] = np.nan  # The proposal is refused.
