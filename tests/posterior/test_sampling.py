"""Single moves of the sampler, against distributions that are known exactly."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from scipy.signal import lfilter
from scipy.special import betaln, softmax
from scipy.stats import multivariate_normal, truncnorm

from glvpinn.core.study import Study, Subject
from glvpinn.inference.kernels.sampling import flip
from glvpinn.inference.knowledge import CROSS, gather
from glvpinn.inference.mixing import rhat_and_ess
from glvpinn.inference.normal import draw_within, peak_within, whitener
from glvpinn.inference.prior import PACE, PACE_SPREAD, Prior
from glvpinn.inference.scaling import rescale

SHARES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


def test_flips_visit_each_subset_as_often_as_its_evidence_says():
    """The first of five correlated coefficients is always in."""
    rng = np.random.default_rng(0)
    design = rng.normal(size=(12, 5)) + rng.normal(size=(12, 1))
    readings = design @ [1, 0.6, 0, -0.4, 0] + rng.normal(size=12)
    mean, precision = rng.normal(0, 0.4, 5), rng.uniform(1, 4, 5)
    links, zeros = 2.0, 1.5

    def evidence(subset):
        used = np.array([True, *subset])
        x = design[:, used]
        normal = multivariate_normal(x @ mean[used], np.eye(12) + x / precision[used] @ x.T)
        return normal.logpdf(readings) + betaln(links + sum(subset), zeros + 4 - sum(subset))

    expected = softmax([evidence(subset) for subset in product([False, True], repeat=4)])
    curvature = design.T @ design + np.diag(precision)
    system = np.column_stack([curvature, design.T @ readings + precision * mean])
    costs = (precision * mean**2 - np.log(precision)) / 2
    included, counts = np.ones(5, dtype=bool), np.array([links + 4, zeros])
    visits = np.zeros(16)
    for _ in range(40_000):
        order, thresholds = 1 + rng.permutation(4), rng.logistic(size=4)
        flip(system.copy(), included, order, precision, costs, counts, thresholds)
        visits[included[1:] @ [8, 4, 2, 1]] += 1
    assert included[0]
    assert counts.tolist() == [links + included[1:].sum(), zeros + (~included).sum()]
    # Five standard errors, if every fourth visit is a fresh one.
    assert (np.abs(visits / 40_000 - expected) < 5 * np.sqrt(expected / 10_000)).all()


def chain_within(mean, covariance, lower, upper):
    rng, root = np.random.default_rng(0), whitener(np.linalg.inv(covariance))
    draws = [mean.clip(lower, upper)]
    for _ in range(20_000):
        draws.append(draw_within(mean, root, draws[-1], lower, upper, rng))
    draws = np.array(draws[1:])
    assert ((lower - 1e-12 <= draws) & (draws <= upper + 1e-12)).all()
    return draws


@pytest.mark.parametrize(("low", "high"), [(0, np.inf), (-np.inf, -2.5), (-0.3, 0.6)])
def test_a_bounded_draw_is_a_truncated_normal(low, high):
    draws = chain_within(np.array([0.2]), [[0.25]], np.array([low]), np.array([high]))
    quantiles = truncnorm((low - 0.2) / 0.5, (high - 0.2) / 0.5, 0.2, 0.5).ppf(SHARES)
    np.testing.assert_allclose((draws < quantiles).mean(axis=0), SHARES, atol=0.02)


def test_correlated_bounded_draws_agree_with_rejection():
    mean = np.array([-0.3, 0.5, 0.0])
    covariance = np.array([[1, 0.7, -0.4], [0.7, 1, -0.2], [-0.4, -0.2, 0.5]])
    lower, upper = np.array([0, -0.5, -np.inf]), np.array([np.inf, 1.5, np.inf])
    free = multivariate_normal(mean, covariance).rvs(400_000, np.random.default_rng(1))
    kept = free[((lower < free) & (free < upper)).all(axis=1)]
    draws = chain_within(mean, covariance, lower, upper)
    np.testing.assert_allclose(draws.mean(axis=0), kept.mean(axis=0), atol=0.03)
    np.testing.assert_allclose(np.cov(draws.T), np.cov(kept.T), atol=0.03)


@pytest.mark.parametrize("common", [0, 1], ids=["independent", "correlated"])
def test_the_bounded_peak_is_that_of_bounded_least_squares(common):
    rng = np.random.default_rng(0)
    lower, upper = np.array([[0, np.inf], [-np.inf, 0], [-0.2, 0.2], [-np.inf, np.inf]] * 2).T
    for _ in range(100):
        design = rng.normal(size=(20, 8)) + common * rng.normal(size=(20, 1))
        mean = rng.normal(size=8)
        peak = peak_within(mean, whitener(design.T @ design), lower, upper)
        expected = lsq_linear(design, design @ mean, (lower, upper), method="bvls").x
        np.testing.assert_allclose(peak, expected, atol=1e-8)


def test_gibbs_sweeps_leave_the_hierarchical_prior_unchanged():
    """Drawing parameters and hierarchy by turns must give back the prior of the pace."""
    subject = Subject("a", np.arange(3.0), np.ones((3, 2)), np.full(2, -np.inf))
    knowledge = gather(rescale(Study(("x", "y"), (subject,)), np.ones(2)))
    assert (knowledge.group == CROSS).sum() == 2
    prior, rng = Prior(knowledge), np.random.default_rng(0)
    hierarchy, kept = prior.first_guess(), []
    for _ in range(40_000):
        mean, precision = prior.normal(hierarchy)
        hierarchy = prior.draw(hierarchy, rng.normal(mean, precision**-0.5), rng)
        kept.append([(hierarchy.log_pace - np.log(PACE)) / PACE_SPREAD, hierarchy.log_strengths[1]])
    np.testing.assert_allclose(np.mean(kept, axis=0), 0, atol=0.25)
    np.testing.assert_allclose(np.std(kept, axis=0), 1, atol=0.15)


def test_mixing_measures_match_an_autoregression():
    chains = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(4, 5000, 2)), axis=1)
    chains[0, :, 1] += 3
    rhat, ess = rhat_and_ess(chains)
    assert ess[0] == pytest.approx(20_000 * (1 - 0.8) / (1 + 0.8), rel=0.15)
    assert rhat[0] < 1.01 < 1.2 < rhat[1]
