from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.estimators.posterior.course import rescale
from glvpinn.estimators.posterior.likelihood import Likelihood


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
    theta = rng.normal(0, 0.3, scaled.shape)
    theta[:, 0] += 1
    theta[:, 1:4] -= np.eye(3)
    position = np.concatenate([theta.ravel(), rng.normal(-1, 0.3, 7)])

    def value(at):
        return likelihood.value(at[:-7].reshape(theta.shape), at[-7:])

    nudges = 1e-6 * np.eye(len(position))
    expected = [(value(position + nudge) - value(position - nudge)) / 2e-6 for nudge in nudges]
    _, d_theta, d_levels = likelihood.gradient(theta, position[-7:])
    np.testing.assert_allclose(np.append(d_theta, d_levels), expected, rtol=1e-5, atol=1e-6)
