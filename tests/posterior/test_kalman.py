"""The filter and its adjoints, against the joint normal of a small linear model."""

from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal

from glvpinn.inference.kernels import kalman
from glvpinn.inference.smoother import Smoother

NODES, READINGS = 5, 3


class Dense(NamedTuple):
    """All nodes at once: states = spread (forcing + disturbances), and readings = rows states."""

    spread: np.ndarray
    variance: np.ndarray
    rows: np.ndarray
    errors: np.ndarray  # their variances
    forcing: np.ndarray
    readings: np.ndarray

    @property
    def reach(self):
        return self.rows @ self.spread

    @property
    def covariance(self):
        return self.reach * self.variance @ self.reach.T + np.diag(self.errors)

    @property
    def surprise(self):
        return self.readings - self.reach @ self.forcing

    def log_determinant(self):
        return np.linalg.slogdet(self.covariance)[1]

    def log_likelihood(self):
        return multivariate_normal(cov=self.covariance).logpdf(self.surprise)

    def given_first(self, count):
        """The mean and covariance of states and then disturbances, given `count` readings."""
        both = np.vstack([self.spread, np.eye(len(self.spread))])
        cross = both * self.variance @ self.reach[:count].T
        gain = cross @ np.linalg.inv(self.covariance[:count, :count])
        mean = np.append(self.spread @ self.forcing, 0 * self.forcing)
        return mean + gain @ self.surprise[:count], both * self.variance @ both.T - gain @ cross.T


def spread_of(linear, feedback=0.0):
    """`feedback` adds its product with all states to the forcing."""
    response = block_diag(*linear.response)
    advance = block_diag(*linear.advance) @ previous(linear)
    return np.linalg.solve(np.eye(len(advance)) - advance - np.dot(response, feedback), response)


def previous(linear):
    return np.eye(linear.variance.size, k=-linear.variance.shape[1])


def slopes_of(function, point, step=1e-6):
    nudges = step * np.eye(point.size).reshape(-1, *point.shape)
    changes = [function(point + nudge) - function(point - nudge) for nudge in nudges]
    return np.reshape(changes, point.shape) / (2 * step)


@pytest.fixture(params=[1, 3], ids=["one_state", "three_states"])
def case(request):
    """Two subjects, a gap, a node without readings, and a step without disturbance."""
    rng, size = np.random.default_rng(0), request.param
    linear = kalman.Linear(
        advance=rng.normal(0, 0.6, (NODES, size, size)),
        response=np.eye(size) + rng.normal(0, 0.3, (NODES, size, size)),
        variance=rng.uniform(0.2, 1, (NODES, size)),
        rows=rng.normal(size=(NODES, READINGS, size)),
        precision=rng.uniform(0.5, 3, (NODES, READINGS)),
    )
    linear.advance[3] = linear.precision[1] = linear.precision[2, 1] = 0
    linear.variance[2, 0] = linear.rows[0, 1, 0] = 0
    forcing, residuals = rng.normal(size=(NODES, size)), rng.normal(size=(NODES, READINGS))
    seen = linear.precision > 0
    dense = Dense(
        spread_of(linear),
        linear.variance.ravel(),
        block_diag(*linear.rows)[seen.ravel()],
        1 / linear.precision[seen],
        forcing.ravel(),
        residuals[seen],
    )
    return Smoother(linear, forcing, residuals), dense, seen


def test_predictions_are_the_moments_given_earlier_readings(case):
    smoother, dense, seen = case
    linear, gains = smoother.linear, kalman.filter_covariances(smoother.linear)
    means, _ = kalman.filter_means(linear, gains, smoother.forcing, smoother.residuals)
    places = np.arange(means.size).reshape(means.shape)
    for node, own in enumerate(places):
        mean, covariance = dense.given_first(seen[:node].sum())
        assert_allclose(means[node], mean[own], atol=1e-10)
        assert_allclose(gains.predicted[node], covariance[own][:, own], atol=1e-10)
        if node:
            assert_allclose(gains.lagged[node], covariance[own][:, places[node - 1]], atol=1e-10)


def test_the_filter_whitens_as_the_cholesky_factor_does(case):
    smoother, dense, seen = case
    root = np.linalg.cholesky(dense.covariance)
    assert_allclose(smoother.gains.weight[seen], np.diag(root) ** -2)
    assert_allclose(smoother.errors()[seen], np.linalg.solve(root, dense.surprise))
    assert not smoother.errors()[~seen].any()


def test_the_slopes_are_the_whitened_effects_of_the_coefficients(case):
    smoother, dense, seen = case
    size = smoother.forcing.shape[1]
    features, targets = np.random.default_rng(1).normal(size=(NODES, 4)), np.arange(4) % size
    found = np.full((seen.sum(), 4), np.nan)
    kalman.filter_slopes(smoother.linear, smoother.gains, features, targets, found)
    forcings = (features[:, None] * np.eye(size)[:, targets]).reshape(-1, 4)
    expected = np.linalg.solve(np.linalg.cholesky(dense.covariance), dense.reach @ forcings)
    assert_allclose(found, expected, atol=1e-10)


def test_the_adjoint_of_the_means_smooths_and_gives_the_likelihoods_slopes(case):
    smoother, dense, seen = case
    model = smoother.linear, smoother.gains
    filtered = kalman.filter_means(*model, smoother.forcing, smoother.residuals)
    states, by_forcing, by_fit = kalman.means_adjoint(*model, *filtered)
    assert_allclose(states.ravel(), dense.given_first(seen.sum())[0][: states.size], atol=1e-10)
    expected = slopes_of(lambda f: dense._replace(forcing=f).log_likelihood(), dense.forcing)
    assert_allclose(by_forcing.ravel(), expected, atol=1e-6)
    expected = slopes_of(lambda y: dense._replace(readings=y).log_likelihood(), dense.readings)
    assert_allclose(by_fit[seen], -expected, atol=1e-6)
    assert not by_fit[~seen].any()


def test_the_adjoint_of_the_covariances_gives_the_determinants_slopes(case):
    smoother, dense, seen = case
    linear = smoother.linear
    starts, ends = np.random.default_rng(1).normal(size=(2, *linear.variance.shape))
    by_error, by_disturbance, by_feedback = kalman.covariances_adjoint(
        linear, smoother.gains, starts, ends
    )
    expected = slopes_of(lambda v: dense._replace(errors=v).log_determinant(), dense.errors)
    assert_allclose(by_error[seen], expected, atol=1e-6)
    expected = slopes_of(lambda v: dense._replace(variance=v).log_determinant(), dense.variance)
    assert_allclose(by_disturbance.ravel(), expected, atol=1e-6)

    def fed_back(matrices):
        acting = starts.reshape(-1, 1) * previous(linear) + np.diag(ends.ravel())
        spread = spread_of(linear, block_diag(*matrices) @ acting)
        return dense._replace(spread=spread).log_determinant()

    assert_allclose(2 * by_feedback, slopes_of(fed_back, 0 * linear.advance), atol=1e-6)


def test_draws_have_the_posteriors_mean_and_covariance(case):
    smoother, dense, seen = case
    mean, covariance = dense.given_first(seen.sum())
    assert_allclose(np.ravel(smoother.draw(None)), mean, atol=1e-10)
    rng, count = np.random.default_rng(1), 10_000
    draws = np.array([np.ravel(smoother.draw(rng)) for _ in range(count)])
    # Five standard errors, of a mean and of a normal sample's covariance.
    variances = np.diag(covariance)
    assert (np.abs(draws.mean(axis=0) - mean) <= 5 * np.sqrt(variances / count)).all()
    errors = np.sqrt((np.outer(variances, variances) + covariance**2) / count)
    assert (np.abs(np.cov(draws.T) - covariance) <= 5 * errors).all()
