"""Normal distributions, given as a system [precision | precision × mean]."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.optimize import lsq_linear

from glvpinn.core.arrays import Floats
from glvpinn.inference.kernels.sampling import bounce

JITTER = 1e-12  # Rounding must not make a nearly singular matrix indefinite.


def whitener(precision: Floats) -> Floats:
    """The lower triangular W for which W'W is the covariance. Leading axes hold several."""
    if not precision.size:
        return precision
    if precision.ndim > 2:
        return np.linalg.inv(np.linalg.cholesky(precision))
    root, failed = dpotrf(precision.T, lower=False)
    if failed or not np.isfinite(root[-1, -1]):
        raise np.linalg.LinAlgError("the curvature of the posterior is not finite")
    return dtrtri(root, lower=False, overwrite_c=True)[0].T


def add_prior(system: Floats, precision: Floats, mean: Floats | float = 0.0) -> None:
    """To the first coefficients, as many as `precision` has."""
    first = np.arange(precision.shape[-1])
    system[..., first, first] = system[..., first, first] * (1 + JITTER) + precision
    system[..., first, -1] += precision * mean


class Integrated:
    """Some coefficients given the rest. Leading axes hold sets that share only the rest."""

    def __init__(self, rows: Floats) -> None:
        """`rows` are their own of a system in which they come first."""
        count = rows.shape[-2]
        self.whitener = whitener(rows[..., :count])
        self.reduced = self.whitener @ rows[..., count:]

    def remaining(self, system: Floats) -> Floats:
        """The system of the rest, from its own rows and columns."""
        flat = self.reduced.reshape(-1, self.reduced.shape[-1])
        return system - (flat.T @ flat)[:-1]

    def given(self, rest: Floats, white: Floats | float = 0.0) -> Floats:
        """Their mean or, with standard normal numbers, a draw."""
        return np.vecmat(self.reduced @ np.append(-rest, 1) + white, self.whitener)

    @property
    def variances(self) -> Floats:
        return (self.whitener**2).sum(axis=-2)

    @property
    def log_volume(self) -> float:
        """Half the log determinant of their covariance."""
        return float(np.log(np.diagonal(self.whitener, axis1=-2, axis2=-1)).sum())


def draw_within(
    mean: Floats, root: Floats, now: Floats, lower: Floats, upper: Floats, rng: np.random.Generator
) -> Floats:
    """One move from `now` that leaves the truncated normal as it is. `root` is its whitener."""
    offset, velocity = now - mean, rng.standard_normal(len(now)) @ root
    bounce(offset, velocity, root.T @ root, lower - mean, upper - mean)
    return mean + offset


def peak_within(mean: Floats, root: Floats, lower: Floats, upper: Floats) -> Floats:
    """The most likely point within the bounds. `root` is the normal's whitener."""
    if ((lower <= mean) & (mean <= upper)).all():
        return mean
    design = np.linalg.inv(root).T
    return np.asarray(lsq_linear(design, design @ mean, (lower, upper), method="bvls").x)
