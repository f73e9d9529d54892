"""Normal priors on the flattened [μ | M | ε]: from stated ranges, or with learnt scales."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from glvpinn.core.arrays import Floats
from glvpinn.core.parameters import Parameters

# For growth, self-limitation, cross-interactions and susceptibilities:
LIKELY_SHARES = np.array([0.3, 0.3, 0.1, 0.3])  # the likely scale, as a share of the pace
CENTRE_SPREADS = np.array([5.0, 5.0, 1.0, 0.5])  # the SD of the block's centre, in scales
LIKELY_COUNT = 2  # that guess weighs as much as this many parameters
BURN_IN = 20


class StatedPrior:
    def __init__(self, lower: Floats, upper: Floats) -> None:
        self.mean = (lower + upper).ravel() / 2
        # A range of no width pins its parameter.
        self.precision = np.diag(12 / np.maximum(upper - lower, 1e-6).ravel() ** 2)

    def learn(self, theta: Floats, covariance: Floats) -> None:
        """There is nothing to learn."""

    def draws(
        self, information: Floats, peak: Floats, count: int, rng: np.random.Generator
    ) -> Floats:
        """From the Laplace approximation at `peak`."""
        return _normal(cholesky(information + self.precision, lower=True), peak, count, rng)


class LearntPrior:
    """Each block scatters around an unknown centre, which is integrated out, by a learnt scale."""

    def __init__(self, taxa: int, perturbations: int) -> None:
        blocks = Parameters(np.zeros(taxa), 2 - np.eye(taxa), np.full((taxa, perturbations), 3))
        self.block = blocks.as_matrix().ravel().astype(int)
        self.counts = np.bincount(self.block, minlength=4)
        sharing = (CENTRE_SPREADS**2 / (1 + self.counts * CENTRE_SPREADS**2))[self.block]
        self.shape = np.eye(len(self.block)) - (self.block[:, None] == self.block) * sharing
        self.mean = np.zeros(len(self.block))
        self.pace = 10.0  # in e-folds over the study
        self.precision = self._precision((LIKELY_SHARES * self.pace) ** 2)

    def learn(self, theta: Floats, covariance: Floats) -> None:
        """One step of expectation–maximisation."""
        self.pace = max(float(np.sqrt(np.mean(theta[self.block < 2] ** 2))), 1.0)
        spread = self._spread(theta * (self.shape @ theta) + (self.shape * covariance).sum(axis=1))
        self.precision = self._precision(spread / (self.counts + LIKELY_COUNT))

    def draws(
        self, information: Floats, peak: Floats, count: int, rng: np.random.Generator
    ) -> Floats:
        """Laplace approximations, mixed over the scales: plugging those in would undercover."""
        pull = (information + self.precision) @ peak
        sweeps = int(np.clip(2e9 / len(peak) ** 3, 10, 200))
        theta, draws = peak, []
        for _ in range(BURN_IN + sweeps):
            spread = self._spread(theta * (self.shape @ theta))
            precision = self._precision(spread / rng.chisquare(self.counts + LIKELY_COUNT))
            root = cholesky(information + precision, lower=True)
            draws.append(_normal(root, cho_solve((root, True), pull), -(-count // sweeps), rng))
            theta = draws[-1][0]
        return np.concatenate(draws[BURN_IN:])[:count]

    def _spread(self, squares: Floats) -> Floats:
        likely = LIKELY_COUNT * (LIKELY_SHARES * self.pace) ** 2
        return np.bincount(self.block, squares, minlength=4) + likely

    def _precision(self, variances: Floats) -> Floats:
        return self.shape / variances[self.block]


def _normal(root: Floats, mean: Floats, count: int, rng: np.random.Generator) -> Floats:
    white = rng.standard_normal((len(mean), count))
    return mean + solve_triangular(root, white, lower=True, trans="T").T
