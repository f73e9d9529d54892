"""Find the posterior's peak from no knowledge of it.

The search starts with much process noise. The filter then follows the data whatever the
parameters, so the problem is almost a linear regression. As the fit improves the noise falls,
and the model has to hold over ever longer stretches.
"""

from dataclasses import dataclass

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.estimators.posterior.gaussian import Gaussian
from glvpinn.estimators.posterior.likelihood import Likelihood
from glvpinn.estimators.posterior.prior import Hierarchy, Prior

TOLERANCE = 0.005  # of the gain in log density in one round, for each parameter
MAX_LEVEL_CHANGE = 0.7


@dataclass(frozen=True, eq=False)
class Point:
    """A value of every unknown."""

    theta: Floats
    levels: Floats
    hierarchy: Hierarchy


def starting_point(likelihood: Likelihood, prior: Prior) -> Point:
    knowledge, taxa = prior.knowledge, likelihood.taxa
    levels = np.log(np.repeat([0.2, 1.0, 0.02], [taxa, taxa, 1]))
    hierarchy = prior.first_guess()
    for guess in (knowledge.mean, np.zeros(knowledge.mean.shape)):
        theta = guess.clip(knowledge.lower, knowledge.upper)
        if likelihood.value(theta, levels) < np.inf:
            return Point(theta, levels, hierarchy)
    raise ArithmeticError("the community blows up under the stated ranges or priors")


def climb(
    likelihood: Likelihood, prior: Prior, point: Point, rounds: int, joint: bool
) -> tuple[Point, bool]:
    """Newton steps in the parameters and the noise, and EM steps in the hierarchy, by turns.

    Also returns whether it converged. See `Likelihood.information` for `joint`.
    """
    theta, levels, hierarchy = point.theta, point.levels, point.hierarchy
    for done in range(rounds):
        information = likelihood.information(theta, levels, joint)
        theta, variances, gain = _step_theta(
            likelihood, prior, theta, levels, hierarchy, information
        )
        levels, noise_gain = _step_levels(likelihood, prior, theta, levels)
        hierarchy = prior.expected(hierarchy, theta, variances)
        likelihood.match_accuracy(theta, levels)
        if done > 2 and gain + noise_gain < TOLERANCE * (theta.size + levels.size):
            return Point(theta, levels, hierarchy), True
    return Point(theta, levels, hierarchy), False


def _step_theta(
    likelihood: Likelihood,
    prior: Prior,
    theta: Floats,
    levels: Floats,
    hierarchy: Hierarchy,
    information: Floats,
) -> tuple[Floats, Floats, float]:
    knowledge = prior.knowledge
    mean, precision = prior.normal(hierarchy)

    def penalty(values: Floats) -> float:
        return float(np.sum(precision * (values - mean) ** 2) / 2)

    value, slope, _ = likelihood.gradient(theta, levels)
    value += penalty(theta)
    slope += precision * (theta - mean)
    gaussian = Gaussian(information, precision, knowledge.free)
    variances = gaussian.variances
    for damping in (0, 1, 10, 100, 1e4, 1e6):
        # Parameters that would cross a bound are held on it by a stiff spring.
        springs, rest = np.zeros(theta.shape), np.zeros(theta.shape)
        for attempt in range(5):
            if damping or attempt:
                gaussian = Gaussian(
                    information, precision * (1 + damping) + springs, knowledge.free
                )
            proposed = theta + gaussian.solve(springs * rest - slope)
            allowed = proposed.clip(knowledge.lower, knowledge.upper)
            if not (crossing := (allowed != proposed) & (springs == 0)).any():
                break
            springs[crossing] = 1e6 / variances[crossing]
            rest[crossing] = (allowed - theta)[crossing]
        for share in (1.0, 0.5, 0.25):
            trial = (theta + share * (allowed - theta)).clip(knowledge.lower, knowledge.upper)
            if (gain := value - likelihood.value(trial, levels) - penalty(trial)) > 0:
                return trial, variances, gain
    return theta, variances, 0.0


def _step_levels(
    likelihood: Likelihood, prior: Prior, theta: Floats, levels: Floats
) -> tuple[Floats, float]:
    mean, precision = prior.level_mean, prior.level_precision

    def penalty(values: Floats) -> float:
        return float((values - mean) @ precision @ (values - mean) / 2)

    value, _, slope = likelihood.gradient(theta, levels)
    value += penalty(levels)
    slope += precision @ (levels - mean)
    # The damping keeps each change near MAX_LEVEL_CHANGE at most.
    damping = np.diag(np.abs(slope) / MAX_LEVEL_CHANGE)
    curvature = likelihood.noise_information(theta, levels) + precision + damping
    step = -np.linalg.solve(curvature, slope)
    for share in (1.0, 0.3, 0.1):
        trial = levels + share * step
        if (gain := value - likelihood.value(theta, trial) - penalty(trial)) > 0:
            return trial, gain
    return levels, 0.0
