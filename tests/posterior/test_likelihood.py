from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.estimators.posterior.course import rescale
from glvpinn.estimators.posterior.kalman import ENTRY_VARIANCE
from glvpinn.estimators.posterior.likelihood import Likelihood
from glvpinn.estimators.posterior.smoothing import smooth
from glvpinn.simulation.named import named_generator
from glvpinn.simulation.simulate import simulate


def awkward_study():
    """Zeros, a gap, a repeat, an introduction, an absent taxon and edges between samples."""
    rng = np.random.default_rng(0)
    times = np.array([0, 0.5, 1, 1, 2.2, 3, 4.5])
    first, second = rng.uniform(0.3, 2, (2, 7, 3))
    first[:2, 2] = first[4, 0] = second[:, 1] = 0
    first[5, 1] = second[0, 0] = np.nan
    windows = (Perturbation("drug", 0.7, 2.6, dose=2),)
    subjects = (
        Subject("a", times, first, np.array([-np.inf, -np.inf, 0.8]), windows),
        Subject("b", times, second, np.array([-np.inf, np.inf, -np.inf])),
    )
    return Study(("x", "y", "z"), subjects, ("drug",))


@pytest.mark.parametrize("kind", ["log", "additive"])
def test_the_gradient_matches_finite_differences(kind):
    rng = np.random.default_rng(1)
    scaled = rescale(awkward_study())
    likelihood = Likelihood(scaled, kind)
    likelihood.reach = 0.01  # The adjoint leaves out how step lengths move.
    theta = rng.normal(0, 0.3, scaled.shape)
    theta[:, 0] += 1
    theta[:, 1:4] -= np.eye(3)
    position = np.concatenate([theta.ravel(), rng.normal(-1, 0.3, 7)])

    def value(at):
        return likelihood.value(at[:-7].reshape(theta.shape), at[-7:])

    nudges = 1e-6 * np.eye(len(position))
    expected = [(value(position + nudge) - value(position - nudge)) / 2e-6 for nudge in nudges]
    _, d_theta, d_levels = likelihood.gradient(theta, position[-7:])
    np.testing.assert_allclose(np.append(d_theta, d_levels), expected, rtol=1e-4, atol=1e-4)


def test_without_feedback_it_is_the_density_of_a_noisy_random_walk():
    times = np.array([0, 0.4, 1, 1, 2.5, 3])
    readings = np.random.default_rng(2).lognormal(0, 0.3, (6, 1))
    subject = Subject("a", times, readings, np.array([-np.inf]))
    scaled = rescale(Study(("x",), (subject,)))
    likelihood = Likelihood(scaled, "log")
    likelihood.reach = 0.05
    levels = np.log([0.2, 0.3, 1e-9])
    measurement, process, _ = likelihood.variances(levels)
    t, logs = times / scaled.time_unit, np.log(readings[:, 0])
    covariance = ENTRY_VARIANCE + process * np.minimum.outer(t, t) + measurement * np.eye(6)
    expected = -multivariate_normal(logs[0] + 0.7 * t, covariance).logpdf(logs)
    value = likelihood.value(np.array([[0.7, 0.0]]), levels) + 3 * np.log(2 * np.pi)
    assert value == pytest.approx(expected, abs=1e-5)

    smoothed = smooth(likelihood, np.array([[[0.7, 0.0]]]), levels[None])
    latent = covariance - measurement * np.eye(6)
    gain = latent @ np.linalg.inv(covariance)
    drift = logs[0] + 0.7 * t
    mean = drift + gain @ (logs - drift) - np.log(scaled.abundance_units)
    np.testing.assert_allclose(smoothed.mean.ravel(), mean, atol=1e-5)
    np.testing.assert_allclose(smoothed.variance.ravel(), np.diag(latent - gain @ latent), 1e-5)


@pytest.mark.parametrize("generator", ["different_ic", "sparse"])
def test_predictions_follow_the_accurate_solver(generator):
    simulation = simulate(named_generator(generator), 1)
    subjects = zip(simulation.study.subjects, simulation.clean, strict=True)
    scaled = rescale(simulation.study.with_subjects(replace(s, abundances=x) for s, x in subjects))
    likelihood = Likelihood(scaled, "log")
    likelihood.reach = 0.3
    deaf = np.full(2 * likelihood.taxa + 1, 20.0)
    errors, _ = likelihood.surprises(simulation.truth.as_matrix() * scaled.factors, deaf)
    assert np.abs(errors).max() < 1e-3


def test_a_blow_up_has_no_likelihood():
    scaled = rescale(awkward_study())
    assert Likelihood(scaled, "log").value(np.full(scaled.shape, 50.0), np.zeros(7)) == np.inf
