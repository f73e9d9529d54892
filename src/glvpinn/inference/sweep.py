"""One sweep over all unknowns, in the model linearised at their present values.

With a random generator each is drawn given the others, and the paths, time courses and offsets
are integrated out wherever that helps the chain along. Without one each takes its mean, which
makes the sweep a Gauss–Newton step. Both have the exact slope of the posterior.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.blocks import Block, Linearised, blocks_of, whitened_slopes
from glvpinn.inference.courses import JUMP_TAILS
from glvpinn.inference.heavy_tails import draw_tails, log_student, log_weight_prior, weights_for
from glvpinn.inference.levels import Evidence
from glvpinn.inference.prior import choose
from glvpinn.inference.regression import Priors, Regression, Solution, Values, scale_evidence
from glvpinn.inference.smoother import Smoother
from glvpinn.inference.state import Model, State

HEADROOM = 1.5  # how far a log abundance may rise in one sweep, above its reading or itself
HIGHEST = 3.0  # and above its taxon's highest reading
WIDEST_OFFSET = 3.0  # of a log self-limitation
RANGE_PULL = 0.25  # the precision with which a uniform prior holds a draw near the last one


class Outcome(NamedTuple):
    state: State  # with the old levels
    evidence: Evidence  # for the levels
    log_evidence: float  # of the old state, by Laplace's approximation; only without `rng`
    variances: Floats  # of theta
    bend: Floats  # of the old path


class Sweep:
    def __init__(self, model: Model, state: State, rng: np.random.Generator | None) -> None:
        self.model, self.state, self.rng = model, state, rng
        self.near = near = Linearised(model, state)
        self._weigh_errors()
        self._set_priors()
        self.by_fit, self.by_error = np.zeros((2, *self.precisions.shape))
        self.sample_offsets = state.sample_offsets
        self.log_evidence = 0.0
        if not model.joint:
            smoother = near.sample_offsets(self.precisions)
            self.sample_offsets = smoother.draw(rng)[0][:, 0]
            self.by_fit = smoother.mean().by_fit
            self.by_error = smoother.determinant_slopes(smoother.forcing, smoother.forcing)[0]
        self.process = np.zeros((2, model.taxa))

    def run(self) -> Outcome:
        model, state, rng, taxa = self.model, self.state, self.rng, self.model.taxa
        # The draw, the means and the variances.
        rest = np.tile(self.rest, (3, 1, 1))
        jumps, offsets = np.zeros((3, *state.jumps.shape)), np.zeros((3, *state.offsets.shape))
        zeros, sparse = self._widened(state.zeros), self._widened(model.sparse)
        counts = 1.0 + np.array([(sparse & ~zeros).sum(), zeros.sum()])
        change, left = np.zeros((2, *state.path.shape))
        influences = state.influences
        for block in blocks_of(model):
            smoother = self.smoother(block)
            features, targets = self.near.forcing_by(block)
            regression = self.regression(block, smoother, features, targets)
            if rng is not None and sparse[block.cells].any():
                chosen = regression.choose_zeros(
                    zeros[block.cells], sparse[block.cells], counts, rng
                )
                zeros[block.cells] = chosen
            solution = regression.solve(zeros[block.cells], rng)
            self.log_evidence += solution.log_volume
            for kind, values in enumerate(solution[:3]):
                rest[kind][block.cells] = values.rest
                jumps[kind, block.taxa] = values.jumps.reshape(jumps[0, block.taxa].shape)
                if block.offsets:
                    offsets[kind, ..., block.taxa] = values.offsets.reshape(len(offsets[0]), 2, -1)
            forcing = self._forcing(block, regression.now, solution, smoother, features, targets)
            states, disturbances = smoother.draw(rng, forcing)
            size = block.taxa.stop - block.taxa.start
            change[:, block.taxa], left[:, block.taxa] = states[:, :size], disturbances[:, :size]
            if model.joint:
                influences, self.sample_offsets = influences + states[:, taxa:-1], states[:, -1]
        loadings, theta = np.hsplit(rest[0], [model.influences])
        if not model.joint and model.influences and rng is not None:
            left += model.grid.exposure * (influences @ loadings.T)
            influences = self.near.influence(left, loadings[:, 0]).draw(rng)[0]

        zeros, variances = zeros[:, model.influences :], rest[2, :, model.influences :]
        variances = variances * model.prior.knowledge.free
        offsets[0, :, 1] = offsets[0, :, 1].clip(-WIDEST_OFFSET, WIDEST_OFFSET)
        new = replace(
            state,
            theta=theta,
            zeros=zeros,
            hierarchy=(
                model.prior.expected(state.hierarchy, theta, variances)
                if rng is None
                else model.prior.draw(state.hierarchy, theta, rng, zeros)
            ),
            tails=self.tails,
            loadings=loadings,
            offsets=offsets[0],
            path=self._limited(state.path + change),
            influences=influences,
            sample_offsets=self.sample_offsets,
            doubt=self._doubt(),
            **self._courses(jumps),
        )
        evidence = self._level_evidence(rest[:, :, : model.influences], jumps, offsets)
        total = np.nan if rng else self.log_evidence + self._log_density()
        return Outcome(new, evidence, total, variances, self.near.steps.bend)

    def smoother(self, block: Block) -> Smoother:
        if self.model.joint:
            return self.near.joint(self.precisions)
        return self.near.single(block.taxa.start, self.precisions, self.sample_offsets)

    def regression(
        self, block: Block, smoother: Smoother, features: Floats, targets: np.ndarray
    ) -> Regression:
        """It also notes what the block's states say of the noise."""
        model, grid, taxa = self.model, self.model.grid, block.taxa
        size, smoothed = taxa.stop - taxa.start, smoother.mean()
        reach = np.zeros((2, *smoother.forcing.shape))
        reach[..., :size] = self.near.steps.x[::2, :, taxa] * grid.span[:, None] / 2
        reach[1, :, size:-1] = grid.span[:, None]
        by_error, by_disturbance, by_feedback = smoother.determinant_slopes(*reach)
        columns = slice(None if model.joint else 1)
        places = columns if model.joint else taxa
        self.by_fit[:, places] = smoothed.by_fit[:, columns]
        self.by_error[:, places] = by_error[:, columns]
        variance = self.near.disturbances[:, taxa] * grid.moving[:, taxa]
        self.process[0, taxa] = (variance * smoothed.by_forcing[:, :size] ** 2).sum(axis=0)
        self.process[1, taxa] = (variance * by_disturbance[:, :size]).sum(axis=0)

        used = smoother.linear.precision > 0
        errors = smoothed.errors[used]
        if self.rng is None:
            weights = smoother.gains.weight[used] / (2 * np.pi)
            self.log_evidence += float(np.log(weights).sum() - errors @ errors) / 2
        starts = np.append(0, used.sum(axis=1).cumsum())[grid.starts]
        now, priors = self.values_and_priors(block)
        slopes = whitened_slopes(smoother, features, targets)
        pulls = self._shaping(block, by_feedback)
        regression = Regression(block, slopes, errors, starts, now, priors, pulls)
        if model.terms:
            self._penalise(block, regression)
        return regression

    def values_and_priors(self, block: Block) -> tuple[Values, Priors]:
        state, taxa, cells = self.state, block.taxa, block.cells
        offsets = state.offsets[..., taxa].reshape(len(state.offsets), -1)[:, : block.offsets]
        return Values(offsets, state.jumps[taxa].ravel(), self.rest[cells]), Priors(
            self.offset_precision[:, taxa].ravel()[: block.offsets],
            self.jump_precision[taxa].ravel(),
            *self.priors[:, cells[0], cells[1]],
        )

    def _weigh_errors(self) -> None:
        sites, state, rng = self.near.sites, self.state, self.rng
        errors = sites.residuals - state.sample_offsets[:, None] * (sites.shares is None)
        squares = ((errors**2 + state.doubt) * sites.precisions)[sites.plain]
        self.tails = state.tails if rng is None else draw_tails(squares, rng)
        self.weights = weights_for(squares, self.tails, rng)
        self.precisions = sites.precisions.copy()
        self.precisions[sites.plain] *= self.weights

    def _set_priors(self) -> None:
        model, state, variances = self.model, self.state, self.near.variances
        knowledge, hidden = model.prior.knowledge, model.influences
        self.rest = np.hstack([state.loadings, state.theta])
        mean, precision = model.prior.normal(state.hierarchy)
        if self.rng is not None and knowledge.uniform.any():
            # A normal about an auxiliary point near the last draw leaves the prior flat.
            precision = np.where(knowledge.uniform, RANGE_PULL * precision, precision)
            nearby = state.theta + self.rng.standard_normal(mean.shape) / np.sqrt(precision)
            mean = np.where(knowledge.uniform, nearby, mean)
        self.priors = np.empty((4, *self.rest.shape))
        self.priors[..., hidden:] = mean, precision, knowledge.lower, knowledge.upper
        if hidden:
            loading = [0, 1 / variances["influence"][0], -np.inf, np.inf]
            self.priors[..., :hidden] = np.reshape(loading, (4, 1, 1))
        self.offset_precision = np.ones((2, model.taxa))
        if model.varied:
            self.offset_precision /= [variances["growth_spread"], variances["limitation_spread"]]
        self.jump_variance = variances["drift"][:, None] * model.grid.courses.variances[:, None]
        self.jump_precision = state.jump_weights / self.jump_variance[state.memory]

    def _widened(self, flags: np.ndarray) -> np.ndarray:
        return np.hstack([np.zeros(self.state.loadings.shape, dtype=bool), flags])

    def _shaping(self, block: Block, by_feedback: Floats) -> Values:
        """M and the loadings also shape the covariances, which no regression on a path can see."""
        grid, taxa, hidden = self.model.grid, block.taxa, self.model.influences
        size, own = taxa.stop - taxa.start, np.arange(taxa.stop - taxa.start)
        slopes = -by_feedback[:, :size] * grid.moving[:, taxa, None]
        slopes[:, own, own] *= self.near.steps.limitation[:, taxa]
        rest, total = np.zeros(self.rest.shape), slopes.sum(axis=0)
        rest[taxa, hidden + 1 :][:, taxa] = total[:, :size]
        if self.model.joint:
            rest[:, :hidden] = total[:, size:-1]
        limitation = np.add.reduceat(slopes[:, own, own], grid.starts[:-1])
        limitation *= np.diagonal(self.state.theta[:, 1:])[taxa]
        offsets = np.hstack([0 * limitation, limitation])[:, : block.offsets]
        return Values(offsets, np.empty(0), rest[block.cells])

    def _penalise(self, block: Block, regression: Regression) -> None:
        assert self.model.terms is not None
        excess, slopes = self.model.terms.penalty(self.state.theta)
        rows, columns = block.cells
        for taxon in np.flatnonzero(excess[block.taxa].any(axis=1)) + block.taxa.start:
            cells = np.flatnonzero((rows == taxon) & (columns >= self.model.influences))
            own = slopes[taxon][:, columns[cells] - self.model.influences]
            regression.system[np.ix_(cells, cells)] += own.T @ own
            regression.system[cells, -1] += (own @ regression.now.rest[cells] - excess[taxon]) @ own
            self.log_evidence -= excess[taxon] @ excess[taxon] / 2

    def _forcing(
        self,
        block: Block,
        old: Values,
        solution: Solution,
        smoother: Smoother,
        features: Floats,
        targets: np.ndarray,
    ) -> Floats:
        """What the change in the coefficients adds to each state's forcing."""
        offsets, *common = (new - now for new, now in zip(solution.values, old, strict=True))
        acting = targets[:-1, None] == np.arange(smoother.forcing.shape[1])
        local = block.offsets
        forcing = features[:, local:-1] @ (acting[local:] * np.concatenate(common)[:, None])
        return forcing + (features[:, :local] * offsets[self.model.grid.subject]) @ acting[:local]

    def _limited(self, path: Floats) -> Floats:
        """The linear model cannot see that a rare taxon would be noticed if it were common."""
        grid = self.model.grid
        ceiling = np.maximum(self.state.path, grid.guess) + HEADROOM
        return np.minimum(path, ceiling).clip(max=grid.guess.max(axis=0) + HIGHEST) * grid.present

    def _doubt(self) -> Floats:
        if self.rng is not None:
            return np.zeros(self.precisions.shape)
        variances = 1 / np.where(self.precisions > 0, self.precisions, np.inf)
        return (variances - variances**2 * self.by_error).clip(0)

    def _courses(self, jumps: Floats) -> dict:
        """The memory given the courses, and then the weights of their jumps."""
        courses, memory, drawn = self.model.grid.courses, self.state.memory, jumps[0]
        if self.rng is None or not courses.size:
            squares = (drawn**2 + jumps[2]) / self.jump_variance[memory]
        else:
            choices = courses.jumps(courses.rates(drawn, memory))
            squares = choices**2 / self.jump_variance
            fits = log_student(squares, JUMP_TAILS) - np.log(self.jump_variance) / 2
            memory = int(choose(fits.sum(axis=(1, 2)), self.rng))
            drawn, squares = choices[memory], squares[memory]
        weights = weights_for(squares, JUMP_TAILS, self.rng)
        return {"jumps": drawn, "jump_weights": weights, "memory": memory}

    def _level_evidence(self, loadings: Floats, jumps: Floats, offsets: Floats) -> Evidence:
        sites = self.near.sites
        errors = np.array([self.by_fit**2, self.by_error])
        errors /= np.where(self.precisions > 0, self.precisions, np.inf)
        learnt = (errors * sites.from_measurement).sum(axis=1)
        spreads = np.array(scale_evidence(offsets[1], offsets[2], self.offset_precision, 0))
        loading_precision = self.priors[1, :, : self.model.influences]
        evidence = {
            "measurement": Evidence(*learnt[:, :-1]),
            "shared": Evidence(*learnt[:, -1:]),
            "counting": Evidence(*(errors[..., :-1] * sites.from_counting).sum(axis=1)),
            "process": Evidence(*self.process),
            "drift": scale_evidence(jumps[1], jumps[2], self.jump_precision, 1),
            "growth_spread": Evidence(*spreads[:, 0]),
            "limitation_spread": Evidence(*spreads[:, 1]),
            "influence": scale_evidence(loadings[1], loadings[2], loading_precision, 1),
        }
        return self.model.levels.gathered(evidence)

    def _log_density(self) -> float:
        """All of the log evidence but the filter's part."""
        model, state, near = self.model, self.state, self.near
        free = ~self._widened(~model.prior.knowledge.free)
        normals = [
            ((self.rest - self.priors[0])[free], self.priors[1][free]),
            (state.jumps, self.jump_precision),
            (state.offsets, self.offset_precision),
        ]
        total = sum(np.sum(np.log(p) - p * value**2) / 2 for value, p in normals)
        total += log_weight_prior(self.weights, self.tails)
        total += log_weight_prior(state.jump_weights, JUMP_TAILS)
        total += model.levels.log_prior(state.levels)
        offsets = state.sample_offsets
        return total + model.measurement.log_density(
            model.readings, state.path, offsets, near.sizes
        )
