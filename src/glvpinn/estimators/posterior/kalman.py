"""The likelihood: an extended Kalman filter that keeps one variance a taxon, and its adjoint.

Means follow the full gLV equation by Runge–Kutta steps. The variance of each log-abundance grows
with process noise and relaxes with self-limitation. Leaving out the covariances between taxa
makes a step cost taxa² rather than taxa³, and loses little where either kind of noise is small.

These are plain loops because Numba compiles them several times faster than array expressions.
"""

from math import copysign, expm1, inf, log, sqrt
from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.estimators.posterior.course import Course
from glvpinn.estimators.posterior.extra import Extra, add_rates, linearise
from glvpinn.estimators.posterior.jit import compiled

ENTRY_VARIANCE = 1.5  # of a log-abundance about its first guess
SMALLEST, LARGEST = 1e-100, 1e6  # abundances, in each taxon's typical size
STABLE_REACH = 1.5  # the longest step, in relaxation times
STAGE_OFFSETS = (0.0, 0.5, 0.5, 1.0, 0.0)
STAGE_WEIGHTS = (1 / 6, 1 / 3, 1 / 3, 1 / 6)


class Tape(NamedTuple):
    """What the filter records for the passes that follow it."""

    steps: np.ndarray  # (nodes + 1,): node k is reached by steps[k] to steps[k + 1]
    length: Floats  # (steps,)
    stages: Floats  # (steps, 4, taxa): abundances
    rates: Floats  # (steps, 4, taxa): per capita
    grown: Floats  # (steps, taxa): variances after the step
    nodes: Floats  # (nodes, 7, taxa): see below
    pooled: Floats  # (nodes, 2): the precision and the weighted sum of errors over taxa


# The fields of `Tape.nodes`. The slope is that of the reading against the log-abundance.
PREDICTED, VARIANCE, ERROR, SLOPE, WEIGHT, UPDATED, UPDATED_VARIANCE = range(7)


@compiled
def run_filter(
    course: Course,
    tape: Tape,
    matrix: Floats,
    intercepts: Floats,
    noise: Floats,
    reach: float,
    extra: Extra | None,
) -> float:
    """The negative log-likelihood, or infinity if the community blows up.

    `noise` holds the variances of measurement and process by taxon, and then the shared one.
    A step is `reach` times the fastest time scale at most.
    """
    additive, span, first, _, seen, reading, floor, entry = course
    steps, length, stages, rates, grown, nodes, pooled = tape
    n = len(matrix)
    x, variance, change, influence = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    for j in range(n):
        influence[j] = 0.0
        for i in range(n):
            influence[j] += matrix[i, j] * matrix[i, j]
        influence[j] = sqrt(influence[j])
    total, step = 0.0, 0
    for k in range(len(span)):
        if first[k]:
            for i in range(n):
                x[i] = variance[i] = 0.0
        left = span[k]
        while left > 0:
            if step == len(length):
                return inf
            h = 0.0
            for i in range(n):
                stages[step, 0, i] = x[i]
            for s in range(4):
                for i in range(n):
                    rate = intercepts[k, i]
                    for j in range(n if stages[step, 0, i] > 0 else 0):
                        rate += matrix[i, j] * stages[step, s, j]
                    rates[step, s, i] = rate
                if extra is not None:
                    add_rates(extra, stages[step, s], rates[step, s])
                if s == 0:
                    speed = 1e-9
                    for i in range(n):
                        if x[i] > 0:
                            rate = rates[step, 0, i]
                            feedback = max(abs(rate - intercepts[k, i]), influence[i] * x[i])
                            rate = max(rate, -1.5 * rate)
                            bend = rate * max(rate, feedback) / (reach * reach)
                            speed = max(speed, max(bend, feedback * feedback / STABLE_REACH**2))
                    # Equal steps would make the result jump wherever their number changes.
                    h = min(left, 1 / sqrt(speed))
                for i in range(n):
                    change[i] = h * stages[step, s, i] * rates[step, s, i]
                    x[i] += STAGE_WEIGHTS[s] * change[i]
                if s < 3:
                    for i in range(n):
                        stages[step, s + 1, i] = (
                            stages[step, 0, i] + STAGE_OFFSETS[s + 1] * change[i]
                        )
            for i in range(n):
                if not 0 <= x[i] < LARGEST:
                    return inf
                if 0 < x[i] < SMALLEST:
                    x[i] = SMALLEST
                decay = max(-2 * h * matrix[i, i] * stages[step, 1, i], 0.0)
                gained = 1 + decay * (1 / 2 + decay / 6)  # (exp(decay) - 1) / decay
                variance[i] = (variance[i] + noise[n + i] * h * gained) / (1 + decay * gained)
                grown[step, i] = variance[i]
            length[step] = h
            left -= h
            step += 1
        steps[k + 1] = step

        precision, pull, weights = 0.0, 0.0, 1.0
        for i in range(n):
            if entry[k, i] > 0:
                x[i], variance[i] = entry[k, i], ENTRY_VARIANCE
            error = slope = weight = 0.0
            if seen[k, i]:
                level = x[i] + floor[k, i]
                error = reading[k, i] - (level if additive else log(level))
                slope = x[i] if additive else x[i] / level
                weight = 1 / (slope * slope * variance[i] + noise[i])
                precision += slope * slope * weight
                pull += slope * weight * error
                total += weight * error * error / 2
                weights *= weight
                if not 1e-100 < weights < 1e100:
                    total -= log(weights) / 2
                    weights = 1.0
            nodes[k, PREDICTED, i], nodes[k, VARIANCE, i] = x[i], variance[i]
            nodes[k, ERROR, i], nodes[k, SLOPE, i], nodes[k, WEIGHT, i] = error, slope, weight
        inflation = 1 + noise[2 * n] * precision
        shared = noise[2 * n] / inflation
        total += (log(inflation / weights) - shared * pull * pull) / 2
        pooled[k, 0], pooled[k, 1] = precision, pull
        for i in range(n):
            if seen[k, i]:
                slope, weight = nodes[k, SLOPE, i], nodes[k, WEIGHT, i]
                gain = variance[i] * slope * weight
                shift = gain * (nodes[k, ERROR, i] - slope * shared * pull)
                # Moving along the reading's own scale never overshoots one far above x.
                factor = 1 + (abs(shift) if additive else expm1(slope * abs(shift)) / slope)
                x[i] *= factor if shift > 0 else 1 / factor
                variance[i] = variance[i] * noise[i] * weight + gain * gain * slope * slope * shared
            nodes[k, UPDATED, i], nodes[k, UPDATED_VARIANCE, i] = x[i], variance[i]
    return total if total < inf else inf


@compiled
def run_adjoint(
    course: Course,
    tape: Tape,
    transposed: Floats,
    noise: Floats,
    d_theta: Floats,
    d_rates: Floats,
    d_intercepts: Floats,
    d_noise: Floats,
    extra: Extra | None,
) -> None:
    """`run_filter` in reverse. `d_a` is the derivative of its result by `a`.

    Step lengths count as fixed, which errs by no more than the solver does.
    The caller zeroes the outputs, and adds what reaches M and the rest through the rates.
    """
    additive, span, first, _, seen, _, _, entry = course
    steps, length, stages, rates, grown, nodes, pooled = tape
    n = len(transposed)
    d_x, d_variance, d_end, d_stage = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    d_middle, d_shift, inverse = np.empty(n), np.empty(n), np.empty(n)
    by_state, by_theta = np.empty((n, n)), np.zeros(d_theta.shape)
    for k in range(len(span) - 1, -1, -1):
        if k == len(span) - 1 or first[k + 1]:
            for i in range(n):
                d_x[i] = d_variance[i] = 0.0
        precision, pull = pooled[k, 0], pooled[k, 1]
        inflation = 1 + noise[2 * n] * precision
        shared = noise[2 * n] / inflation
        d_offset = d_shared = 0.0
        for i in range(n):
            share = nodes[k, VARIANCE, i] * nodes[k, SLOPE, i] * nodes[k, SLOPE, i]
            share *= nodes[k, WEIGHT, i]
            d_shift[i] = d_x[i] * nodes[k, UPDATED, i]
            if seen[k, i]:
                factor = nodes[k, UPDATED, i] / nodes[k, PREDICTED, i]
                inverse[i] = min(factor, 1 / factor)
                d_shift[i] *= inverse[i] + (
                    0.0 if additive else nodes[k, SLOPE, i] * (1 - inverse[i])
                )
            d_offset -= d_shift[i] * share
            d_shared += d_variance[i] * share * share
        d_shared += (d_offset - pull / 2) * pull
        d_pull = (d_offset - pull) * shared
        d_precision = shared * (0.5 - d_shared * shared)
        d_noise[2 * n] += (d_shared / inflation + precision / 2) / inflation
        for i in range(n):
            if seen[k, i]:
                variance, error = nodes[k, VARIANCE, i], nodes[k, ERROR, i]
                slope, weight = nodes[k, SLOPE, i], nodes[k, WEIGHT, i]
                gain, d_after = variance * slope * weight, d_variance[i]
                d_log = d_x[i] * nodes[k, UPDATED, i]
                d_gain = d_shift[i] * (error - slope * shared * pull)
                d_gain += 2 * d_after * gain * slope * slope * shared
                d_error = d_shift[i] * gain + weight * (error + d_pull * slope)
                d_weight = error * error / 2 + variance * (d_gain * slope + d_after * noise[i])
                d_weight += slope * (d_precision * slope + d_pull * error)
                d_spread = weight * (0.5 - d_weight * weight)
                d_slope = gain * shared * (2 * d_after * gain * slope - d_shift[i] * pull)
                d_slope += weight * (d_gain * variance + 2 * d_precision * slope + d_pull * error)
                d_slope += 2 * d_spread * slope * variance
                if not additive:
                    shift = gain * (error - slope * shared * pull)
                    d_slope += (
                        d_shift[i] * shift - d_log * copysign(1 - inverse[i], shift)
                    ) / slope
                d_noise[i] += d_after * variance * weight + d_spread
                d_variance[i] = weight * (d_after * noise[i] + d_gain * slope)
                d_variance[i] += d_spread * slope * slope
                d_log += slope * (d_slope * (1.0 if additive else 1 - slope) - d_error)
                d_x[i] = d_log / nodes[k, PREDICTED, i]
            if entry[k, i] > 0:
                d_x[i] = d_variance[i] = 0.0

        for step in range(steps[k + 1] - 1, steps[k] - 1, -1):
            h = length[step]
            for i in range(n):
                decay = max(-2 * h * transposed[i, i] * stages[step, 1, i], 0.0)
                gained = 1 + decay * (1 / 2 + decay / 6)
                d_variance[i] /= 1 + decay * gained
                d_noise[n + i] += d_variance[i] * h * gained
                d_product = 0.0
                if transposed[i, i] <= 0:
                    d_decay = noise[n + i] * h * (1 / 2 + decay / 3)
                    d_decay -= grown[step, i] * (1 + decay + decay * decay / 2)
                    d_product = -2 * h * d_variance[i] * d_decay
                d_theta[i, 1 + i] += d_product * stages[step, 1, i]
                d_middle[i] = d_product * transposed[i, i]
                d_end[i], d_stage[i] = d_x[i], 0.0
            for s in range(3, -1, -1):
                for i in range(n):
                    d_flow = h * (STAGE_WEIGHTS[s] * d_end[i] + STAGE_OFFSETS[s + 1] * d_stage[i])
                    d_rates[step, s, i] = d_flow * stages[step, s, i]
                    d_intercepts[k, i] += d_flow * stages[step, s, i]
                    d_stage[i] = d_flow * rates[step, s, i] + (d_middle[i] if s == 1 else 0.0)
                if extra is not None:
                    linearise(extra, stages[step, s], by_state, by_theta)
                    for i in range(n):
                        for j in range(n):
                            d_stage[j] += by_state[i, j] * d_rates[step, s, i]
                        for c in range(1 + n, d_theta.shape[1]):
                            d_theta[i, c] += by_theta[i, c] * d_rates[step, s, i]
                for j in range(n):
                    through = d_stage[j]
                    for i in range(n if stages[step, 0, j] > 0 else 0):
                        through += transposed[j, i] * d_rates[step, s, i]
                    d_stage[j] = through
                    d_x[j] += through
