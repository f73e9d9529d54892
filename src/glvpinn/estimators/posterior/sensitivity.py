"""How the filter's predictions move with the parameters."""

from math import sqrt

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.estimators.posterior.course import Course
from glvpinn.estimators.posterior.extra import Extra, linearise
from glvpinn.estimators.posterior.jit import compiled
from glvpinn.estimators.posterior.kalman import SLOPE, VARIANCE, WEIGHT, Tape


@compiled
def fill_jacobian(
    course: Course,
    tape: Tape,
    theta: Floats,
    shared_noise: float,
    low: int,
    jacobian: Floats,
    extra: Extra | None,
) -> None:
    """Whitened slopes of the predictions for a block of taxa, against their own parameters.

    `jacobian` is (nodes, taxa of the block, their parameters), and the block starts at taxon
    `low`. It only scales steps and ranks models, so the gains count as fixed and the
    order is second.
    """
    _, span, first, drive, _, _, _, entry = course
    steps, length, stages, _, _, nodes, pooled = tape
    n, columns = theta.shape
    _, size, width = jacobian.shape
    slopes, common = np.empty((2, size, width)), np.empty(width)  # now, and halfway
    x, by_state, by_theta = np.empty(n), np.zeros((n, n)), np.zeros(theta.shape)
    for k in range(len(span)):
        for step in range(steps[k], steps[k + 1]):
            for j in range(n):
                ends = stages[step, 0, j] + stages[step, 3, j]
                x[j] = ends / 6 + (stages[step, 1, j] + stages[step, 2, j]) / 3
            if extra is not None:
                linearise(extra, x, by_state, by_theta)
            # The midpoint rule is stable on shorter steps than the filter's rule is.
            fastest = 0.0
            for i in range(low, low + size):
                feedback = 0.0
                for j in range(low, low + size):
                    feedback += abs((theta[i, 1 + j] + by_state[i, j]) * x[j])
                fastest = max(fastest, feedback if x[i] > 0 else 0.0)
            pieces = 1 + int(length[step] * fastest / 2)
            for stage in range(2 * pieces):
                half = stage % 2
                h = length[step] / pieces * (half + 1) / 2
                for i in range(size):
                    if x[low + i] == 0:
                        continue
                    for p in range(width):
                        common[p] = 0.0
                    for c in range(columns):
                        common[i * columns + c] = (
                            x[c - 1] if 1 <= c <= n else drive[k, c] + by_theta[low + i, c]
                        )
                    for j in range(size):
                        effect = theta[low + i, 1 + low + j] + by_state[low + i, low + j]
                        effect *= x[low + j]
                        if effect != 0:
                            for p in range(width):
                                common[p] += effect * slopes[half, j, p]
                    for p in range(width):
                        slopes[1 - half, i, p] = slopes[0, i, p] + h * common[p]

        for p in range(width):
            common[p] = 0.0
        for i in range(size):
            if first[k] or entry[k, low + i] > 0:
                for p in range(width):
                    slopes[0, i, p] = 0.0
            slope = nodes[k, SLOPE, low + i]
            precision = slope * slope * nodes[k, WEIGHT, low + i]
            for p in range(width):
                common[p] += precision * slopes[0, i, p]
        inflation = 1 + shared_noise * pooled[k, 0]
        absorbed = shared_noise / inflation
        whitened = shared_noise / (inflation + sqrt(inflation))
        for i in range(size):
            root = nodes[k, SLOPE, low + i] * sqrt(nodes[k, WEIGHT, low + i])
            share = root * root * nodes[k, VARIANCE, low + i]
            for p in range(width):
                jacobian[k, i, p] = root * (slopes[0, i, p] - whitened * common[p])
                slopes[0, i, p] -= share * (slopes[0, i, p] - absorbed * common[p])
