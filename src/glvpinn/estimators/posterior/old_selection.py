"""Choices made before sampling: the kind of noise, faulty readings and the prior."""

from dataclasses import dataclass, replace

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.study import Study
from glvpinn.estimators.posterior.course import NoiseKind, Scaled
from glvpinn.estimators.posterior.knowledge import CROSS, STATED
from glvpinn.estimators.posterior.likelihood import Likelihood
from glvpinn.estimators.posterior.optimise import Point, climb, starting_point
from glvpinn.estimators.posterior.prior import Prior
from glvpinn.estimators.posterior.smoothing import outliers

SMALL_MODEL = 200  # parameters; a rough fit of a larger one takes a few rounds, taxon by taxon
ROUGH_ROUNDS = {True: 40, False: 12}
OUTLIER_PASSES = 3
LEAST_ADDITIVE_SHARE = 0.1  # of the variance of most predictions
FOLDS = 3
CLEAR_GAIN = 0.9  # a ratio of forecast errors
UNHEEDED = 20.0  # a log SD at which readings no longer steer the filter


@dataclass(frozen=True, eq=False)
class Candidate:
    """A roughly fitted model. Its likelihood leaves out the `faulty` (nodes, taxa)."""

    study: Study
    likelihood: Likelihood
    prior: Prior
    point: Point
    faulty: Flags
    at_peak: bool = False


def choose_noise(scaled: Scaled, prior: Prior, kinds: list[NoiseKind]) -> Candidate:
    """The kind of noise that best predicts each reading from those before it."""
    candidates = [_screened(scaled, prior, kind) for kind in kinds]
    logs = scaled.course("log")
    # Densities compare only on readings that both kinds take as they stand.
    compared = _plain_readings(scaled) & ~np.any([c.faulty for c in candidates], axis=0)

    def misfit(candidate: Candidate) -> float:
        likelihood, point = candidate.likelihood, candidate.point
        value = likelihood.value_of(compared, point.theta, point.levels)
        if likelihood.kind == "log":
            return value + logs.reading[compared].sum()
        # With next to no additive noise, the scatter is multiplicative after all.
        _, variance = likelihood.surprises(point.theta, point.levels)
        shares = likelihood.variances(point.levels)[: likelihood.taxa] / variance
        return (
            value
            if (shares[compared] > LEAST_ADDITIVE_SHARE).sum() > compared.sum() / 2
            else np.inf
        )

    return min(candidates, key=misfit)


def is_approximate(candidate: Candidate) -> bool:
    """Whether errors have far heavier tails than the model allows, as on most real data."""
    likelihood, point = candidate.likelihood, candidate.point
    error, variance = likelihood.surprises(point.theta, point.levels)
    squares = (error**2 / variance)[_plain_readings(likelihood.scaled)]
    if not squares.any():
        return False
    excess_kurtosis = np.mean(squares**2) / np.mean(squares) ** 2 - 3
    return bool(excess_kurtosis > max(0.5, 3 * np.sqrt(24 / len(squares))))


def restrain(free: Candidate) -> Candidate | None:
    """The restrained prior, unless the free one forecasts held-out subjects better.

    It must do so for all of them, or clearly for most.
    A model that is only approximate can explain away process noise by strong, finely balanced
    interactions, which fail on the next subject. The restrained prior keeps the process noise
    that a model without interactions needs, and bounds the scale of the interactions.
    """
    likelihood, knowledge = free.likelihood, free.prior.knowledge
    cross = knowledge.group == CROSS
    if len(likelihood.scaled.study.subjects) < FOLDS or not cross.any():
        return None
    independent = replace(
        knowledge,
        lower=np.where(cross, 0.0, knowledge.lower),
        upper=np.where(cross, 0.0, knowledge.upper),
        group=np.where(cross, STATED, knowledge.group),
    )
    prior = Prior(knowledge, _rough_fit(likelihood, Prior(independent)).levels)
    loose, tight = (_held_out_errors(likelihood, rival) for rival in (free.prior, prior))
    if (loose < tight).all() or np.mean(loose < CLEAR_GAIN * tight) > 0.5:
        return None
    return replace(free, prior=prior, point=_rough_fit(likelihood, prior))


def _rough_fit(likelihood: Likelihood, prior: Prior, start: Point | None = None) -> Point:
    if start is None or likelihood.value(start.theta, start.levels) == np.inf:
        start = starting_point(likelihood, prior)
    small = start.theta.size <= SMALL_MODEL
    joint = small and prior.knowledge.coupled
    return climb(likelihood, prior, start, ROUGH_ROUNDS[small], joint)[0]


def _screened(scaled: Scaled, prior: Prior, kind: NoiseKind) -> Candidate:
    likelihood = Likelihood(scaled, kind)
    point = _rough_fit(likelihood, prior)
    faulty = np.zeros(likelihood.course.seen.shape, dtype=bool)
    for _ in range(OUTLIER_PASSES):
        if not (found := outliers(likelihood, point.theta, point.levels)).any():
            break
        faulty |= found
        likelihood = Likelihood(scaled.without(faulty), kind)
        point = _rough_fit(likelihood, prior, point)
    return Candidate(scaled.study, likelihood, prior, point, faulty)


def _plain_readings(scaled: Scaled) -> Flags:
    """(nodes, taxa): detected, and not the first of a series."""
    course = scaled.course("additive")
    return course.seen & (course.reading >= scaled.limits) & (course.entry == 0)


def _held_out_errors(likelihood: Likelihood, prior: Prior) -> Floats:
    """The RMSE of each subject's forecast from its first sample, by cross-validation."""
    scaled, kind = likelihood.scaled, likelihood.kind
    subjects, errors = scaled.study.subjects, []
    for fold in range(FOLDS):
        training = [subject for index, subject in enumerate(subjects) if index % FOLDS != fold]
        point = _rough_fit(Likelihood(scaled.only(training), kind), prior)
        errors += [
            _forecast_error(Likelihood(scaled.only([subject]), kind), point.theta)
            for subject in subjects[fold::FOLDS]
        ]
    return np.array(errors)


def _forecast_error(likelihood: Likelihood, theta: Floats) -> float:
    levels = np.full(2 * likelihood.taxa + 1, UNHEEDED)
    if likelihood.value(theta, levels) == np.inf:
        return np.inf
    error, _ = likelihood.surprises(theta, levels)
    return float(np.sqrt(np.sum(error**2) / max(likelihood.course.seen.sum(), 1)))
