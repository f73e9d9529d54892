import re
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from glvpinn.core.errors import InputError
from glvpinn.hybrid import Forcing, Model, Network, Objective, Series, Training, non_negative, train

TIMES = np.linspace(0, 4, 17)


def chain(A, B, v, k):
    return -v, v - k * B


CHAIN = Model(chain, ["A", "B"], Network("A", "v", (2,), vanishes_with="A"), unknowns={"k": (0, 1)})


def chain_data(size=1.0):
    """A → B at rate 1.5 and B → nothing at rate 0.4, in closed form. Only B is observed."""
    b = 1.5 / 1.1 * (np.exp(-0.4 * TIMES) - np.exp(-1.5 * TIMES))
    return Series(TIMES, {"B": size * b}, start={"A": size})


def test_the_example_in_the_docs(capsys):
    page = (Path(__file__).parents[2] / "docs/ude.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    # The data are rounded from Monod kinetics with a conversion of 0.5, which settle at B = 4.8.
    np.testing.assert_allclose(names["starts"].best(5).unknowns()["conversion"], 0.5, atol=0.03)
    np.testing.assert_allclose(names["forecast"]["B"][:, -1], 4.8, atol=0.3)
    assert "converged" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("size", "settings"),
    [(1, {}), (1e-9, {}), (1, {"finish": "gauss_newton", "horizons": [0.5], "iterations": 50})],
)
def test_a_hidden_flux_and_a_rate_are_recovered_in_any_units(size, settings):
    data = chain_data(size)
    best = train(CHAIN, data, settings=Training(starts=4, **settings), seed=1).best(1)
    assert best.status[0] == "converged"
    np.testing.assert_allclose(best.unknowns()["k"], 0.4, rtol=1e-3)
    flux = best.simulate(data, TIMES)["v"][0]
    np.testing.assert_allclose(flux / size, 1.5 * np.exp(-1.5 * TIMES), rtol=0.02)


def test_the_defaults_follow_several_oscillations():
    def predation(x, y, eaten, born):
        return 1.3 * x + eaten, born - 1.8 * y

    def slope(_, state):
        return predation(*state, -0.9 * state.prod(), 0.8 * state.prod())

    times = np.linspace(0, 10, 41)
    x, y = solve_ivp(slope, (0, 10), [3, 1.5], t_eval=times, rtol=1e-9).y
    data = Series(times, {"x": x, "y": y})
    model = Model(predation, ["x", "y"], Network(["x", "y"], ["eaten", "born"], (5, 5)))
    fitted = train(model, data, seed=1).best(3).simulate(data, times)
    assert np.abs(fitted["x"] - x).max() < 0.1


def test_results_depend_on_the_seed_and_not_on_the_number_of_starts():
    few, many, other = (
        train(CHAIN, chain_data(), settings=Training(starts=n, adam_steps=5, iterations=5), seed=s)
        for n, s in [(2, 1), (5, 1), (2, 2)]
    )
    np.testing.assert_allclose(few.parameters, many.parameters[:2], atol=1e-6)
    assert not np.allclose(few.parameters, other.parameters)


def test_an_objective_that_the_second_solver_disputes_is_flagged_and_then_refined():
    loose = Training(starts=4, tolerance=1e-2, agreement=1e-3, refine=False)
    rough = train(CHAIN, chain_data(), settings=loose, seed=1)
    refined = train(CHAIN, chain_data(), settings=loose.model_copy(update={"refine": True}), seed=1)
    assert set(rough.status) == {"inaccurate"}
    assert refined.objective.min() < rough.objective.min()


def test_starts_that_blow_up_are_counted():
    # y' = r y² reaches infinity at t = 1 / r, so only r < 1 gets to the end of the data.
    model = Model(
        lambda y, v, r: r * y**2 + 0 * v, "y", Network("y", "v", ()), unknowns={"r": (0, 2)}
    )
    data = Series([0, 0.5, 1], {"y": [1, 4 / 3, 2]})
    starts = train(model, data, settings=Training(starts=12, adam_steps=20, horizons=[]), seed=3)
    doomed = starts.initial[:, -1] > 0
    assert 0 < doomed.sum() < 12
    np.testing.assert_array_equal(starts.status == "failed", doomed)
    assert np.isnan(starts.simulate(data, [0, 1])["y"][doomed]).all()
    np.testing.assert_allclose(starts.best(12).unknowns()["r"], [0.5] * (~doomed).sum(), rtol=1e-3)
    beyond = starts.best(1).simulate(data, [1.5, 3])["y"][0]
    np.testing.assert_allclose(beyond, [4, np.nan], rtol=1e-2)

    longer = Series([0, 0.5, 1e9], {"y": [1, 4 / 3, 2]})
    with pytest.warns(UserWarning, match="All 3 starts failed"):
        lost = train(model, longer, settings=Training(starts=3, horizons=[]))
    assert len(lost.best(1)) == 0


def test_a_series_without_data_carries_the_penalties_to_another_start():
    other = Series([0], start={"A": -1, "B": 0})
    point, penalty = CHAIN.draw(1, 0), non_negative("A", [0], weight=3)
    objective = Objective(CHAIN, [other], [penalty], Training(weight_decay=0))
    assert objective.value_and_gradient(point)[0] == objective.accurate(point)[0] == 3


def test_forcings_join_their_points_as_asked():
    times = np.array([-1, 0, 0.5, 1, 2, 5])
    for kind, expected in [("step", [2, 2, 2, 4, 4, 0]), ("linear", [2, 2, 3, 4, 2, 0])]:
        np.testing.assert_allclose(Forcing.through([0, 1, 3], [2, 4, 0], kind).at(times), expected)


NET = Network("A", "v")


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: Model(lambda A, rate: A, "A", NET, {"rates": 1}), "'rate'.*Did you mean 'rates'"),
        (lambda: Model(lambda A: A, "A", NET, {"A": 1}), "'A' names two things"),
        (lambda: Model(lambda A: A, "A", Network("C", "v")), "network.inputs: 'C'"),
        (lambda: Model(lambda A: A, "A", NET, unknowns={"k": 0.3}), r"\(lower, upper\)"),
        (lambda: Network("A", "v", activation="tan"), "Did you mean 'tanh'"),
        (lambda: Network("A", "v", vanishes_with="B"), "'B' is not among the network's inputs"),
        (lambda: Series([0, 2, 1], {}), "sort them"),
        (lambda: Series([0, 1], {"A": [1]}), "2 times"),
        (lambda: Series([0, 1], {"A": [1, "n.d."]}), "observed.A"),
        (lambda: Forcing.through([0, 1], [1, np.nan], "linear"), "no gaps"),
        (lambda: non_negative("A", [0], weight=-1), "penalty.weight"),
        (lambda: train(CHAIN, Series([0, 1], {"B": [0, 1]})), "'A' is not observed at the first"),
        (lambda: train(CHAIN, Series([0], {"A": [1], "B": [0]})), "nothing can be fit"),
        (lambda: train(CHAIN, chain_data(), non_negative("C", [1])), "penalty: 'C'"),
        (lambda: train(CHAIN, chain_data(), non_negative("A", [-1])), "only starts at 0"),
        (lambda: train(Model(lambda v: v, ["A", "B"], NET), chain_data()), "one number for each"),
        (
            lambda: train(Model(lambda v: (np.exp(v), v), ["A", "B"], NET), chain_data()),
            "jax.numpy",
        ),
        (
            lambda: train(
                Model(lambda v: (v, v), ["A", "B"], Network("A", "v", (99, 99))), chain_data()
            ),
            "limit is 4096",
        ),
    ],
)
def test_mistakes_are_named(action, message):
    with pytest.raises(InputError, match=message):
        action()
