"""The training solver and its adjoint, against SciPy, diffrax and finite differences."""

import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from glvpinn.hybrid import (
    Forcing,
    Model,
    Network,
    Objective,
    Penalty,
    Series,
    Training,
    area,
    non_negative,
    simulate,
    terms,
)

# Everything at once: a jump and a spline as forcings, a hidden state that starts from an unknown,
# an array of unknowns, gaps, a repeated time, and each kind of penalty.
MODEL = Model(
    lambda x, z, v, dose, heat, k, t: (dose - k[0] * x - v, v - k[1] * z * heat + 0.1 * jnp.sin(t)),
    states=["x", "z"],
    network=Network(["x", "heat"], ["v"], hidden=(3,), activation="gaussian"),
    unknowns={"k": ([0.2, 0.5], [0.6, 1.5]), "z0": (-1, 1)},
    forcings=["dose", "heat"],
)
FORCINGS = {
    "dose": Forcing.through([0, 1.3], [1, 0], "step"),
    "heat": Forcing.through([0, 1.3, 3, 9], [1, 2, 1.5, 1], "spline"),
}
DATA = Series(
    [0, 1, 2, 2, 4], {"x": [1, np.nan, 0.7, 0.8, 0.2]}, {"z": "z0"}, FORCINGS, sd={"x": 0.5}
)
GRID = np.linspace(0, 8, 33)
PENALTIES = [
    non_negative(["z", "v"], GRID, 0.3),
    area("v", 2.0, GRID, 0.2),
    Penalty(lambda x, k: x[-1] - k[0], [5, 6], 0.7),
]
TIGHT = Training(tolerance=1e-10, weight_decay=0.01)
POINTS = MODEL.draw(43, seed=1)  # more than one block


@pytest.fixture(scope="module")
def objective():
    return Objective(MODEL, [DATA], PENALTIES, TIGHT)


def by_hand(flat):
    w1, b1, w2, b2, logits = np.split(flat, [6, 9, 12, 13])
    k0, k1, z0 = np.array([0.2, 0.5, -1]) + np.array([0.4, 1, 2]) / (1 + np.exp(-logits))

    def flux(t, x):
        heat = FORCINGS["heat"].at(np.array(t))
        return w2 @ np.exp(-((w1.reshape(3, 2) @ [x, heat] + b1) ** 2)) + b2[0], heat

    def slope(t, y):
        v, heat = flux(t, y[0])
        return (t < 1.3) - k0 * y[0] - v, v - k1 * y[1] * heat + 0.1 * np.sin(t)

    path = solve_ivp(
        slope, (0, 8), [1, z0], "DOP853", dense_output=True, rtol=1e-12, atol=1e-12
    ).sol
    x, z = path(GRID)
    v = np.array([flux(*point)[0] for point in zip(GRID, x, strict=True)])
    return (
        np.sum(((path([2, 2, 4])[0] - [0.7, 0.8, 0.2]) / 0.5) ** 2)
        + 0.3 * np.sum(np.minimum([z, v], 0) ** 2)
        + 0.2 * abs(np.trapezoid(v, GRID) - 2)
        + 0.7 * (path(6)[0] - k0) ** 2
        + 0.01 * (w1 @ w1 + w2 @ w2)
    )


def test_both_solvers_give_the_objective_written_out_by_hand(objective):
    rows = [0, 17, 42]
    expected = [by_hand(POINTS[row]) for row in rows]
    np.testing.assert_allclose(objective.value_and_gradient(POINTS)[0][rows], expected, rtol=1e-7)
    np.testing.assert_allclose(objective.accurate(POINTS[rows])[0], expected, rtol=1e-6)


def test_gradient_matches_finite_differences(objective):
    _, gradient = objective.value_and_gradient(POINTS)
    for index, shift in enumerate(1e-5 * np.eye(MODEL.size)):
        above, below = (objective.value_and_gradient(POINTS + s)[0] for s in (shift, -shift))
        np.testing.assert_allclose(gradient[:, index], (above - below) / 2e-5, rtol=1e-4, atol=1e-4)


def test_a_start_does_not_depend_on_its_neighbours_even_if_they_fail(objective):
    value, gradient = objective.value_and_gradient(POINTS)
    mixed = POINTS[::-1].copy()
    mixed[:5] = np.nan
    other_value, other_gradient = objective.value_and_gradient(mixed)
    assert np.isinf(other_value[:5]).all()
    np.testing.assert_allclose(other_value[5:], value[::-1][5:], rtol=1e-13)
    np.testing.assert_allclose(other_gradient[5:], gradient[::-1][5:], rtol=1e-10, atol=1e-13)


def test_new_weights_tolerances_and_numbers_of_starts_compile_nothing(objective, monkeypatch):
    objective.value_and_gradient(POINTS)
    monkeypatch.setattr(terms, "_integrated", lambda *_: pytest.fail("traced again"))
    heavier = [penalty.weighted(2 * penalty.weight) for penalty in PENALTIES]
    value, _ = Objective(MODEL, [DATA], heavier, Training(weight_decay=0.01)).value_and_gradient(
        POINTS[:3]
    )
    assert (value > objective.value_and_gradient(POINTS[:3])[0]).all()


def test_series_add_up(objective):
    twice = Objective(MODEL, [DATA, DATA], PENALTIES, TIGHT)
    decay = POINTS**2 @ objective.decay
    once = objective.value_and_gradient(POINTS)[0] - decay
    np.testing.assert_allclose(twice.value_and_gradient(POINTS)[0] - decay, 2 * once)


def test_curvature_and_gradient_of_a_wide_network_match_differences_of_the_solution():
    model = Model(lambda y, v: -y + v, "y", Network("y", "v", hidden=(9, 2), activation="gelu"))
    data = Series([0, 0.5, 1, 2], {"y": [1, 0.5, 0.4, 0.1]})
    point = model.draw(1, seed=2)
    shifts = 1e-4 * np.eye(model.size)
    at, above, below = (
        simulate(model, point + s, data, data.times)["y"] for s in (0, shifts, -shifts)
    )
    jacobian = (above - below) / 2e-4
    objective = Objective(model, [data], [], Training(tolerance=1e-9, weight_decay=0))
    np.testing.assert_allclose(objective.curvature(point)[0], 2 * jacobian @ jacobian.T, atol=1e-4)
    expected = 2 * jacobian @ (at[0] - data.observed["y"])
    np.testing.assert_allclose(objective.value_and_gradient(point)[1][0], expected, atol=1e-4)
