"""Times at which to evaluate a fitted trajectory."""

from itertools import pairwise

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
