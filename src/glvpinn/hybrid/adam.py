"""Adam for many starts at once."""

from collections.abc import Callable

import numpy as np

from glvpinn.core.arrays import Floats

Evaluate = Callable[[Floats], tuple[Floats, Floats]]  # values and gradients, for any starts

MOMENTUM, MEMORY, EPSILON = 0.9, 0.999, 1e-8


def adam(evaluate: Evaluate, initial: Floats, steps: int, rate: float) -> Floats:
    """The best point that each start visits. One whose integration fails stops there."""
    best, lowest = initial.copy(), np.full(len(initial), np.inf)
    ids, point = np.arange(len(initial)), initial
    mean, square = np.zeros_like(initial), np.zeros_like(initial)
    for step in range(1, steps + 2 if steps else 0):
        value, gradient = evaluate(point)
        improved = value < lowest[ids]
        best[ids[improved]], lowest[ids[improved]] = point[improved], value[improved]
        mean = MOMENTUM * mean + (1 - MOMENTUM) * gradient
        square = MEMORY * square + (1 - MEMORY) * gradient**2
        spread = np.sqrt(square / (1 - MEMORY**step)) + EPSILON
        point = point - rate * mean / (1 - MOMENTUM**step) / spread
        if not (alive := np.isfinite(value)).all():
            if not alive.any():
                break
            ids, point, mean, square = ids[alive], point[alive], mean[alive], square[alive]
    return best
