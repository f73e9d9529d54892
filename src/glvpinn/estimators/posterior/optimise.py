"""Find the posterior's peak from no knowledge of it.

The search starts with much process noise. The filter then follows the data whatever the
parameters, so the problem is almost a linear regression. As the fit improves the noise falls,
and the model has to hold over ever longer stretches.
"""

from dataclasses import dataclass

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.estimators.posterior.gaussian import Gaussian
from glvpinn.estimators.posterior.knowledge import Knowledge
from glvpinn.estimators.posterior.likelihood import Likelihood
from glvpinn.estimators.posterior.prior import Hierarchy, Prior

TOLERANCE = 0.005  # of the gain in log density in one round, for each parameter
SPRING_CHANGES = 15
MAX_LEVEL_CHANGE = 0.7
LEVEL_STEPS, SETTLED = 8, 0.02  # a round's noise steps end at this gain for each reading


@dataclass(frozen=True, eq=False)
class Point:
    """A value of every unknown."""

    theta: Floats
    levels: Floats
    hierarchy: Hierarchy


def starting_point(likelihood: Likelihood, prior: Prior) -> Point:
    knowledge, taxa = prior.knowledge, likelihood.taxa
    levels = np.log(np.repeat([0.2, 1.0, 0.02], [taxa, taxa, 1]))
    guesses = [(share * knowledge.mean).clip(knowledge.lower, knowledge.upper) for share in (0, 1)]
    theta = min(guesses, key=lambda guess: likelihood.value(guess, levels))
    if likelihood.value(theta, levels) == np.inf:
        raise ArithmeticError("the community blows up under the stated ranges or priors")
    return Point(theta, levels, prior.first_guess())


def climb(
    likelihood: Likelihood, prior: Prior, point: Point, rounds: int, joint: bool
) -> tuple[Point, bool]:
    """Newton steps in the parameters and the noise, and EM steps in the hierarchy, by turns.

    Also returns whether it converged. See `Likelihood.information` for `joint`.
    """
    theta, levels, hierarchy = point.theta, point.levels, point.hierarchy
    for done in range(rounds):
        # Noise goes first: were it overstated, `theta` would turn stiff just to damp it.
        gain = 0.0
        for _ in range(LEVEL_STEPS):
            levels, noise_gain = _step_levels(likelihood, prior, theta, levels)
            gain += noise_gain
            if noise_gain < SETTLED * likelihood.course.seen.sum():
                break
        information = likelihood.information(theta, levels, joint)
        theta, variances, theta_gain = _step_theta(
            likelihood, prior, theta, levels, hierarchy, information
        )
        hierarchy = prior.expected(hierarchy, theta, variances)
        likelihood.match_accuracy(theta, levels)
        if done > 2 and gain + theta_gain < TOLERANCE * (theta.size + levels.size):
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
    variances = Gaussian(information, precision, knowledge.free).variances
    for damping in (0, 1, 10, 100, 1e4, 1e6):
        allowed = _newton_target(theta, slope, information, precision * (1 + damping), knowledge)
        for share in (1.0, 0.5, 0.25):
            trial = (theta + share * (allowed - theta)).clip(knowledge.lower, knowledge.upper)
            if (gain := value - likelihood.value(trial, levels) - penalty(trial)) > 0:
                return trial, variances, gain
    return theta, variances, 0.0


def _newton_target(
    theta: Floats, slope: Floats, information: Floats, precision: Floats, knowledge: Knowledge
) -> Floats:
    """The lowest point of the quadratic model within the bounds.

    A stiff spring holds each parameter that presses on a bound, until that set stops changing.
    """
    stiffness = 1e4 * (np.diagonal(information, axis1=1, axis2=2).reshape(theta.shape) + precision)
    allowed = theta
    pressing = ((theta == knowledge.lower) & (slope > 0)) | (
        (theta == knowledge.upper) & (slope < 0)
    )
    for _ in range(SPRING_CHANGES):
        springs = stiffness * pressing
        gaussian = Gaussian(information, precision + springs, knowledge.free)
        proposed = theta + gaussian.solve(springs * (allowed - theta) - slope)
        allowed = proposed.clip(knowledge.lower, knowledge.upper)
        pressing, before = allowed != proposed, pressing
        if np.array_equal(pressing & knowledge.free, before & knowledge.free):
            break
    return allowed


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
        trial = np.minimum(levels + share * step, likelihood.highest_levels)
        if (gain := value - likelihood.value(theta, trial) - penalty(trial)) > 0:
            return trial, gain
    return levels, 0.0
