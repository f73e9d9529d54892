"""A Kalman filter that takes readings one at a time. Each pass stands beside its adjoint.

The adjoints are the smoother of Koopman and Durbin (2000). These are plain loops because Numba
compiles them several times faster than array expressions.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats, Indices
from glvpinn.inference.kernels.jit import compiled
from glvpinn.inference.kernels.small import product


class Linear(NamedTuple):
    """state[k] = advance[k] state[k − 1] + response[k] (forcing[k] + disturbance[k]).

    The residuals of node k are rows[k] state[k], plus errors. All subjects lie end to end.
    """

    advance: Floats  # (nodes, states, states)
    response: Floats  # (nodes, states, states)
    variance: Floats  # (nodes, states): of the disturbances
    rows: Floats  # (nodes, readings, states)
    precision: Floats  # (nodes, readings): of the errors; 0 is a gap


class Gains(NamedTuple):
    """The part of the filter that does not depend on the readings' values."""

    predicted: Floats  # (nodes, states, states): covariance before the node's readings
    lagged: Floats  # the same against the previous node's state
    gain: Floats  # (nodes, readings, states)
    weight: Floats  # (nodes, readings): the precision of each prediction


@compiled
def filter_covariances(model: Linear) -> Gains:
    advance, response, variance, rows, precision = model
    nodes, readings, size = rows.shape
    predicted, lagged = np.empty(advance.shape), np.empty(advance.shape)
    gain, weight = np.zeros(rows.shape), np.zeros(precision.shape)
    cov, turned, added = np.zeros((size, size)), np.empty((size, size)), np.empty((size, size))
    reach = np.empty(size)
    for k in range(nodes):
        product(advance[k], cov, lagged[k])
        for i in range(size):
            for j in range(size):
                turned[i, j] = lagged[k, j, i]
        product(advance[k], turned, cov)
        for i in range(size):
            for j in range(size):
                turned[i, j] = variance[k, i] * response[k, j, i]
        product(response[k], turned, added)
        for i in range(size):
            for j in range(i + 1):
                cov[i, j] = cov[j, i] = (cov[i, j] + cov[j, i]) / 2 + added[i, j]
                predicted[k, i, j] = predicted[k, j, i] = cov[i, j]
        for r in range(readings):
            if precision[k, r] > 0:
                for j in range(size):
                    reach[j] = 0.0
                for i in range(size):
                    if rows[k, r, i] != 0:
                        for j in range(size):
                            reach[j] += rows[k, r, i] * cov[i, j]
                spread = 0.0
                for i in range(size):
                    spread += rows[k, r, i] * reach[i]
                weight[k, r] = precision[k, r] / (1 + precision[k, r] * max(spread, 0.0))
                for i in range(size):
                    gain[k, r, i] = share = reach[i] * weight[k, r]
                    for j in range(size):
                        cov[i, j] -= share * reach[j]
    return Gains(predicted, lagged, gain, weight)


@compiled
def covariances_adjoint(
    model: Linear, gains: Gains, starts: Floats, ends: Floats
) -> tuple[Floats, Floats, Floats]:
    """Slopes of the log determinant of the residuals' covariance.

    They are by the variance of each error and of each disturbance, and, halved, by a matrix that
    adds to forcing[k] its product with starts[k] state[k − 1] + ends[k] state[k].
    """
    advance, response, _, rows, precision = model
    predicted, lagged, gain, weight = gains
    nodes, readings, size = rows.shape
    by_error, by_disturbance = np.zeros(precision.shape), np.zeros((nodes, size))
    by_feedback, back = np.empty(advance.shape), np.zeros((size, size))
    turned, through, part = np.empty((size, size)), np.empty((size, size)), np.empty((size, size))
    reach = np.empty(size)
    for k in range(nodes - 1, -1, -1):
        for r in range(readings - 1, -1, -1):
            if precision[k, r] > 0:
                total = weight[k, r]
                for i in range(size):
                    inner = 0.0
                    for j in range(size):
                        inner += back[i, j] * gain[k, r, j]
                    reach[i] = inner
                    total += inner * gain[k, r, i]
                by_error[k, r] = total
                for j in range(size):
                    reach[j] -= total / 2 * rows[k, r, j]
                for i in range(size):
                    if rows[k, r, i] != 0:
                        for j in range(size):
                            back[i, j] -= rows[k, r, i] * reach[j]
                            back[j, i] -= rows[k, r, i] * reach[j]
        for i in range(size):
            for j in range(size):
                turned[i, j] = response[k, j, i]
        product(turned, back, through)
        for i in range(size):
            for j in range(size):
                by_disturbance[k, i] += through[i, j] * turned[i, j]
                turned[i, j] = lagged[k, i, j] * starts[k, j] + predicted[k, i, j] * ends[k, j]
        product(through, turned, by_feedback[k])
        for i in range(size):
            for j in range(size):
                turned[i, j] = advance[k, j, i]
        product(back, advance[k], part)
        product(turned, part, back)
        for i in range(size):
            for j in range(i):
                back[i, j] = back[j, i]
    return by_error, by_disturbance, by_feedback


@compiled
def filter_means(
    model: Linear, gains: Gains, forcing: Floats, residuals: Floats
) -> tuple[Floats, Floats]:
    """The predicted states, and the error of each reading's prediction."""
    advance, response, _, rows, precision = model
    gain, (nodes, readings, size) = gains.gain, rows.shape
    means, errors, mean = np.empty((nodes, size)), np.zeros(precision.shape), np.zeros(size)
    for k in range(nodes):
        for i in range(size):
            total = 0.0
            for j in range(size):
                total += advance[k, i, j] * mean[j] + response[k, i, j] * forcing[k, j]
            means[k, i] = total
        for i in range(size):
            mean[i] = means[k, i]
        for r in range(readings):
            if precision[k, r] > 0:
                error = residuals[k, r]
                for i in range(size):
                    error -= rows[k, r, i] * mean[i]
                errors[k, r] = error
                for i in range(size):
                    mean[i] += gain[k, r, i] * error
    return means, errors


@compiled
def means_adjoint(
    model: Linear, gains: Gains, means: Floats, errors: Floats
) -> tuple[Floats, Floats, Floats]:
    """The smoothed states, and the log-likelihood's slopes by the forcing and by the fitted values.

    Times their variances, those slopes are the smoothed disturbances and errors.
    """
    advance, response, _, rows, precision = model
    predicted, _, gain, weight = gains
    nodes, readings, size = rows.shape
    states, by_forcing, by_fit = means.copy(), np.zeros(means.shape), np.zeros(precision.shape)
    back, earlier = np.zeros(size), np.empty(size)
    for k in range(nodes - 1, -1, -1):
        for r in range(readings - 1, -1, -1):
            if precision[k, r] > 0:
                pull = weight[k, r] * errors[k, r]
                for i in range(size):
                    pull -= gain[k, r, i] * back[i]
                by_fit[k, r] = pull
                for i in range(size):
                    back[i] += rows[k, r, i] * pull
        for j in range(size):
            earlier[j] = 0.0
        for i in range(size):
            for j in range(size):
                states[k, j] += predicted[k, i, j] * back[i]
                by_forcing[k, j] += response[k, i, j] * back[i]
                earlier[j] += advance[k, i, j] * back[i]
        for j in range(size):
            back[j] = earlier[j]
    return states, by_forcing, by_fit


@compiled
def filter_slopes(
    model: Linear, gains: Gains, features: Floats, targets: Indices, out: Floats
) -> None:
    """Whitened slopes of the predictions, with one row for each reading that is no gap.

    Coefficient c adds features[k, c] to the forcing of the state targets[c].
    """
    advance, response, _, rows, precision = model
    gain, weight, (nodes, readings, size) = gains.gain, gains.weight, rows.shape
    slopes, older = np.zeros((size, len(targets))), np.zeros((size, len(targets)))
    kept, onward = np.zeros((size, size)), np.empty((size, size))
    whitened, filled = np.empty((readings, size)), 0
    for k in range(nodes):
        slopes, older = older, slopes
        product(advance[k], kept, onward)
        product(onward, older, slopes)
        for i in range(size):
            for c in range(len(targets)):
                slopes[i, c] += response[k, i, np.uint64(targets[c])] * features[k, c]
            for j in range(size):
                kept[i, j] = i == j
        count = 0
        for r in range(readings):
            if precision[k, r] > 0:
                for j in range(size):
                    whitened[count, j] = 0.0
                for i in range(size):
                    if rows[k, r, i] != 0:
                        for j in range(size):
                            whitened[count, j] += rows[k, r, i] * kept[i, j]
                for i in range(size):
                    for j in range(size):
                        kept[i, j] -= gain[k, r, i] * whitened[count, j]
                for j in range(size):
                    whitened[count, j] *= sqrt(weight[k, r])
                count += 1
        if count:
            product(whitened[:count], slopes, out[filled : filled + count])
            filled += count
