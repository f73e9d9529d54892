"""Gauss–Newton on all networks and the parameters at once, under a rising physics weight."""

from copy import copy

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.estimators.fast_pinn.network import Network
from glvpinn.estimators.fast_pinn.prior import NormalPrior

# A weight is the inverse of the variance that log x may gain over the study beyond the gLV law.
PHYSICS_WEIGHTS = 10.0 ** np.arange(-1, 8)
STEPS_A_ROUND = 30
# Gains below this, in log probability, are far inside the intervals.
TOLERANCE = 0.05
SMALLEST_NOISE = 1e-4


class Training:
    """The state of a fit. Steps replace its arrays, so a shallow copy is a snapshot."""

    def __init__(self, networks: list[Network], prior: NormalPrior) -> None:
        self.networks, self.prior, self.shape = networks, prior, prior.shape
        self.weights = [network.start for network in networks]
        self.theta = prior.mean
        self.sds = np.full(self.shape[0], 0.1)
        self.physics = PHYSICS_WEIGHTS[0]
        self.converged = False
        self.log_evidence = -np.inf

    def run(self) -> "Training":
        """Raise the physics weight for as long as the evidence rises. Returns the best state."""
        best = self
        for physics in PHYSICS_WEIGHTS:
            state = copy(best)
            state.physics, state.prior = physics, copy(best.prior)
            try:
                state._descend()
                state._learn_noise()
                state._descend()
                # Compared under one prior, since learning it is random.
                if state.log_evidence < best.log_evidence:
                    break
                state.prior.learn(state.information, state.theta)
                state._descend()
            except np.linalg.LinAlgError:
                if best is self:
                    raise
                break
            best = state
        return best

    def _cost(self, weights: list[Floats], theta: Floats) -> float:
        offset = theta - self.prior.mean
        return float(offset @ self.prior.precision @ offset) / 2 + sum(
            network.cost(own, theta.reshape(self.shape), self.sds, self.physics)
            for network, own in zip(self.networks, weights, strict=True)
        )

    def _descend(self) -> None:
        cost = self._cost(self.weights, self.theta)
        for _ in range(STEPS_A_ROUND):
            self.systems = [
                network.linearise(own, self.theta.reshape(self.shape), self.sds, self.physics)
                for network, own in zip(self.networks, self.weights, strict=True)
            ]
            self.information = np.sum([system.information for system in self.systems], axis=0)
            gradient = self.prior.precision @ (self.theta - self.prior.mean)
            gradient += sum(system.parameter_gradient for system in self.systems)
            step = -np.linalg.solve(self.information + self.prior.precision, gradient)
            lower = self._search(step, cost)
            self.converged, cost = cost - lower < TOLERANCE, lower
            if self.converged:
                break
        self.log_evidence = self._log_normalisers() - cost

    def _search(self, step: Floats, cost: float) -> float:
        """Take the step, halved until it lowers the cost, and return the new cost."""
        moves = [system.weight_step(step).reshape(-1, self.shape[0]) for system in self.systems]
        for length in 0.5 ** np.arange(16):
            weights = [own + length * move for own, move in zip(self.weights, moves, strict=True)]
            theta = self.theta + length * step
            if (trial := self._cost(weights, theta)) < cost:
                self.weights, self.theta = weights, theta
                return trial
        return cost

    def _log_normalisers(self) -> float:
        """What the Laplace approximation of the evidence adds to the peak's log probability."""
        total = np.linalg.slogdet(self.prior.precision)[1] / 2
        total -= np.linalg.slogdet(self.information + self.prior.precision)[1] / 2
        for network, system in zip(self.networks, self.systems, strict=True):
            total += (
                network.governed * np.log(self.physics) / 2 - np.log(system.root.diagonal()).sum()
            )
            total -= network.seen.sum(axis=0) @ np.log(self.sds)
            if not network.additive:
                total -= network.readings[network.seen].sum()
        return float(total)

    @property
    def covariance(self) -> Floats:
        return np.linalg.inv(self.information + self.prior.precision)

    def _learn_noise(self) -> None:
        covariance = self.covariance
        squares, freedom = np.zeros((2, self.shape[0]))
        for network, weights, system in zip(self.networks, self.weights, self.systems, strict=True):
            misfit, sensitivity = network.misfit(weights)
            variances = system.output_variances(network.at_samples, covariance)
            squares += (misfit**2).sum(axis=0)
            freedom += (network.seen - variances * (sensitivity / self.sds) ** 2).sum(axis=0)
        freedom = np.maximum(freedom, 1e-3)
        # The typical taxon's level counts as two more readings, which steadies short series.
        typical = np.median(squares / freedom)
        self.sds = np.maximum(np.sqrt((squares + 2 * typical) / (freedom + 2)), SMALLEST_NOISE)
