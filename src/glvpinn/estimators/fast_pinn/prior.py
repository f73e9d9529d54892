"""The prior of `posterior`, without its bounds, on the flattened [μ | M | ε] of `fast_pinn`."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from glvpinn.core.arrays import Floats
from glvpinn.core.seeds import stream
from glvpinn.core.settings import Ranges
from glvpinn.core.study import Study
from glvpinn.estimators.units import Units
from glvpinn.inference.knowledge import STATED, gather
from glvpinn.inference.prior import Hierarchy, Prior
from glvpinn.inference.scaling import rescale

LEARNING_SWEEPS, DRAWING_SWEEPS = 100, 1000  # up to 150 parameters; fewer beyond
PINNED = 1e12  # the precision of a parameter whose range has no width


class NormalPrior:
    """Normal, given a hierarchy. `learn` replaces fields, so a shallow copy is a snapshot."""

    def __init__(self, study: Study, units: Units, ranges: Ranges | None, seed: int) -> None:
        self._rng = stream(seed, "draws")
        scaled = rescale(study, study.typical_abundances)
        self._prior = Prior(gather(scaled, ranges))
        # What turns a row of parameters in `units` into one in the prior's own units.
        self._factors = scaled.factors / (units.time * np.r_[1, units.abundances, units.doses])
        self.shape = scaled.shape
        self._hierarchy = self._prior.first_guess()
        self.mean, precision = self._normal(self._hierarchy)
        self.precision = np.diag(precision)

    def learn(self, information: Floats, peak: Floats) -> None:
        """Match the moments of the prior, averaged over the hierarchies that the data allow.

        The single most probable hierarchy would not do: its scales collapse toward zero.
        """
        if (self._prior.knowledge.group == STATED).all():
            return
        hierarchies, _ = self._sweep(information, peak, LEARNING_SWEEPS, 1)
        means, precisions = map(np.array, zip(*map(self._normal, hierarchies), strict=True))
        self.mean = means.mean(axis=0)
        self.precision = np.diag(1 / (np.median(1 / precisions, axis=0) + means.var(axis=0)))
        self._hierarchy = hierarchies[-1]

    def draws(self, information: Floats, peak: Floats, count: int) -> Floats:
        """Laplace approximations, mixed over the hierarchy: plugging one in would undercover."""
        return self._sweep(information, peak, DRAWING_SWEEPS, count)[1]

    def _sweep(
        self, information: Floats, peak: Floats, sweeps: int, count: int
    ) -> tuple[list[Hierarchy], Floats]:
        """Gibbs sampling under the likelihood as linearised at `peak`."""
        pull = information @ peak + self.precision @ (peak - self.mean)
        sweeps = max(int(sweeps * min((150 / len(peak)) ** 3, 1)), sweeps // 20)
        hierarchies, draws = [self._hierarchy], []
        for _ in range(sweeps + sweeps // 5):
            mean, precision = self._normal(hierarchies[-1])
            root = cholesky(information + np.diag(precision), lower=True)
            centre = cho_solve((root, True), pull + precision * mean)
            white = self._rng.standard_normal((len(peak), -(-count // sweeps)))
            draws.append(centre + solve_triangular(root, white, lower=True, trans="T").T)
            theta = draws[-1][0].reshape(self.shape) * self._factors
            hierarchies.append(self._prior.draw(hierarchies[-1], theta, self._rng))
        return hierarchies[-sweeps:], np.concatenate(draws)[-count:]

    def _normal(self, hierarchy: Hierarchy) -> tuple[Floats, Floats]:
        mean, precision = self._prior.normal(hierarchy)
        precision = np.where(self._prior.knowledge.free, precision * self._factors**2, PINNED)
        return (mean / self._factors).ravel(), precision.ravel()
