"""M and the loadings also shape how far all else can stray, which no regression on a path can see.

Where a taxon returns quickly to its level, more disturbances and more values of the coefficients
fit the same readings. That volume has a slope, which pulls on the regression.
"""

from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.blocks import Block, Linearised, blocks_of
from glvpinn.inference.normal import add_prior
from glvpinn.inference.regression import Regression, Values
from glvpinn.inference.smoother import Smoothed
from glvpinn.inference.state import State

WEAK_LIMITATION = 0.3


class Tilt(NamedTuple):
    """The slope of the coefficients' own volume, by each taxon's self-limitation.

    Without it a chain would favour weak self-limitation, under which the data say most.
    """

    slopes: Floats  # (taxa,)
    at: Floats  # (taxa,): where they were measured

    def averaged(self, new: "Tilt", count: int) -> "Tilt":
        """One sweep's slopes are noisy, and a chain that followed them could run away."""
        return Tilt(*(a + (b - a) / count for a, b in zip(self, new, strict=True)))

    def add_to(self, regression: Regression, influences: int) -> None:
        """The volume grows like a power, so its logarithm bends."""
        (rows, columns), system = regression.block.cells, regression.likelihood
        slopes = self.slopes[rows].clip(max=0) * (columns == rows + influences + 1)
        add_prior(system, -slopes / np.abs(self.at[rows]).clip(WEAK_LIMITATION), self.at[rows])
        system[: len(rows), -1] += slopes


def reach_of(near: Linearised, block: Block, states: int) -> Floats:
    """(2, nodes, states): how a state at either end of a step acts through a unit coefficient."""
    span, size = near.model.grid.span[:, None], block.taxa.stop - block.taxa.start
    reach = np.zeros((2, len(span), states))
    reach[..., :size] = near.steps.x[::2, :, block.taxa] * span / 2
    reach[1, :, size:-1] = span
    return reach


def tilt_of(near: Linearised, drawn: list[State], smoothed: list[list[Smoothed]]) -> Tilt:
    """From each block's states under several draws of the coefficients."""
    grid, slopes = near.model.grid, np.empty(near.model.taxa)
    # A subject's factor on its self-limitation acts in proportion to that.
    factors = np.array([state.offsets[grid.subject, 1] for state in drawn])
    by_factor = (factors - factors.mean(axis=0)) * grid.exposure * near.steps.mean
    for block, draws in zip(blocks_of(near.model), smoothed, strict=True):
        size = block.taxa.stop - block.taxa.start
        parts = np.array([[draw.states[:, :size], draw.by_forcing[:, :size]] for draw in draws])
        states, forces = (parts - parts.mean(axis=0)).swapaxes(0, 1)
        starts, ends = reach_of(near, block, size)
        acting = starts * states[:, grid.previous] + ends * states + by_factor[..., block.taxa]
        acting *= near.steps.limitation[:, block.taxa]
        slopes[block.taxa] = (forces * acting).sum(axis=(0, 1)) / (len(draws) - 1)
    return Tilt(slopes, np.diagonal(near.state.theta[:, 1:]))


def pulls_of(near: Linearised, block: Block, by_feedback: Floats) -> Values:
    """From the slopes by each state's feedback on each other, as (nodes, states, states)."""
    model, theta, taxa = near.model, near.state.theta, block.taxa
    grid, hidden, size = model.grid, model.influences, taxa.stop - taxa.start
    slopes, own = by_feedback[:, :size] * grid.moving[:, taxa, None], np.arange(size)
    rest = np.zeros((model.taxa, hidden + theta.shape[1]))
    if model.terms:
        directions = np.zeros((len(slopes), model.taxa, model.taxa))
        directions[:, taxa, taxa] = slopes[..., :size]
        added = model.terms.along(near.steps.mean, theta, directions)
        rest[:, hidden + grid.scaled.shape[1] :] = added
    slopes[:, own, own] *= near.steps.limitation[:, taxa]
    total = slopes.sum(axis=0)
    rest[taxa, hidden + 1 :][:, taxa] = total[:, :size]
    if model.joint:
        rest[:, :hidden] = total[:, size:-1]
    limitation = np.add.reduceat(slopes[:, own, own], grid.starts[:-1])
    limitation *= np.diagonal(theta[:, 1:])[taxa]
    offsets = np.hstack([0 * limitation, limitation])[:, : block.offsets]
    return Values(offsets, np.empty(0), rest[block.cells])
