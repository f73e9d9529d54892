"""A Markov chain: Hamiltonian moves of the parameters and noise, Gibbs moves of the hierarchy."""

import logging
from dataclasses import dataclass
from math import ceil

import numpy as np
from mici.integrators import LeapfrogIntegrator
from mici.states import ChainState
from mici.transitions import (
    MetropolisStaticIntegrationTransition,
    MultinomialDynamicIntegrationTransition,
)

from glvpinn.core.arrays import Floats
from glvpinn.estimators.posterior.dynamics import Dynamics
from glvpinn.estimators.posterior.optimise import Point

log = logging.getLogger(__name__)

ACCEPTANCE = 0.75
FLIGHT = 1.6  # the length of a short move, in posterior SDs
MAX_LEAPS = 16
MAX_TREE_DEPTH = 7
FIRST_STEP = 0.1
WARM_UP_WINDOWS, TUNING_WINDOWS = 10, 8  # the first few each begin with a new mass matrix
LEAST_ROOM = 0.05  # as a share of a parameter's SD given all the others


@dataclass(frozen=True, eq=False)
class Draws:
    theta: Floats  # (draws, taxa, columns)
    levels: Floats  # (draws, levels)
    acceptance: float
    divergences: int


class Chain:
    """Its position and its tuning. It starts at the peak, scaled by the curvature there."""

    def __init__(
        self, dynamics: Dynamics, start: Point, nuts: bool, rng: np.random.Generator
    ) -> None:
        self.dynamics, self.nuts, self.rng = dynamics, nuts, rng
        self.position = np.concatenate([start.theta.ravel(), start.levels])
        self.hierarchy = start.hierarchy
        self.step = FIRST_STEP

    @property
    def leaps(self) -> int:
        """The leapfrog steps of a short move."""
        return min(ceil(FLIGHT / self.step), MAX_LEAPS)

    def warm_up(self, moves: int) -> None:
        """Tune the step, and average the curvature over the places visited."""
        dynamics, likelihood = self.dynamics, self.dynamics.likelihood
        curvatures: list[Floats] = []
        steps: list[float] = []
        visited = [self.position]
        for window in range(WARM_UP_WINDOWS):
            if window < TUNING_WINDOWS:
                theta, levels = dynamics.split(self.position)
                latest = [
                    likelihood.information(theta, levels, joint=dynamics.prior.knowledge.coupled),
                    likelihood.noise_information(theta, levels),
                ]
                share = max(1 / (window + 1), 0.3)
                curvatures = [
                    old + share * (new - old)
                    for old, new in zip(curvatures or latest, latest, strict=True)
                ]
                room = self._room(visited[len(visited) // 2 :], curvatures[0])
                dynamics.set_curvature(curvatures[0], curvatures[1], room)
            for _ in range(ceil(moves / WARM_UP_WINDOWS)):
                acceptance, _ = self._move()
                gain = 1.5 / np.sqrt(len(steps) + 5)
                self.step = min(self.step * np.exp(gain * (acceptance - ACCEPTANCE)), 1.0)
                steps.append(self.step)
                visited.append(self.position)
        self.step = float(np.exp(np.log(steps[-len(steps) // 4 :]).mean()))

    def sample(self, draws: int) -> Draws:
        kept, outcomes = [], []
        for draw in range(1, draws + 1):
            outcomes.append(self._move())
            kept.append(self.dynamics.split(self.position))
            if draw % ceil(draws / 3) == 0 or draw == draws:
                log.info("Draw %d of %d", draw, draws)
        theta, levels = map(np.array, zip(*kept, strict=True))
        acceptances, divergences = zip(*outcomes, strict=True)
        return Draws(theta, levels, float(np.mean(acceptances)), sum(divergences))

    def _room(self, positions: list[Floats], information: Floats) -> Floats:
        prior = self.dynamics.prior
        thetas = np.array([self.dynamics.split(position)[0] for position in positions])
        room = np.minimum(thetas - prior.knowledge.lower, prior.knowledge.upper - thetas)
        precision = np.diagonal(information, axis1=1, axis2=2).reshape(thetas[0].shape)
        least = LEAST_ROOM / np.sqrt(precision + prior.normal(self.hierarchy)[1])
        return room.mean(axis=0) + least

    def _move(self) -> tuple[float, bool]:
        """Returns the chance of acceptance, and whether NUTS diverged."""
        dynamics, rng = self.dynamics, self.rng
        dynamics.set_hierarchy(self.hierarchy)
        # A step of varying length gets through narrow places that a fixed one would stick in.
        integrator = LeapfrogIntegrator(dynamics, self.step * np.exp(rng.uniform(-0.5, 0.3)))
        transition = (
            MultinomialDynamicIntegrationTransition(
                dynamics, integrator, max_tree_depth=MAX_TREE_DEPTH
            )
            if self.nuts
            else MetropolisStaticIntegrationTransition(dynamics, integrator, self.leaps)
        )
        state = ChainState(pos=self.position, mom=None, dir=1)
        state.mom = dynamics.sample_momentum(state, rng)
        dynamics.grad_neg_log_dens(state)  # This caches the energy too.
        state, statistics = transition.sample(state, rng)
        assert statistics is not None
        self.position = state.pos
        self.hierarchy = dynamics.prior.draw(self.hierarchy, dynamics.split(state.pos)[0], rng)
        return float(statistics["accept_stat"]), bool(statistics.get("diverging"))
