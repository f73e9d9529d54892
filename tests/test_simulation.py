import numpy as np
import pytest
from scipy.integrate import odeint

from glvpinn.core.errors import InputError
from glvpinn.core.parameters import Parameters
from glvpinn.core.solver import solve
from glvpinn.core.study import Perturbation
from glvpinn.simulation.named import named_generator
from glvpinn.simulation.simulate import simulate


def changed(name, **changes):
    return named_generator(name, {name: changes})


def logistic(x, rate, limitation, time):
    return rate / (limitation + (rate / x - limitation) * np.exp(-rate * time))


def test_solver_matches_the_logistic_curve_across_a_step_between_samples():
    parameters = Parameters(np.array([1.2]), np.array([[-0.1]]), np.array([[-0.7]]))
    times = np.linspace(0, 10, 8)
    path = solve(parameters, np.array([0.5]), times, [Perturbation("u", 5)], ["u"], 1e3)
    before = logistic(0.5, 1.2, 0.1, times)
    after = logistic(logistic(0.5, 1.2, 0.1, 5), 0.5, 0.1, times - 5)
    np.testing.assert_allclose(path[:, 0], np.where(times < 5, before, after), rtol=1e-8)


def test_rows_of_the_matrix_are_the_affected_taxa():
    simulation = simulate(named_generator("single"), 1)
    growth, interactions, susceptibility = simulation.truth.blocks

    def field(x, t):
        return [
            x[i] * (growth[i] + sum(interactions[i, j] * x[j] for j in range(6)))
            + x[i] * susceptibility[i, 0] * (t >= 5)
            for i in range(6)
        ]

    times = simulation.study.subjects[0].times
    expected = odeint(field, np.full(6, 10.0), times, tcrit=[5], rtol=1e-11, atol=1e-11)
    np.testing.assert_allclose(simulation.clean[0], expected, rtol=1e-6)


def test_the_papers_design():
    simulations = [simulate(named_generator("single"), seed) for seed in range(20)]
    assert simulations[0].study.subjects[0].times[50] == 5
    assert max(s.clean[0].max() for s in simulations) < 1000
    noise = np.array([s.study.subjects[0].abundances - s.clean[0] for s in simulations])
    assert noise.shape == (20, 101, 6)
    assert noise.std() == pytest.approx(0.3, rel=0.03)
    diagonal = np.array([np.diag(s.truth.interactions) for s in simulations])
    assert -0.16 <= diagonal.min() < -0.15
    assert -0.05 < diagonal.max() <= -0.04


def test_replicates_share_or_vary_their_start():
    same = simulate(named_generator("same_ic"), 3)
    np.testing.assert_allclose(same.clean[0], same.clean[2], rtol=1e-9)
    assert not np.allclose(same.study.subjects[0].abundances, same.study.subjects[2].abundances)
    starts = np.array([path[0] for path in simulate(named_generator("different_ic"), 3).clean])
    assert len(np.unique(starts)) == 18
    assert 5 <= starts.min() < starts.max() <= 15


def test_communities_that_reach_the_ceiling_are_redrawn():
    peaks = [simulate(changed("single", ceiling=30), seed).clean[0].max() for seed in range(5)]
    assert max(peaks) < 30
    assert max(simulate(named_generator("single"), s).clean[0].max() for s in range(5)) > 30


def test_a_design_that_always_blows_up_is_refused():
    generator = changed("single", ranges={"cross_interaction": [50, 60]}, ceiling=11)
    with pytest.raises(InputError, match="cross_interaction"):
        simulate(generator, 0)


def test_sparse_design_has_zeros_pulses_and_irregular_times():
    simulation = simulate(named_generator("sparse"), 0)
    first, second = simulation.study.subjects[:2]
    assert 0.5 < np.mean(simulation.truth.interactions == 0) < 0.85
    assert not np.array_equal(first.times, second.times)
    assert simulation.study.inputs(first, np.array([199, 200, 290, 450.0])).tolist() == [
        [0, 0],
        [1, 0],
        [0, 0],
        [0, 1],
    ]
