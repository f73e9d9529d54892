"""The model near a state, as linear models of all taxa together or of one taxon each."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats, Indices
from glvpinn.inference.dynamics import Steps, steps_of
from glvpinn.inference.kernels.kalman import Linear, filter_slopes
from glvpinn.inference.kernels.steps import transitions
from glvpinn.inference.smoother import Smoother
from glvpinn.inference.state import Model, State
from glvpinn.model.measurement import Sites, Sizes

ENTRY_VARIANCE = 4.0  # of a log abundance about its first reading
OFFSET_VARIANCE = 25.0  # of a sample's offset, before the measurement model narrows it
PERSISTENCE = 1.0  # of an unmeasured influence, in time units


class Block(NamedTuple):
    """Some taxa and their coefficients: the subjects' offsets, the jumps, and then the rest.

    The rest are cells of [loadings | theta], with those that have bounds last.
    """

    taxa: slice
    offsets: int
    jumps: int
    cells: tuple[Indices, Indices]
    unbounded: int
    targets: Indices  # (coefficients,): the taxon on which each acts
    sources: Indices  # (coefficients,): its column of `Linearised.features`


@lru_cache(maxsize=4)
def sources_of(model: Model) -> tuple[Indices, Indices]:
    """The columns of `Linearised.features` for [loadings | theta], and the (2, taxa) offsets."""
    taxa, steps, linear = model.taxa, model.grid.courses.size, model.grid.scaled.shape[1]
    added, growth = model.prior.knowledge.free.shape[1] - linear, steps + model.influences
    own, by_offset, of_terms = growth + linear + taxa * np.arange(3)
    sources = np.tile(np.arange(steps, growth + linear), (taxa, 1))
    np.fill_diagonal(sources[:, model.influences + 1 :], own + np.arange(taxa))
    sources = np.hstack([sources, of_terms + np.arange(taxa * added).reshape(taxa, added)])
    return sources, np.array([np.full(taxa, growth), by_offset + np.arange(taxa)])


@lru_cache(maxsize=4)
def blocks_of(model: Model) -> list[Block]:
    knowledge, taxa, steps = model.prior.knowledge, model.taxa, model.grid.courses.size
    hidden, (sources, of_offsets) = [(0, 0), (model.influences, 0)], sources_of(model)
    free = np.pad(knowledge.free, hidden, constant_values=True)
    bounded = np.pad(knowledge.bounded, hidden)

    def block(low: int, high: int) -> Block:
        members = np.arange(low, high)
        inside = free & np.isin(np.arange(taxa), members)[:, None]
        rows, columns = np.hstack([np.nonzero(inside & ~bounded), np.nonzero(inside & bounded)])
        varied = members if model.varied else members[:0]
        return Block(
            slice(low, high),
            2 * len(varied),
            steps * len(members),
            (rows, columns),
            int((inside & ~bounded).sum()),
            np.concatenate([varied, varied, members.repeat(steps), rows]),
            np.concatenate(
                [
                    of_offsets[:, varied].ravel(),
                    np.tile(np.arange(steps), len(members)),
                    sources[rows, columns],
                ]
            ),
        )

    return [block(0, taxa)] if model.joint else [block(i, i + 1) for i in range(taxa)]


class Linearised:
    """The states are deviations from the path. Those of the joint model are the taxa's, the
    influences' and the sample's offset. Taxon by taxon, the last two count as known.
    """

    def __init__(self, model: Model, state: State) -> None:
        self.model, self.state = model, state
        self.variances = variances = model.levels.variances(state.levels)
        self.sizes = Sizes(variances["measurement"], variances["counting"], variances["shared"][0])
        self.steps: Steps = steps_of(model, state)
        self.sites: Sites = model.measurement.sites(
            model.readings, state.path, state.sample_offsets, self.sizes
        )
        if not model.joint:
            self.sites = self.sites.without_shares()
        grid = model.grid
        upset = np.append(variances["upset"], 0)[grid.course_step, None]
        process = grid.exposure * (variances["process"] + upset)
        self.disturbances = np.where(grid.moving, process, ENTRY_VARIANCE)
        self.decay = np.exp(-grid.span / PERSISTENCE)
        self.decay[grid.starts[:-1]] = 0

    @cached_property
    def features(self) -> Floats:
        """(nodes, sources): the mean over each step of what a coefficient multiplies."""
        grid, state, steps = self.model.grid, self.state, self.steps
        own = steps.mean * steps.limitation
        return np.hstack(
            [
                grid.courses.bases[state.memory][grid.course_step],
                state.influences,
                np.ones((len(own), 1)),
                steps.mean,
                grid.doses,
                own,
                own * np.diagonal(state.theta[:, 1:]),
                steps.term_features,
            ]
        )

    def joint(self, precisions: Floats, residuals: Floats) -> Smoother:
        grid, state, taxa = self.model.grid, self.state, self.model.taxa
        nodes, size = len(grid.span), taxa + self.model.influences + 1
        loadings = np.ascontiguousarray(state.loadings)
        maps = transitions(self.steps.slopes, grid.span, grid.moving, loadings, self.decay, size)
        variance, forcing = np.full((nodes, size), OFFSET_VARIANCE), np.zeros((nodes, size))
        variance[:, :taxa], forcing[:, :taxa] = self.disturbances, -self.steps.disturbance
        variance[:, taxa:-1] = 1 - self.decay[:, None] ** 2
        forcing[:, taxa:-1] = self.decay[:, None] * state.influences[grid.previous]
        forcing[:, taxa:-1] -= state.influences
        rows = np.zeros((nodes, taxa + 1, size))
        rows[:, :taxa, :taxa], rows[:, :, -1] = np.eye(taxa), 1
        if self.sites.shares is not None:
            rows[:, -1, :taxa], rows[:, -1, -1] = self.sites.shares, 0
        return Smoother(Linear(*maps, variance, rows, precisions), forcing, residuals)

    def single(self, taxon: int, precisions: Floats, residuals: Floats) -> Smoother:
        grid, own = self.model.grid, slice(taxon, taxon + 1)
        slopes = self.steps.slopes[:, :, own, None].copy()
        maps = transitions(
            slopes, grid.span, grid.moving[:, own].copy(), np.empty((1, 0)), self.decay, 1
        )
        rows = np.ones(maps[0].shape)
        linear = Linear(*maps, self.disturbances[:, own], rows, precisions[:, own])
        return Smoother(linear, -self.steps.disturbance[:, own], residuals[:, own])

    def sample_offsets(self, precisions: Floats, residuals: Floats) -> Smoother:
        """Given the path."""
        nodes = len(precisions)
        rows, ones = np.ones((*precisions.shape, 1)), np.ones((nodes, 1, 1))
        linear = Linear(0 * ones, ones, OFFSET_VARIANCE * ones[:, 0], rows, precisions)
        return Smoother(linear, np.zeros((nodes, 1)), residuals)

    def influence(self, disturbances: Floats, loadings: Floats) -> Smoother:
        """Given what it and the taxa's own disturbances add up to, as (nodes, taxa)."""
        exposure, ones = self.model.grid.exposure, np.ones((len(disturbances), 1, 1))
        precisions = np.divide(1, self.disturbances, np.zeros(exposure.shape), where=exposure > 0)
        decay, rows = self.decay[:, None], (exposure * loadings)[..., None]
        linear = Linear(decay[..., None], ones, 1 - decay**2, rows, precisions)
        return Smoother(linear, 0 * decay, disturbances)

    def forcing_by(self, block: Block, trials: Floats | None = None) -> tuple[Floats, Indices]:
        """(nodes, coefficients + 1), and the state that each acts on. The last column is spare.

        `trials` holds further features of the block's first taxon, whose coefficients are zero.
        """
        sources, targets = np.append(block.sources, 0), np.append(block.targets, block.taxa.start)
        features = self.features.take(sources, axis=1)
        if trials is not None:
            features = np.hstack([features[:, :-1], trials, features[:, -1:]])
            targets = np.pad(targets, (0, trials.shape[1]), mode="edge")
        exposure = self.model.grid.exposure
        features *= exposure.take(targets, axis=1) if self.model.joint else exposure[:, block.taxa]
        return features, targets - block.taxa.start

    def forcing_of(self, new: State) -> Floats:
        """(nodes, taxa): what other coefficients would add to each step."""
        old, grid, taxa = self.state, self.model.grid, self.model.taxa
        rest = np.hstack([new.loadings - old.loadings, new.theta - old.theta])
        by_source = np.zeros((self.features.shape[1], taxa))
        by_source[: grid.courses.size] = (new.jumps - old.jumps).T
        by_source[sources_of(self.model)[0], np.arange(taxa)[:, None]] = rest
        growth, limitation = (new.offsets - old.offsets)[grid.subject].transpose(1, 0, 2)
        limitation = limitation * self.features[:, sources_of(self.model)[1][1]]
        return grid.exposure * (self.features @ by_source + growth + limitation)


def whitened_slopes(smoother: Smoother, features: Floats, targets: Indices) -> Floats:
    """(readings, coefficients)."""
    slopes = np.empty((np.count_nonzero(smoother.linear.precision), len(targets)))
    filter_slopes(smoother.linear, smoother.gains, features, targets, slopes)
    return slopes
