"""The normal priors of all coefficients, given the levels and the hierarchy of one state."""

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.blocks import Block
from glvpinn.inference.courses import JUMP_TAILS
from glvpinn.inference.heavy_tails import log_student, log_weight_prior, weights_for
from glvpinn.inference.levels import Evidence
from glvpinn.inference.prior import choose
from glvpinn.inference.regression import Priors, Values
from glvpinn.inference.state import Model, State

RANGE_PULL = 0.25  # the precision with which a uniform prior holds a draw near the last one


class Shrinkage:
    def __init__(
        self,
        model: Model,
        state: State,
        variances: dict[str, Floats],
        rng: np.random.Generator | None,
    ) -> None:
        self.model, self.state = model, state
        knowledge, hidden = model.prior.knowledge, model.influences
        self.rest = np.hstack([state.loadings, state.theta])
        mean, precision = model.prior.normal(state.hierarchy)
        if rng is not None and knowledge.uniform.any():
            # A normal about an auxiliary point near the last draw leaves the prior flat.
            precision = np.where(knowledge.uniform, RANGE_PULL * precision, precision)
            nearby = state.theta + rng.standard_normal(mean.shape) / np.sqrt(precision)
            mean = np.where(knowledge.uniform, nearby, mean)
        self._rest = np.empty((4, *self.rest.shape))
        self._rest[..., hidden:] = mean, precision, knowledge.lower, knowledge.upper
        if hidden:
            loading = [0, 1 / variances["influence"][0], -np.inf, np.inf]
            self._rest[..., :hidden] = np.reshape(loading, (4, 1, 1))
        self._offsets = np.ones((2, model.taxa))
        if model.varied:
            self._offsets /= [variances["growth_spread"], variances["limitation_spread"]]
        self._jump_variance = variances["drift"][:, None] * model.grid.courses.variances[:, None]
        self._jumps = state.jump_weights / self._jump_variance[state.memory]

    def values(self, block: Block) -> Values:
        state, taxa = self.state, block.taxa
        offsets = state.offsets[..., taxa].reshape(len(state.offsets), -1)[:, : block.offsets]
        return Values(offsets, state.jumps[taxa].ravel(), self.rest[block.cells])

    def priors(self, block: Block) -> Priors:
        rows, columns = block.cells
        offsets = self._offsets[:, block.taxa].ravel()[: block.offsets]
        return Priors(offsets, self._jumps[block.taxa].ravel(), *self._rest[:, rows, columns])

    def courses(self, jumps: Floats, variances: Floats, rng: np.random.Generator | None) -> dict:
        """The memory given the courses, and then the weights of their jumps."""
        courses, memory = self.model.grid.courses, self.state.memory
        if rng is None or not courses.size:
            squares = (jumps**2 + variances) / self._jump_variance[memory]
        else:
            choices = courses.jumps(courses.rates(jumps, memory))
            squares = choices**2 / self._jump_variance
            fits = log_student(squares, JUMP_TAILS) - np.log(self._jump_variance) / 2
            memory = int(choose(fits.sum(axis=(1, 2)), rng))
            jumps, squares = choices[memory], squares[memory]
        weights = weights_for(squares, JUMP_TAILS, rng)
        return {"jumps": jumps, "jump_weights": weights, "memory": memory}

    def evidence(self, means: Values, variances: Values) -> dict[str, Evidence]:
        """For the levels that scale coefficients, from the moments of all taxa's."""
        hidden = slice(self.model.influences)
        spreads = np.array(_evidence(means.offsets, variances.offsets, self._offsets, 0))
        loadings = means.rest[:, hidden], variances.rest[:, hidden], self._rest[1, :, hidden]
        return {
            "drift": _evidence(means.jumps, variances.jumps, self._jumps, 1),
            "growth_spread": Evidence(*spreads[:, 0]),
            "limitation_spread": Evidence(*spreads[:, 1]),
            "influence": _evidence(*loadings, 1),
        }

    def log_density(self) -> float:
        state, hidden = self.state, [(0, 0), (self.model.influences, 0)]
        free = np.pad(self.model.prior.knowledge.free, hidden, constant_values=True)
        normals = [
            ((self.rest - self._rest[0])[free], self._rest[1][free]),
            (state.jumps, self._jumps),
            (state.offsets, self._offsets),
        ]
        total = sum(np.sum(np.log(p) - p * value**2) / 2 for value, p in normals)
        return float(total + log_weight_prior(state.jump_weights, JUMP_TAILS))


def _evidence(means: Floats, variances: Floats, precisions: Floats, axis: int) -> Evidence:
    freedom = (1 - variances * precisions).clip(0)
    return Evidence((means**2 * precisions).sum(axis), freedom.sum(axis))
