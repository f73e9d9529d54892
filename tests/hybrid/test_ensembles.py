"""Ensembles of hybrid models, against SciPy, finite differences and measured coverage."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from glvpinn.core.errors import InputError
from glvpinn.hybrid import (
    Forcing,
    Joint,
    Laplace,
    Model,
    Network,
    Penalty,
    Region,
    Routing,
    Series,
    Standard,
    laplace_ensemble,
    mod_ensemble,
    non_negative,
    standard_ensemble,
)
from glvpinn.hybrid.ensembles import bands, disagreement
from glvpinn.hybrid.ensembles.field import Field
from glvpinn.hybrid.ensembles.loss import Loss
from glvpinn.hybrid.ensembles.sensitivity import sensitivities
from glvpinn.hybrid.ensembles.shooting import Shooting

TIMES = np.linspace(0, 2, 21)
LOGISTIC = Model(lambda rate: rate, "x", Network("x", "rate", hidden=(12,), activation="tanh"))
DATA = Series(TIMES, {"x": 1 / (1 + 4 * np.exp(-TIMES))})
BEYOND = Region({"x": (-0.5, 2)}, points=64)
QUICK = Standard(members=3, adam_steps=100, iterations=100)


def differences(function, point, size=1e-5):
    shifts = size * np.eye(point.size).reshape(-1, *point.shape)
    return np.stack([function(point + s) - function(point - s) for s in shifts], -1) / (2 * size)


@pytest.mark.parametrize(("stiff", "fast"), [(False, 3.0), (True, 1e4)])
def test_paths_and_their_derivatives(stiff, fast):
    """With a forcing, a hidden state that starts from an unknown, and series of two lengths."""
    model = Model(
        lambda x, z, v, k, dose: (dose - k[0] * x + v, fast * (k[1] * x**2 - z) - v),
        ["x", "z"],
        Network(["x", "z"], "v", hidden=(9, 2), activation="tanh"),
        unknowns={"k": ([0.5, 1], [1.5, 2]), "z0": (0, 1)},
        forcings=["dose"],
        stiff=stiff,
    )
    dose = {"dose": Forcing.through([0, 0.7], [1, 0], "step")}
    series = [
        Series([0, 0.5, 1, 2], {"x": [1, 0.9, np.nan, 0.2]}, {"z": "z0"}, dose),
        Series([0, 1, 1.5], {"x": [2, 1, 0.5]}, {"z": "z0"}, dose),
    ]
    loss = Loss(model, series, (), Standard(tolerance=1e-7 if stiff else 1e-9, max_steps=2000))
    (bundle,), (point,) = loss.bundles, model.draw(1, seed=3)

    w1, b1, w2, b2, w3, b3, logits = np.split(point, [18, 27, 45, 47, 49, 50])
    k0, k1, z0 = np.array([0.5, 1, 0]) + 1 / (1 + np.exp(-logits))

    def slope(t, y):
        v = w3 @ np.tanh(w2.reshape(2, 9) @ np.tanh(w1.reshape(9, 2) @ y + b1) + b2) + b3[0]
        return (t < 0.7) - k0 * y[0] + v, fast * (k1 * y[0] ** 2 - y[1]) - v

    x, y = (
        solve_ivp(slope, (0, 2), [s.start["x"], z0], "Radau", s.times, rtol=1e-10, atol=1e-11).y[0]
        for s in series
    )
    by_hand = np.sum((x[[1, 3]] - [0.9, 0.2]) ** 2) / 0.8**2 / 3
    by_hand += np.sum((y[1:] - [1, 0.5]) ** 2) / 1.5**2 / 3
    value, gradient = loss.value_and_gradient(point)
    assert value == pytest.approx(by_hand, rel=1e-5)
    assert loss.accurate(point) == pytest.approx(by_hand, rel=1e-5)
    np.testing.assert_allclose(gradient, differences(loss.value, point, 1e-4), atol=2e-5)
    derivatives = sensitivities(bundle, point, np.arange(4), np.arange(model.size))
    expected = differences(bundle.path, point, 1e-4).transpose(2, 0, 1, 3)
    np.testing.assert_allclose(derivatives, expected, atol=2e-3)


def test_segments_of_the_true_model_join_up():
    """With no flux, a hidden state is constant, and shifting one segment's opens two gaps."""
    model = Model(lambda x, v: (-x, v), ["x", "z"], Network("x", "v"))
    data = Series(TIMES, {"x": np.exp(-TIMES)}, {"z": 2.0})
    shooting = Shooting(Loss(model, data, (), Standard()), segment=6, continuity=0.5)
    point = shooting.extended(np.zeros(model.size))
    assert shooting.evaluate(point[None])[0] < 1e-7
    point[-2] = 0.1
    (value,), (gradient,) = shooting.evaluate(point[None])
    assert value == pytest.approx(2 * 0.5 * 0.1**2, rel=1e-4)
    expected = differences(lambda p: shooting.evaluate(p[None])[0][0], point)
    np.testing.assert_allclose(gradient, expected, atol=1e-5)


def test_gradients_of_disagreement():
    fields = np.random.default_rng(0).normal(size=(5, 4, 3))

    def covariances(f):
        return np.array([np.cov(point.T, ddof=0) for point in f.transpose(1, 0, 2)])

    for gradient, measure in [
        (disagreement.determinant_gradient(fields), lambda f: np.linalg.det(covariances(f)).sum()),
        (disagreement.log_variance_gradient(fields), lambda f: np.log(f.var(axis=0)).sum()),
        (disagreement.bounded_volume(fields)[1], lambda f: disagreement.bounded_volume(f)[0]),
    ]:
        np.testing.assert_allclose(gradient.ravel(), differences(measure, fields), atol=1e-6)


def test_regions_cover_at_their_level():
    constants = [bands.squared_radius(5, dimensions) for dimensions in (1, 2, 3)]
    np.testing.assert_allclose(constants, [7.709, 25.47, 114.99], rtol=2e-4)
    mixing = [[1, 0.5, 0], [0, 2, 0], [0, 0, 0]]  # the third slope is known
    *members, truth = np.random.default_rng(1).normal(size=(6, 20_000, 3)) @ mixing
    # Hotelling's constant leaves out the error of the members' mean.
    truth = (truth - np.mean(members, axis=0)) / np.sqrt(1.2) + np.mean(members, axis=0)
    regions = bands.Ellipsoids(np.array(members))
    assert regions.holds(truth).mean() == pytest.approx(0.95, abs=0.006)
    units = np.array([1e-9, 1e6, 1])
    rescaled = bands.Ellipsoids(np.array(members) * units).holds(truth * units)
    np.testing.assert_array_equal(rescaled, regions.holds(truth))
    assert regions.holds(truth, "chi2").mean() < 0.8

    *members, truth = np.random.default_rng(2).normal(size=(6, 20_000))
    assert bands.trajectory_band(np.array(members)).holds(truth).mean() == pytest.approx(0.95, 0.01)
    with_lost = np.array([*members[:3], np.full(20_000, np.inf), np.full(20_000, np.nan)])
    assert bands.trajectory_band(with_lost).holds(truth).mean() == pytest.approx(0.95, 0.01)
    assert np.isnan(bands.trajectory_band(with_lost[2:], noise_variance=1).upper).all()
    assert bands.Band(*np.array([[0], [-1], [1]])).score(np.array([1.5])) == pytest.approx(22)


@pytest.fixture(scope="module")
def standard():
    return standard_ensemble(LOGISTIC, DATA, settings=QUICK)


def misfits(ensemble):
    errors = ensemble.simulate(DATA, TIMES)["x"] - DATA.observed["x"]
    return np.mean(errors**2, axis=1) / np.ptp(DATA.observed["x"]) ** 2


def spread(ensemble, x):
    return np.sqrt(ensemble.vector_field({"x": x}).covariance.item())


@pytest.mark.parametrize("settings", [Routing(members=3, iterations=60), Joint(members=3, reach=5)])
def test_members_keep_the_fit_and_part_beyond_it(standard, settings):
    copies = replace(standard, parameters=standard.parameters[:1])
    ensemble = mod_ensemble(copies, DATA, BEYOND, settings=settings)
    np.testing.assert_allclose(ensemble.losses, misfits(ensemble), rtol=1e-6)
    assert len(ensemble) == 3
    assert ensemble.losses.max() < 1e-3
    assert spread(ensemble, 2) > max(5 * spread(ensemble, 0.4), 0.1)
    again = mod_ensemble(copies, DATA, BEYOND, settings=settings)
    np.testing.assert_array_equal(again.parameters, ensemble.parameters)


def test_members_disagree_only_as_a_penalty_allows(standard):
    rare, settings = Series([0], start={"x": 0.02}), Joint(members=3, reach=30)
    times = np.linspace(0, 2, 9)
    free, bound = (
        mod_ensemble(standard, [DATA, rare], BEYOND, penalties, settings).simulate(rare, times)["x"]
        for penalties in ([], non_negative("rate", times, weight=1e3))
    )
    assert (free[:, -1] < 0).any()
    assert (bound > 0.015).all()


def test_a_broken_penalty_is_mended_and_does_not_loosen_the_fit(standard):
    ceiling = Penalty(lambda x: (x - 0.8).clip(0), np.arange(20.0))
    ensemble = mod_ensemble(standard, DATA, BEYOND, ceiling, Joint(members=3, rounds=10))
    assert ensemble.threshold == 1e-3 > misfits(ensemble).max()
    assert ensemble.simulate(DATA, [19])["x"].max() < 0.82


def test_one_flux_between_two_states_gives_one_direction():
    model = Model(lambda P, v: (-v, v - 0.3 * P), ["S", "P"], Network(["S"], ["v"]))
    states, rank = Field(model, {"S": [1, 2], "P": [3, 1]}).freedom(model.draw(1, 0)[0])
    assert (states.tolist(), rank) == ([0, 1], 1)
    model = replace(model, equations=lambda S, v: (-v, S**0.5))
    with pytest.raises(InputError, match="no value at S = -1, P = 3"):
        Field(model, {"S": [1, -1], "P": 3}).freedom(model.draw(1, 0)[0])


def test_laplace_draws_keep_near_the_data(standard):
    ensemble = laplace_ensemble(standard, DATA, Laplace(members=40))
    assert np.median(misfits(ensemble)) < 1e-3
    assert spread(ensemble, 2) > 3 * spread(ensemble, 0.4)


def test_mistakes_are_named(standard):
    impossible = QUICK.model_copy(update={"threshold": 1e-30, "most_starts": 2})
    with pytest.raises(InputError, match="Only 0 of 2 starts"):
        standard_ensemble(LOGISTIC, DATA, settings=impossible)
    with pytest.raises(InputError, match="below the threshold"):
        mod_ensemble(standard, DATA, BEYOND, settings=Joint(threshold=1e-30))
    with pytest.raises(InputError, match="Raise `max_steps`"):
        mod_ensemble(standard, DATA, BEYOND, settings=Joint(max_steps=1))
    with pytest.raises(InputError, match="'y' is not among"):
        mod_ensemble(standard, DATA, Region({"y": (0, 1)}))
    with pytest.raises(InputError, match="lower, upper"):
        Region({"x": (1, 0)})


def test_the_example_in_the_docs():
    page = (Path(__file__).parents[2] / "docs/mod.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    truth = 1 / (1 + 4 * np.exp(-names["later"]))
    band = names["band"]
    plain = bands.trajectory_band(names["starts"].simulate(names["data"], names["later"])["x"])
    assert band.holds(truth).mean() > 0.8 > 0.5 > plain.holds(truth).mean()
    assert band.upper[-1] - band.lower[-1] > 3 * (band.upper[10] - band.lower[10])
