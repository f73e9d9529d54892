import numpy as np
import pytest
from scipy.integrate import solve_ivp

from glvpinn.core.parameters import Parameters
from glvpinn.evaluation.stability import assess_stability, steady_states
from glvpinn.report.intervals import keystones


def settle(growth, interactions, start):
    taxa = len(growth)
    model = Parameters(
        np.array([growth], float), np.array([interactions], float), np.zeros((1, taxa, 0))
    )
    return steady_states(model, np.array(start, float), np.ones(taxa))


@pytest.mark.parametrize(("start", "winner"), [([0.6, 0.5], [1, 0]), ([0.5, 0.6], [0, 1])])
def test_of_two_stable_states_the_start_decides(start, winner):
    states = settle([1, 1], [[-1, -2], [-2, -1]], start)
    np.testing.assert_allclose(states.abundances[0], winner)
    assert states.return_time[0] == pytest.approx(1)


def test_strong_mutualism_runs_away():
    states = settle([1, 1], [[-1, 2], [2, -1]], [1, 1])
    assert states.runaway[0]
    assert not states.settled[0]


def test_a_cycle_of_three_competitors_never_settles():
    interactions = -np.array([[1, 0.6, 1.6], [1.6, 1, 0.6], [0.6, 1.6, 1]])
    assert settle([1, 1, 1], interactions, [0.3, 0.2, 0.5]).restless[0]


def test_a_predator_without_self_limitation_settles_on_its_prey():
    states = settle([1, -0.5], [[-0.2, -1], [1, 0]], [1, 1])
    np.testing.assert_allclose(states.abundances[0], [0.5, 0.9])
    assert states.return_time[0] == pytest.approx(20)


def test_random_communities_agree_with_long_integration():
    rng = np.random.default_rng(3)
    count, taxa, unit = 30, 8, 1e9
    growth = rng.normal(0.8, 0.5, (count, taxa))
    interactions = np.where(np.eye(taxa), -1, rng.normal(-0.2, 0.25, (count, taxa, taxa)))
    model = Parameters(growth, interactions / unit, np.zeros((count, taxa, 0)))
    states = steady_states(model, np.full(taxa, unit), np.full(taxa, unit))
    assert states.settled.all()
    assert (states.abundances == 0).any()
    for mu, matrix, found in zip(growth, interactions, states.abundances, strict=True):
        end = solve_ivp(
            lambda _, y, mu=mu, matrix=matrix: mu + matrix @ np.exp(y) + 1e-12 * np.exp(-y),
            (0, 20000),
            np.zeros(taxa),
            method="LSODA",
            rtol=1e-7,
            max_step=50,
        ).y[:, -1]
        np.testing.assert_allclose(found / unit, np.exp(end), atol=1e-4)


def test_the_keystone_is_the_taxon_that_feeds_the_other(logistic_fit):
    first, second = keystones(logistic_fit.study, assess_stability(logistic_fit))
    assert (first.taxon, first.first, second.first) == ("prey", 1, 0)
    assert first.change.middle == pytest.approx((6 - 4) / (6 + 4))
    assert second.change.middle == 0
