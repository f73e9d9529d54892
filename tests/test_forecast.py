from dataclasses import replace

import numpy as np
import pytest

from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.forecasting.forward import simulate_forward
from glvpinn.simulation.named import named_generator
from glvpinn.simulation.simulate import simulate


def logistic_fit(growth, own, times, **noise):
    times = np.array(times, dtype=float)
    design = Subject("a", times, np.ones((len(times), 1)), np.array([-np.inf]))
    estimate = Parameters(np.array([growth]), np.array([[own]]), np.zeros((1, 0)))
    levels = {"measurement": np.zeros((1, 1)), "floor": np.zeros(1), "process": np.zeros((1, 1))}
    scatter = Noise("log", **(levels | noise)) if noise else None
    return Fit(Study(("x",), (design,)), estimate, noise=scatter), design


@pytest.mark.parametrize("generator", ["single", "sparse"])
def test_a_point_fit_follows_the_accurate_solver(generator):
    simulation = simulate(named_generator(generator), 1)
    design = replace(simulation.study.subjects[0], abundances=simulation.clean[0])
    forecast = simulate_forward(Fit(simulation.study, simulation.truth), design, draws=9, seed=0)
    assert forecast.states.shape == (1, *design.abundances.shape)
    np.testing.assert_allclose(forecast.point, simulation.clean[0], rtol=5e-3)
    assert not forecast.capped.any()


def test_process_noise_reaches_the_stationary_variance():
    fit, design = logistic_fit(2.0, -2.0, [0, 5], process=np.array([[0.2]]))
    states = simulate_forward(fit, design, draws=4000, seed=0).states
    assert np.log(states[:, 1, 0]).var() == pytest.approx(0.2**2 / (2 * 2.0), rel=0.08)


def test_each_source_of_noise_adds_its_variance():
    levels = {"measurement": [[0.3]], "shared": [0.4], "process": [[0.2]]}
    fit, design = logistic_fit(0.0, 0.0, [0, 4], **{k: np.array(v) for k, v in levels.items()})
    forecast = simulate_forward(fit, design, draws=8000, seed=0, ceiling=1e9)
    assert np.log(forecast.states[:, 1]).var() == pytest.approx(0.2**2 * 4, rel=0.06)
    assert np.log(forecast.observations / forecast.states).std() == pytest.approx(0.5, rel=0.03)


def test_a_blow_up_is_capped_and_flagged():
    fit, design = logistic_fit(1.0, 5.0, [0, 1, 1000])
    forecast = simulate_forward(fit, design, draws=1, seed=0)
    assert forecast.capped.all()
    assert forecast.point[1:, 0].tolist() == [10, 10]


def test_a_stiff_community_settles_at_its_capacity():
    fit, design = logistic_fit(2e7, -1e7, [0, 100])
    assert simulate_forward(fit, design, draws=1, seed=0).point[1, 0] == pytest.approx(2)


def test_introductions_and_doses_follow_the_design():
    abundances = np.array([[1, 9, 9], [9, 2, 9], [9, 9, 9], [9, 9, 9]], dtype=float)
    windows = (Perturbation("drug", 1.25, 1.75, dose=2),)
    entries = np.array([-np.inf, 0.5, np.inf])
    design = Subject("a", np.array([0.0, 1, 2, 2]), abundances, entries, windows)
    estimate = Parameters(np.array([0.0, 1, 1]), np.zeros((3, 3)), np.array([[-1.0], [0], [0]]))
    fit = Fit(Study(("a", "b", "c"), (design,), ("drug",)), estimate)
    last = [1 / np.e, 2 * np.e, 0]
    point = simulate_forward(fit, design, draws=1, seed=0).point
    np.testing.assert_allclose(point, [[1, 0, 0], [1, 2, 0], last, last])


def test_a_missing_start_is_named():
    fit, design = logistic_fit(1.0, -1.0, [0, 1])
    with pytest.raises(InputError, match="give 'x' an abundance"):
        simulate_forward(fit, replace(design, abundances=np.full((2, 1), np.nan)), draws=1, seed=0)


def test_a_measured_start_carries_its_error_forward():
    fit, design = logistic_fit(0.0, 0.0, [0, 1], measurement=np.array([[0.3]]))
    forecast = simulate_forward(fit, design, draws=4000, seed=0, measured_start=True)
    assert np.log(forecast.states[:, 1]).std() == pytest.approx(0.3, rel=0.05)
