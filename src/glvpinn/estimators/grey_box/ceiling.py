"""The penalty that keeps abundances bounded beyond the data."""

from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.estimators.posterior.course import Scaled
from glvpinn.estimators.posterior.extra import Extra, add_rates, linearise
from glvpinn.estimators.posterior.jit import compiled

HEADROOM, PROBES = 2.0, 24


class Ceiling(NamedTuple):
    """In communities like those observed, a taxon that is raised to its level must not grow."""

    states: Floats  # (probes, taxa)
    levels: Floats  # (taxa,)
    root_weight: float


def ceiling_over(x: Floats, scaled: Scaled, abundance: float | None, weight: float) -> Ceiling:
    """`x` holds scaled states along the paths, as (taxa, points)."""
    return Ceiling(
        x.T[np.linspace(0, x.shape[1] - 1, PROBES).astype(int)].copy(),
        (abundance or HEADROOM * scaled.study.largest_total) / scaled.abundance_units,
        float(np.sqrt(weight / PROBES)),
    )


@compiled
def excess_growth(
    ceiling: Ceiling, extra: Extra, theta: Floats, targets: np.ndarray
) -> tuple[Floats, Floats]:
    """The weighted growth of the `targets` as (taxa, probes), and its slopes by their own rows."""
    states, levels, root_weight = ceiling
    (n, width), probes = theta.shape, len(states)
    excess, slopes = np.zeros((n, probes)), np.zeros((n, probes, width))
    x, rates, by_state, by_theta = np.empty(n), np.empty(n), np.empty((n, n)), np.zeros((n, width))
    for i in targets:
        for probe in range(probes):
            rates[i] = theta[i, 0]
            for j in range(n):
                x[j] = levels[j] if j == i else states[probe, j]
                rates[i] += theta[i, 1 + j] * x[j]
            add_rates(extra, x, rates)
            if rates[i] > 0:
                linearise(extra, x, by_state, by_theta)
                excess[i, probe] = root_weight * rates[i]
                for c in range(width):
                    slope = 1.0 if c == 0 else x[c - 1] if c <= n else by_theta[i, c]
                    slopes[i, probe, c] = root_weight * slope
    return excess, slopes
