"""The prior: hierarchical and heavy-tailed, except where the user knows better.

Growth rates, self-limitations, cross-interactions and the effects of each perturbation form
groups. Within a group θ ~ Student-t(ν, centre, scale), written as a normal whose variance has a
local factor. Centres, scales and ν are all unknown. The log scales scatter around one unknown
pace of the community, so nothing depends on the unit of time.

All effects of one taxon share a further factor, its strength. Without it, measuring each taxon in
its own typical size would make equal interactions fit any steady state, and so look too likely.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln

from glvpinn.core.arrays import Flags, Floats
from glvpinn.inference.knowledge import FIRST_PERTURBATION, STATED, Knowledge

# For growth, self-limitation, cross-interactions and then every perturbation:
SCALE_SHARES = (0.4, 0.5, 0.4, 0.4)  # a group's likely scale, as a share of the pace
SCALE_SPREADS = (0.75, 0.75, 1.0, 1.25)  # the SD of its log scale
CENTRE_SPREADS = (3.0, 3.0, 0.3, 0.3)  # the SD of its centre, in scales
PACE, PACE_SPREAD = 3.0, 1.5
TAILS = np.array([2.0, 5.0, 15.0, 50.0])  # the choices of ν
TAIL_CONSTANTS = gammaln((TAILS + 1) / 2) - gammaln(TAILS / 2) - np.log(TAILS) / 2
STRENGTH_SPREAD = 1.0  # the SD of a taxon's log strength


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """One value of the prior's own unknowns."""

    centres: Floats  # (groups,)
    log_scales: Floats  # (groups,)
    weights: Floats  # (learnt parameters,): the inverse of each local factor
    log_pace: float
    log_strengths: Floats  # (columns,); 0 outside M


class Prior:
    """The prior of `theta` given a `Hierarchy`, and of the hierarchy given `theta`."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        taxa, columns = knowledge.group.shape
        self._learnt = knowledge.group != STATED
        self._column = np.nonzero(self._learnt)[1]
        self._sources = np.isin(np.arange(columns), 1 + np.arange(taxa))
        names, self._group = np.unique(knowledge.group[self._learnt], return_inverse=True)
        self._members = (self._group == np.arange(len(names))[:, None]).astype(float)
        self._counts = self._members.sum(axis=1)
        kinds = names.clip(max=FIRST_PERTURBATION)
        self._log_shares = np.log(SCALE_SHARES)[kinds]
        self._scale_precisions = np.array(SCALE_SPREADS)[kinds] ** -2.0
        self._centre_weights = np.array(CENTRE_SPREADS)[kinds] ** -2.0
        # The first two of a group always count, so that its scale has something to go by.
        self._anchors = ((self._members.cumsum(axis=1) <= 2) * self._members).any(axis=0)

    def first_guess(self) -> Hierarchy:
        return Hierarchy(
            centres=np.zeros(len(self._counts)),
            log_scales=np.log(PACE) + self._log_shares,
            weights=np.ones(len(self._group)),
            log_pace=np.log(PACE),
            log_strengths=np.zeros(len(self._sources)),
        )

    def normal(self, hierarchy: Hierarchy) -> tuple[Floats, Floats]:
        """The mean and precision of each parameter. A range is matched by its moments."""
        mean, precision = self.knowledge.mean.copy(), self.knowledge.precision.copy()
        strengths = np.exp(hierarchy.log_strengths)[self._column]
        mean[self._learnt] = hierarchy.centres[self._group] * strengths
        scales = np.exp(hierarchy.log_scales)[self._group] * strengths
        precision[self._learnt] = hierarchy.weights / scales**2
        return mean, precision

    def expected(self, old: Hierarchy, theta: Floats, variances: Floats) -> Hierarchy:
        """One step of expectation–maximisation, at a middling ν and equal strengths."""
        values, tail = theta[self._learnt], np.median(TAILS)
        centres, _ = self._centres(old.weights, values)
        squares = (values - centres[self._group]) ** 2 + variances[self._learnt]
        weights = (tail + 1) / (tail + squares * np.exp(-2 * old.log_scales)[self._group])
        spread = self._members @ (weights * squares) + self._centre_weights * centres**2
        pull = self._counts * np.log(spread / self._counts)
        pull += self._scale_precisions * (old.log_pace + self._log_shares)
        log_scales = pull / (2 * self._counts + self._scale_precisions)
        log_pace, _ = self._pace(log_scales)
        return replace(
            old, centres=centres, log_scales=log_scales, weights=weights, log_pace=log_pace
        )

    def draw(
        self, old: Hierarchy, theta: Floats, rng: np.random.Generator, zeros: Flags | None = None
    ) -> Hierarchy:
        """One sweep of Gibbs sampling. The `zeros` say nothing of how large the others are."""
        counted = np.ones(len(self._group))
        if zeros is not None:
            mean, precision = self.normal(old)
            theta = np.where(zeros, mean + rng.standard_normal(mean.shape) / precision**0.5, theta)
            counted = (~zeros[self._learnt] | self._anchors).astype(float)
        counts = self._members @ counted
        log_strengths = self._draw_strengths(old, theta[self._learnt], counted, rng)
        values = theta[self._learnt] * np.exp(-log_strengths)[self._column]
        squares = counted * (values - old.centres[self._group]) ** 2
        squares *= np.exp(-2 * old.log_scales)[self._group]
        fits = self._members @ (np.log1p(squares[:, None] / TAILS) * -(TAILS + 1) / 2)
        tails = TAILS[choose(fits + counts[:, None] * TAIL_CONSTANTS, rng)][self._group]
        weights = rng.standard_gamma((tails + counted) / 2) * 2 / (tails + squares)

        # The scales are proposed as under a flat prior, with the centres integrated out.
        centres, totals = self._centres(weights * counted, values)
        spread = self._members @ (weights * counted * (values - centres[self._group]) ** 2)
        spread += self._centre_weights * centres**2
        proposed = np.log(spread / (2 * rng.standard_gamma(counts / 2))) / 2
        likely = old.log_pace + self._log_shares
        gain = ((old.log_scales - likely) ** 2 - (proposed - likely) ** 2) * self._scale_precisions
        accepted = -rng.standard_exponential(len(gain)) < gain / 2
        log_scales = np.where(accepted, proposed, old.log_scales)
        centres += rng.standard_normal(len(centres)) * np.exp(log_scales) / np.sqrt(totals)
        log_pace = rng.normal(*self._pace(log_scales))
        return Hierarchy(centres, log_scales, weights, log_pace, log_strengths)

    def _draw_strengths(
        self, old: Hierarchy, values: Floats, counted: Floats, rng: np.random.Generator
    ) -> Floats:
        """From a grid that spans four prior SDs either way."""
        weighted = counted * values * old.weights * np.exp(-2 * old.log_scales)[self._group]
        square, product, count = (
            np.bincount(self._column, terms, len(self._sources))[:, None]
            for terms in (weighted * values, weighted * old.centres[self._group], counted)
        )
        scores = np.arange(-40, 41) / 10
        grid = scores * STRENGTH_SPREAD
        inverse = np.exp(-grid)
        density = (product - square * inverse / 2) * inverse - count * grid - scores**2 / 2
        return grid[choose(density, rng)] * self._sources

    def _centres(self, weights: Floats, values: Floats) -> tuple[Floats, Floats]:
        totals = self._members @ weights + self._centre_weights
        return self._members @ (weights * values) / totals, totals

    def _pace(self, log_scales: Floats) -> tuple[float, float]:
        """The mean and SD of the log pace."""
        precision = self._scale_precisions.sum() + PACE_SPREAD**-2
        pull = self._scale_precisions @ (log_scales - self._log_shares)
        return float(pull + np.log(PACE) / PACE_SPREAD**2) / precision, precision**-0.5


def choose(log_weights: Floats, rng: np.random.Generator) -> np.ndarray:
    """One random column for each row."""
    return (log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=-1)
