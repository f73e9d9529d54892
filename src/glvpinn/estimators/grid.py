"""Grids in time, and splines on them."""

from itertools import pairwise
from typing import Any

import numpy as np

from glvpinn.core.arrays import Floats


def refined(times: Floats, intervals: int = 100) -> Floats:
    """The distinct `times`, with gaps filled until none exceeds 1 / `intervals` of the whole."""
    times = np.unique(times)
    pieces = [
        np.linspace(start, end, int(intervals * (end - start) / np.ptp(times) - 1e-6) + 2)[:-1]
        for start, end in pairwise(times)
    ]
    return np.concatenate([*pieces, times[-1:]])


def breaks_for(times: Floats, kinks: Floats, most: int) -> Floats:
    """The `kinks`, and at most `most` of the sampling `times`, closer where they are dense."""
    picked = np.unique(np.quantile(np.unique(times), np.linspace(0, 1, most), method="nearest"))
    # A piece far shorter than its neighbours would only spoil the conditioning.
    gap = np.abs(picked[:, None] - kinks).min(axis=1, initial=np.inf)
    return np.union1d([*picked[gap > 1e-3 * np.ptp(times)], times.min(), times.max()], kinks)


def kinked_basis(breaks: Floats, kinks: Floats, degree: int) -> Any:
    """B-splines whose slope may jump at the `kinks`. `basis(t, order)` is (times, functions)."""
    from scipy.interpolate import BSpline

    repeats = np.where(np.isin(breaks, kinks), degree, 1)
    repeats[[0, -1]] = degree + 1
    knots = np.repeat(breaks, repeats)
    return BSpline(knots, np.eye(len(knots) - degree - 1), degree)
