import numpy as np
import optax
import pytest
from scipy.optimize import rosen, rosen_der

from glvpinn.hybrid.adam import adam
from glvpinn.hybrid.bfgs import Bfgs
from glvpinn.hybrid.descent import MAX_TRIALS
from glvpinn.hybrid.settings import Training

INITIAL = np.random.default_rng(0).uniform(-2, 2, (12, 2))


def valley(points):
    return rosen(points.T), rosen_der(points.T).T


def run(evaluate, initial, **settings):
    with np.errstate(all="ignore"):
        return Bfgs(evaluate, initial, Training(**settings)).run()


def test_adam_follows_optax():
    def bowl(points):
        return np.sum(points**2, axis=1), 2 * points

    optimiser, point = optax.adam(0.01), INITIAL + 5
    state = optimiser.init(point)
    for _ in range(20):
        update, state = optimiser.update(2 * point, state)
        point = point + np.asarray(update)
    np.testing.assert_allclose(adam(bowl, INITIAL + 5, 20, 0.01), point, rtol=1e-5)


def test_adam_keeps_the_last_point_before_a_failure():
    def cliff(points):
        return np.where(points[:, 0] > 0, points[:, 0], np.inf), np.ones_like(points)

    np.testing.assert_allclose(adam(cliff, np.array([[0.25], [9]]), 10, 0.1), [[0.05], [8]], 1e-6)


@pytest.mark.parametrize("finish", ["bfgs", "bfgs_wolfe"])
def test_bfgs_finds_the_end_of_rosenbrocks_valley(finish):
    outcome = run(valley, INITIAL, finish=finish, parameter_tolerance=1e-10)
    assert set(outcome.status) == {"converged"}
    np.testing.assert_allclose(outcome.point, 1, atol=1e-6)


def test_the_wolfe_search_follows_a_kink():
    def kinked(points):
        x, y = points.T
        side = np.sign(y - x**2)
        return (1 - x) ** 2 + 5 * np.abs(y - x**2), np.c_[2 * (x - 1) - 10 * x * side, 5 * side]

    outcome = run(kinked, INITIAL, finish="bfgs_wolfe", parameter_tolerance=0)
    np.testing.assert_allclose(outcome.point, 1, atol=1e-3)


def test_each_start_has_its_own_status_and_a_bounded_cost():
    calls = []

    def evaluate(points):
        calls.append(len(points))
        value, gradient = valley(points)
        value[(points[:, 0] > 5) & (points[:, 0] != 9)] = np.inf
        return value, gradient

    initial = np.array([[1.0, 1], [-1.2, 1], [9, 0], [20, 0]])
    outcome = run(evaluate, initial, iterations=3)
    assert list(outcome.status[[0, 1, 3]]) == ["converged", "iteration_limit", "failed"]
    np.testing.assert_array_equal(outcome.point[3], initial[3])
    assert outcome.status[2] == "stalled"
    assert calls[:2] == [4, 2]
    assert len(calls) == 1 + MAX_TRIALS
