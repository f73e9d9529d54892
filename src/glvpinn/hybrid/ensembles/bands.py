"""95% prediction regions from an ensemble's members, and how good they are. It needs no JAX."""

from typing import Literal, NamedTuple

import numpy as np
from scipy import stats

from glvpinn.core.arrays import Flags, Floats

Shape = Literal["hotelling", "chi2"]
LEVEL = 0.95
LEAST_VARIANCE = 1e-12  # as a share of the largest, with each slope in its own units


class Band(NamedTuple):
    mean: Floats
    lower: Floats
    upper: Floats

    def holds(self, truth: Floats, slack: float = 0.0) -> Flags:
        return (self.lower - slack <= truth) & (truth <= self.upper + slack)

    def score(self, truth: Floats) -> Floats:
        """Gneiting and Raftery's interval score: the width, plus 40 times any miss."""
        miss = np.maximum(self.lower - truth, truth - self.upper).clip(0)
        return self.upper - self.lower + 2 / (1 - LEVEL) * miss


def trajectory_band(curves: Floats, noise_variance: float | None = None) -> Band:
    """Student's prediction interval from (members, ...). A member counts until it blows up.

    With `noise_variance`, the band is for a reading. It is NaN where too few members are left.
    """
    left = np.ma.masked_invalid(curves)
    variance = left.var(0, ddof=1) if noise_variance is None else left.var(0) + noise_variance
    counts = np.arange(len(curves) + 1)
    multipliers = stats.t.ppf((1 + LEVEL) / 2, counts - 1) * np.sqrt(1 + 1 / counts.clip(1))
    multiplier = multipliers[left.count(0)]
    mean, half = left.mean(0).filled(np.nan), multiplier * np.sqrt(variance.filled(np.nan))
    return Band(mean, mean - half, mean + half)


def squared_radius(members: int, dimensions: int, shape: Shape = "hotelling") -> float:
    if shape == "chi2":
        return float(stats.chi2.ppf(LEVEL, dimensions))
    freedom = members - dimensions
    return float(dimensions * (members - 1) / freedom * stats.f.ppf(LEVEL, dimensions, freedom))


class Ellipsoids:
    """The region for the vector field at each point, from (members, points, states).

    It spans only the directions in which members differ, and ignores the others.
    """

    def __init__(self, fields: Floats) -> None:
        self.members, self.mean = len(fields), fields.mean(axis=0)
        offsets = fields - fields[0]  # exactly zero where the equations are known
        deviations = (offsets - offsets.mean(axis=0)).transpose(1, 0, 2)
        self.covariance = deviations.mT @ deviations / (self.members - 1)
        sds = np.sqrt(np.diagonal(self.covariance, axis1=1, axis2=2))
        self._units = np.where(sds > 0, sds, 1)
        correlation = self.covariance / self._units[:, None] / self._units[..., None]
        self._variances, self._axes = np.linalg.eigh(correlation)
        self._spanned = self._variances > LEAST_VARIANCE * self._variances[:, -1:]
        self._spanned[:, : max(fields.shape[2] - self.members + 1, 0)] = False

    def holds(self, truth: Floats, shape: Shape = "hotelling") -> Flags:
        along = np.vecmat((truth - self.mean) / self._units, self._axes)
        distances = np.sum(along**2 / np.where(self._spanned, self._variances, np.inf), axis=1)
        return self._spanned.any(axis=1) & (distances <= self._squared_radii(shape))

    def band(self, shape: Shape = "hotelling") -> Band:
        """The box around each ellipsoid."""
        variances = np.diagonal(self.covariance, axis1=1, axis2=2)
        half = np.sqrt(self._squared_radii(shape)[:, None] * variances)
        return Band(self.mean, self.mean - half, self.mean + half)

    def _squared_radii(self, shape: Shape) -> Floats:
        counts = self._spanned.sum(axis=1)
        radii = [squared_radius(self.members, d, shape) for d in range(1, counts.max() + 1)]
        return np.array([0, *radii])[counts]
