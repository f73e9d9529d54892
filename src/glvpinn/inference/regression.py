"""The coefficients of one block, with its states integrated out: a linear regression."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtrs

from glvpinn.core.arrays import Flags, Floats, Indices
from glvpinn.inference.blocks import Block
from glvpinn.inference.kernels.sampling import flip
from glvpinn.inference.normal import Integrated, add_prior, draw_within, peak_within


class Priors(NamedTuple):
    """Of one block's coefficients. Offsets and jumps have a mean of zero."""

    offsets: Floats  # precisions
    jumps: Floats
    mean: Floats  # of the rest
    precision: Floats
    lower: Floats
    upper: Floats


class Values(NamedTuple):
    offsets: Floats  # (subjects, offsets)
    jumps: Floats
    rest: Floats


class Regression:
    """`slopes` has a spare last column, and `starts` gives each subject's first row of it.

    `pulls` are further slopes of the log-likelihood.
    """

    def __init__(
        self,
        block: Block,
        slopes: Floats,
        errors: Floats,
        starts: Indices,
        now: Values,
        priors: Priors,
        pulls: Values,
    ) -> None:
        self.block, self.rest, self.priors = block, now.rest, priors
        local, shared = block.offsets, block.jumps
        common = np.concatenate([now.jumps, now.rest])
        own = slopes[:, :local]
        # The errors that there would be with every coefficient at zero.
        slopes[:, -1] = errors + slopes[:, local : local + len(common)] @ common
        slopes[:, -1] += np.vecdot(own, now.offsets.repeat(np.diff(starts), axis=0))
        rows = np.empty((len(starts) - 1, local, slopes.shape[1]))
        for subject in range(len(rows) if local else 0):
            part = slice(starts[subject], starts[subject + 1])
            np.matmul(own[part].T, slopes[part], out=rows[subject])
        add_prior(rows, priors.offsets)
        rows[..., -1] += pulls.offsets
        self._offsets = Integrated(rows)
        system = self._offsets.remaining((slopes[:, local:].T @ slopes[:, local:])[:-1])
        add_prior(system, priors.jumps)
        self._jumps = Integrated(system[:shared])
        self.likelihood = self._jumps.remaining(system[shared:, shared:])
        self.likelihood[: len(pulls.rest), -1] += pulls.rest

    @property
    def system(self) -> Floats:
        """The posterior of the rest, as [precision | precision × mean]."""
        system = self.likelihood.copy()
        add_prior(system, self.priors.precision, self.priors.mean)
        return system

    def restate(self, priors: Priors, rest: Floats) -> None:
        """Go on from these values of the rest, under a new prior for them."""
        self.priors, self.rest = priors, rest

    def choose_zeros(
        self, zeros: Flags, sparse: Flags, counts: Floats, rng: np.random.Generator
    ) -> Flags:
        """Given the coefficients that have bounds. `counts` of links and zeros are kept current."""
        free, priors, system = self.block.unbounded, self.priors, self.system
        pull = system[:free, -1] - system[:free, free:-1] @ self.rest[free:]
        system, included = np.column_stack([system[:free, :free], pull]), ~zeros
        order = rng.permutation(np.flatnonzero(sparse))
        costs = (priors.precision * priors.mean**2 - np.log(priors.precision)) / 2
        thresholds = rng.logistic(size=len(order))
        flip(system, included, order, priors.precision, costs, counts, thresholds)
        return ~included

    def solve(
        self, zeros: Flags, rng: np.random.Generator | None, moments: bool
    ) -> tuple[list[Values], float]:
        """A draw or the peak, then any means and variances, and the posterior's log volume."""
        active, priors, free = np.flatnonzero(~zeros), self.priors, self.block.unbounded
        normal = Integrated(self.system.take(active, axis=0).take(np.append(active, -1), axis=1))

        def white(*shape: int) -> Floats:
            return np.zeros(shape) if rng is None else rng.standard_normal(shape)

        mean, scores = normal.given(np.empty(0)), white(len(active))
        if (count := len(zeros) - free) > 0:
            last = slice(len(active) - count, None)
            root, limits = normal.whitener[last, last], (priors.lower[free:], priors.upper[free:])
            bounded = (
                peak_within(mean[last], root, *limits)
                if rng is None
                else draw_within(mean[last], root, self.rest[free:], *limits, rng)
            )
            scores[last] = dtrtrs(root.T, bounded - mean[last])[0]
        rest, means, variances = np.zeros((3, len(zeros)))
        rest[active] = mean + scores @ normal.whitener
        rest = rest.clip(priors.lower, priors.upper)
        jumps = self._jumps.given(rest, white(self.block.jumps))
        common = np.concatenate([jumps, rest])
        offsets = self._offsets.given(common, white(*self._offsets.reduced.shape[:-1]))
        if not moments:
            return [Values(offsets, jumps, rest)], 0.0

        means[active], variances[active] = rest[active] if rng is None else mean, normal.variances
        through = normal.whitener @ (self._jumps.reduced[:, active].T @ self._jumps.whitener)
        of_jumps = self._jumps.variances + (through**2).sum(axis=0)
        return [
            Values(offsets, jumps, rest),
            Values(self._offsets.given(common), self._jumps.given(means), means),
            Values(self._offsets.variances, of_jumps, variances),
        ], self._offsets.log_volume + self._jumps.log_volume + normal.log_volume
