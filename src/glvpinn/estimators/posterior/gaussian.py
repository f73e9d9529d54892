"""The normal approximation of the posterior, which scales the optimiser and the sampler."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from glvpinn.core.arrays import Flags, Floats


class Gaussian:
    """A normal with block-diagonal precision `information` + diag(`precision`).

    Parameters that are not `free` have no variance.
    """

    def __init__(self, information: Floats, precision: Floats, free: Flags) -> None:
        blocks, size, _ = information.shape
        self.shape = precision.shape
        self._free = free.reshape(blocks, size)
        matrix = information * (self._free[:, :, None] & self._free[:, None, :])
        diagonal = matrix.reshape(blocks, -1)[:, :: size + 1]
        diagonal *= 1 + 1e-12  # Rounding must not make a nearly singular matrix indefinite.
        diagonal += precision.reshape(blocks, size)
        self._root, self.whitener = np.empty((2, *matrix.shape))
        for block in range(blocks):
            root, failed = dpotrf(matrix[block].T, lower=False)
            if failed:
                raise np.linalg.LinAlgError("the curvature of the posterior is not finite")
            self._root[block] = root.T
            self.whitener[block] = dtrtri(root, lower=False)[0].T
        # The covariance is whitener' whitener.
        self.whitener *= self._free[:, None, :]

    def solve(self, vector: Floats) -> Floats:
        """The covariance times `vector`."""
        white = self.whitener @ vector.reshape(*self._free.shape, 1)
        return (white.transpose(0, 2, 1) @ self.whitener).reshape(vector.shape)

    @property
    def variances(self) -> Floats:
        return (self.whitener**2).sum(axis=1).reshape(self.shape)

    @property
    def log_determinant(self) -> float:
        """Of the precision, over the free parameters."""
        return 2 * float(np.log(np.diagonal(self._root, axis1=1, axis2=2)[self._free]).sum())

    def momentum(self, rng: np.random.Generator) -> Floats:
        """A flat draw whose covariance is this precision."""
        return (self._root @ rng.standard_normal((*self._free.shape, 1))).ravel()
