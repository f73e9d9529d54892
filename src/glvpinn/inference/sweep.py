"""One sweep over all unknowns, in the model linearised at their present values.

With a random generator each is drawn given the others, and the paths, time courses and offsets
are integrated out wherever that helps the chain along. Without one each takes its mean, which
makes the sweep a Gauss–Newton step. Both have the exact slope of the posterior.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats, Indices
from glvpinn.inference.blocks import Block, Linearised, blocks_of, whitened_slopes
from glvpinn.inference.dynamics import Steps
from glvpinn.inference.levels import Evidence
from glvpinn.inference.regression import Regression, Values
from glvpinn.inference.scatter import Scatter
from glvpinn.inference.shaping import Tilt, pulls_of, reach_of, tilt_of
from glvpinn.inference.shrinkage import Shrinkage
from glvpinn.inference.smoother import Smoothed, Smoother
from glvpinn.inference.state import Model, State
from glvpinn.inference.trust import hold_curved, trusted_path, with_exact_limitation

LINK_PRIOR = (1.0, 1.0)  # of the beta distribution of the share of links


class Outcome(NamedTuple):
    state: State  # with the old levels
    earlier: list[State]  # further draws of the coefficients, with the old paths
    evidence: Evidence  # for the levels
    log_evidence: float  # of the old state, by Laplace's approximation; only without `rng`
    variances: Floats  # of theta
    path: Floats  # a draw
    steps: Steps  # of the old path
    tilt: Tilt | None  # only with `earlier` draws


class Sweep:
    """The `tilt` comes from earlier sweeps. Unless `shaped`, it ignores the states' volume."""

    def __init__(
        self,
        model: Model,
        state: State,
        rng: np.random.Generator | None,
        tilt: Tilt | None = None,
        shaped: bool = True,
    ) -> None:
        self.model, self.state, self.rng, self.shaped = model, state, rng, shaped
        self.tilt = tilt
        self.near = Linearised(model, state)
        self.scatter = Scatter(self.near, rng)
        self.shrinkage = Shrinkage(model, state, self.near.variances, rng)
        self.sample_offsets = state.sample_offsets
        self.log_evidence = 0.0
        _require_finite(self.scatter.precisions)
        if not model.joint:
            smoother = self.near.sample_offsets(self.scatter.precisions, self.scatter.residuals)
            self.sample_offsets = smoother.draw(rng)[0][:, 0]
            by_error = smoother.determinant_slopes(smoother.forcing, smoother.forcing)[0]
            self.scatter.errors[:] = smoother.mean().by_fit, by_error

    def run(self, draws: int = 1) -> Outcome:
        """Linearising and filtering cost most, so the coefficients can be drawn several times."""
        model, rng, blocks = self.model, self.rng, blocks_of(self.model)
        smoothers = [self.smoother(block) for block in blocks]
        regressions = [
            self.regression(block, smoother, *self.near.forcing_by(block))
            for block, smoother in zip(blocks, smoothers, strict=True)
        ]
        shrinkage, earlier = self.shrinkage, []
        for _ in range(draws - 1):
            earlier.append(self._coefficients(regressions, shrinkage, False)[0])
            shrinkage = Shrinkage(model, earlier[-1], self.near.variances, rng)
        state, means, variances = self._coefficients(regressions, shrinkage, True)
        forcings = [self.near.forcing_of(each) for each in (*earlier, state)]
        smoothed = [
            [smoother.mean(_on_states(forcing, block, smoother)) for forcing in forcings]
            for block, smoother in zip(blocks, smoothers, strict=True)
        ]
        tilt = tilt_of(self.near, [*earlier, state], smoothed) if earlier else None
        state, path = self._with_paths(state, forcings[-1], smoothers, [s[-1] for s in smoothed])
        state = replace(
            state,
            tails=self.scatter.tails,
            doubt=self.scatter.doubt() * (rng is None or not model.joint),
            **shrinkage.courses(state.jumps, variances.jumps, rng),
        )
        evidence = self.scatter.evidence() | shrinkage.evidence(means, variances)
        if rng is None:
            self.log_evidence += shrinkage.log_density() + self.scatter.log_density()
            self.log_evidence += model.levels.log_prior(state.levels)
        _require_finite(self.log_evidence)
        of_theta = variances.rest[:, model.influences :]
        gathered = model.levels.gathered(evidence)
        *earlier, state = (with_exact_limitation(model, self.state, s) for s in (*earlier, state))
        steps = self.near.steps
        return Outcome(state, earlier, gathered, self.log_evidence, of_theta, path, steps, tilt)

    def smoother(self, block: Block) -> Smoother:
        precisions, residuals = self.scatter.precisions, self.scatter.residuals
        if self.model.joint:
            return self.near.joint(precisions, residuals)
        residuals = residuals - self.sample_offsets[:, None]
        return self.near.single(block.taxa.start, precisions, residuals)

    def regression(
        self, block: Block, smoother: Smoother, features: Floats, targets: Indices
    ) -> Regression:
        """It also notes what the block's states say of the noise."""
        model, grid, taxa = self.model, self.model.grid, block.taxa
        size = taxa.stop - taxa.start
        reach = reach_of(self.near, block, smoother.forcing.shape[1])
        by_error, by_disturbance, by_feedback = smoother.determinant_slopes(*reach)
        self.scatter.errors[1, :, slice(None) if model.joint else taxa] = by_error
        self.scatter.disturbances[1, :, taxa] = by_disturbance[:, :size]

        used = smoother.linear.precision > 0
        errors = smoother.errors()[used]
        if self.rng is None:
            weights = smoother.gains.weight[used] / (2 * np.pi)
            self.log_evidence += float(np.log(weights).sum() - errors @ errors) / 2
        starts = np.append(0, used.sum(axis=1).cumsum())[grid.starts]
        now, priors = self.shrinkage.values(block), self.shrinkage.priors(block)
        slopes = whitened_slopes(smoother, features, targets)
        pulls = pulls_of(self.near, block, -by_feedback * self.shaped)
        regression = Regression(block, slopes, errors, starts, now, priors, pulls)
        if self.tilt:
            self.tilt.add_to(regression, model.influences)
        if model.terms:
            self._penalise(block, regression)
            if self.rng is not None:
                hold_curved(model, regression, self.rng)
        return regression

    def _coefficients(
        self, regressions: list[Regression], shrinkage: Shrinkage, moments: bool
    ) -> tuple[State, Values, Values]:
        """The state with new ones and a new hierarchy and, if asked for, their `moments`."""
        model, state, rng, hidden = self.model, shrinkage.state, self.rng, self.model.influences
        rest = np.zeros((3, *shrinkage.rest.shape))
        jumps, offsets = np.zeros((3, *state.jumps.shape)), np.zeros((3, *state.offsets.shape))
        rest[0], (zeros, sparse) = shrinkage.rest, np.zeros(rest[1:].shape, dtype=bool)
        zeros[:, hidden:], sparse[:, hidden:] = state.zeros, model.sparse
        counts = np.array([(sparse & ~zeros).sum(), zeros.sum()]) + LINK_PRIOR
        for regression in regressions:
            block = regression.block
            cells = block.cells
            regression.restate(shrinkage.priors(block), shrinkage.rest[cells])
            if rng is not None and sparse[cells].any():
                zeros[cells] = regression.choose_zeros(zeros[cells], sparse[cells], counts, rng)
            solution, log_volume = regression.solve(zeros[cells], rng, moments)
            self.log_evidence += log_volume
            for kind, values in enumerate(solution):
                rest[kind][cells] = values.rest
                jumps[kind, block.taxa] = values.jumps.reshape(jumps[0, block.taxa].shape)
                if block.offsets:
                    offsets[kind, ..., block.taxa] = values.offsets.reshape(len(offsets[0]), 2, -1)
        theta, zeros = rest[0, :, hidden:], zeros[:, hidden:]
        hierarchy = (
            model.prior.expected(state.hierarchy, theta, rest[2, :, hidden:])
            if rng is None
            else model.prior.draw(state.hierarchy, theta, rng, zeros)
        )
        drawn = {"loadings": rest[0, :, :hidden], "offsets": offsets[0], "jumps": jumps[0]}
        state = replace(state, theta=theta, zeros=zeros, hierarchy=hierarchy, **drawn)
        return state, Values(offsets[1], jumps[1], rest[1]), Values(offsets[2], jumps[2], rest[2])

    def _with_paths(
        self, new: State, forcing: Floats, smoothers: list[Smoother], means: list[Smoothed]
    ) -> tuple[State, Floats]:
        """The state to go on from, and a draw of the path."""
        model, old, grid, rng = self.model, self.state, self.model.grid, self.rng
        change, expected, left = np.zeros((3, *old.path.shape))
        influences, sample_offsets = old.influences, self.sample_offsets
        for block, smoother, mean in zip(blocks_of(model), smoothers, means, strict=True):
            taxa, own = block.taxa, slice(block.taxa.stop - block.taxa.start)
            # The levels go by the new coefficients, which fit this linear model as they should.
            self.scatter.errors[0, :, slice(None) if model.joint else taxa] = mean.by_fit
            self.scatter.disturbances[0, :, taxa] = mean.by_forcing[:, own]
            states, disturbances = smoother.draw(rng, _on_states(forcing, block, smoother))
            change[:, taxa], left[:, taxa] = states[:, own], disturbances[:, own]
            expected[:, taxa] = mean.states[:, own]
        if model.joint:
            influences, sample_offsets = influences + states[:, model.taxa : -1], states[:, -1]
        elif model.influences and rng is not None:
            left += grid.exposure * (influences @ new.loadings.T)
            influences = self.near.influence(left, new.loadings[:, 0]).draw(rng)[0]
        drawn = trusted_path(model, old, change)
        # One taxon's draw knows nothing of its effects, so to the others it would be mere noise.
        path = drawn if model.joint else trusted_path(model, old, expected)
        return replace(new, path=path, influences=influences, sample_offsets=sample_offsets), drawn

    def _penalise(self, block: Block, regression: Regression) -> None:
        assert self.model.terms is not None
        excess, slopes = self.model.terms.penalty(self.state.theta)
        (rows, columns), system = block.cells, regression.likelihood
        for taxon in np.flatnonzero(excess[block.taxa].any(axis=1)) + block.taxa.start:
            cells = np.flatnonzero((rows == taxon) & (columns >= self.model.influences))
            own = slopes[taxon][:, columns[cells] - self.model.influences]
            system[np.ix_(cells, cells)] += own.T @ own
            system[cells, -1] += (own @ regression.rest[cells] - excess[taxon]) @ own
            self.log_evidence -= excess[taxon] @ excess[taxon] / 2


def _require_finite(values: Floats | float) -> None:
    if not np.isfinite(values).all():
        raise ArithmeticError("the model cannot follow these data")


def _on_states(forcing: Floats, block: Block, smoother: Smoother) -> Floats:
    added = np.zeros(smoother.forcing.shape)
    added[:, : block.taxa.stop - block.taxa.start] = forcing[:, block.taxa]
    return added
