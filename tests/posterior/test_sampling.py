import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import truncnorm

from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.estimators.posterior import ESTIMATOR
from glvpinn.estimators.posterior.course import rescale
from glvpinn.estimators.posterior.knowledge import CROSS, gather
from glvpinn.estimators.posterior.mixing import rhat_and_ess
from glvpinn.estimators.posterior.prior import PACE, PACE_SPREAD, Prior


def one_taxon():
    """A logistic curve, and a drug that comes only after the last sample."""
    times = np.linspace(0, 8, 25)
    readings = 2 / (1 + 19 * np.exp(-times)) * np.random.default_rng(0).lognormal(0, 0.1, 25)
    subject = Subject("a", times, readings[:, None], np.array([-np.inf]), (Perturbation("d", 9),))
    return Study(("x",), (subject,), ("d",))


@pytest.mark.parametrize(("sampler", "draws"), [("short", 3000), ("nuts", 700)])
def test_an_uninformed_parameter_keeps_its_truncated_prior(sampler, draws):
    belief = {"kind": "susceptibility", "sign": "positive", "mean": 0.2, "sd": 0.5}
    settings = ESTIMATOR.settings(priors=[belief], sampler=sampler, draws=draws)
    fit = ESTIMATOR.fit(one_taxon(), settings, 0)
    shares = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    quantiles = truncnorm(-0.4, np.inf, 0.2, 0.5).ppf(shares)
    np.testing.assert_allclose(
        (fit.draws.susceptibility[:, 0] < quantiles).mean(axis=0), shares, atol=0.045
    )
    assert fit.status == "ok"
    assert fit.estimate.growth[0] == pytest.approx(1, abs=0.1)


def test_gibbs_sweeps_leave_the_hierarchical_prior_unchanged():
    """Drawing parameters and hierarchy by turns must give back the prior of the pace."""
    subject = Subject("a", np.arange(3.0), np.ones((3, 2)), np.full(2, -np.inf))
    knowledge = gather(rescale(Study(("x", "y"), (subject,))), ESTIMATOR.settings())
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
