"""Formulas, the generators of Study D, and the filter with terms beyond gLV."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import glvpinn
from glvpinn import InputError
from glvpinn.core.correction import Term
from glvpinn.core.formula import as_factor, evaluate
from glvpinn.core.solver import solve
from glvpinn.estimators.grey_box.ceiling import ceiling_over
from glvpinn.estimators.grey_box.likelihood import Corrected, Part
from glvpinn.estimators.method import named_method
from glvpinn.estimators.posterior.course import rescale
from glvpinn.estimators.posterior.kalman import PREDICTED
from glvpinn.estimators.posterior.selection import UNHEEDED
from glvpinn.forecasting.forward import simulate_forward

EVERY_OPERATION = "-sqrt(x) * tanh(y / L) + log(1 + own) * exp(-x / K) - y^1.5"


def test_a_formula_means_what_it_would_in_mathematics():
    x, y, own, k, second = values = 0.3, 0.7, 1.1, 0.5, 2.0
    expected = -np.sqrt(x) * np.tanh(y / second) + np.log(1 + own) * np.exp(-x / k) - y**1.5
    assert evaluate(EVERY_OPERATION, values, np) == pytest.approx(expected)
    assert evaluate("x", values, np) == x
    assert as_factor("x**2 - K", {"x": "[K]", "K": "3"}) == "([K]^2 - 3)"


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x / (K + z)", "'z' cannot be part"),
        ("print(x)", "cannot be part"),
        ("x.real", "cannot be part"),
        ("x /", "no formula"),
        ("y / K", "needs an acting taxon x"),
        ("log(x)", "no limit"),
        ("x / y", "no limit"),
        ("x / L", "second acting taxon"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, message):
    with pytest.raises(InputError, match=message):
        named_method("grey_box", {"library": {"mine": formula}})


@pytest.mark.parametrize("name", ["saturating", "higher_order", "saturating_product"])
def test_generators_keep_their_rules(name):
    simulation = glvpinn.simulate(name, seed=3)
    truth, extra = simulation.truth, simulation.truth.correction

    def added(x):
        rates = np.zeros(6)
        for term, (a, k, second) in zip(extra.terms, extra.values, strict=True):
            one, other = x[term.sources[0]], x[term.sources[-1]]
            rates[term.target] = (
                a
                * {
                    "saturating": one / (k + one),
                    "higher_order": one * other,
                    "saturating_product": one / (k + one) * other / (second + other),
                }[name]
            )
        return rates

    def slope(t, x):
        pulse = truth.susceptibility[:, 0] * (5 <= t < 7)
        return x * (truth.growth + truth.interactions @ x + pulse + added(x))

    test = simulation.tests[-1]
    path = solve_ivp(slope, (0, 10), test.abundances[0], t_eval=test.times, rtol=1e-9, atol=1e-12)
    np.testing.assert_allclose(test.abundances, path.y.T, rtol=1e-5)
    assert (len(simulation.study.subjects), len(simulation.tests)) == (12, 10)
    assert len({term.target for term in extra.terms}) == 3
    assert all(term.target not in term.sources for term in extra.terms)
    if name == "saturating":
        assert all(truth.interactions[t.target, t.sources[0]] == 0 for t in extra.terms)
    x = np.vstack(simulation.clean)
    assert 1e-4 <= x.min() < x.max() < 5
    linear = np.column_stack([x, x[:, 0] ** 0, np.tile((test.times >= 5) & (test.times < 7), 12)])
    squares = np.linalg.lstsq(linear, np.array([added(row) for row in x]))[1]
    strengths = np.sqrt(squares[squares > 0] / len(x))
    assert 0.05 <= strengths.min() <= strengths.max() <= 0.1


@pytest.fixture(params=[0, 1], ids=["growing at the ceiling", "bounded"])
def corrected(request):
    rng = np.random.default_rng(0)
    study = glvpinn.simulate("glv", species=3, replicates=2, samples=9, seed=1).study
    scaled, hidden, ones = rescale(study), rng.normal(0, 0.5, (4, 5)), np.ones(5)
    parts = [
        Part(Term("a", EVERY_OPERATION, 0, (1, 2)), *[ones[:3]] * 3, size=2.0),
        Part(Term("network", "", 0, (0, 1, 2)), *[ones] * 3, hidden=hidden),
        Part(Term("b", "x / (K + x)", 2, (0,)), *[ones[:2]] * 3),
    ]
    ceiling = ceiling_over(rng.uniform(0.1, 1, (3, 30)), scaled, (0.01, 50)[request.param], 100)
    likelihood = Corrected(scaled, "log", parts, ceiling)
    likelihood.reach = 0.01
    theta = rng.normal(0, 0.2, likelihood.shape)
    theta[:, 0] += 1
    theta[:, 1:4] -= np.eye(3)
    return likelihood, theta


def test_the_gradient_matches_finite_differences(corrected):
    (likelihood, theta), levels = corrected, np.full(7, -1.5)
    nudges = 1e-5 * np.eye(theta.size).reshape(-1, *theta.shape)
    changes = [
        likelihood.value(theta + n, levels) - likelihood.value(theta - n, levels) for n in nudges
    ]
    slope = likelihood.gradient(theta, levels)[1].ravel()
    np.testing.assert_allclose(slope, np.array(changes) / 2e-5, rtol=1e-3, atol=1e-3)


def test_the_penalty_is_the_squared_growth_at_the_ceiling(corrected):
    (likelihood, theta), levels = corrected, np.full(7, -1.5)
    scaled, model, (states, heights, _) = (
        likelihood.scaled,
        likelihood.parameters(theta),
        likelihood.ceiling,
    )
    expected = 0
    for target in (0, 2):
        x = np.where(np.arange(3) == target, heights, states) * scaled.abundance_units
        growth = scaled.time_unit * model.rate(x.T, np.zeros((1, 1)))[target]
        expected += 100 * np.mean(growth.clip(0) ** 2) / 2
    free = likelihood.on(scaled).value(theta, levels)
    assert likelihood.value(theta, levels) - free == pytest.approx(expected, rel=1e-5, abs=1e-9)
    assert (expected > 0) == (heights.max() < 1)


def test_the_filter_the_solver_and_forecasts_follow_one_equation(corrected):
    likelihood, theta = corrected
    study, model = likelihood.scaled.study, likelihood.parameters(theta)
    subject = study.subjects[0]
    likelihood.value(theta, np.full(7, UNHEEDED))
    samples = np.isin(likelihood.scaled.node_times(subject), subject.times).nonzero()[0]
    filtered = likelihood.tape.nodes[samples, PREDICTED] * likelihood.scaled.abundance_units
    exact = solve(model, filtered[0], subject.times, subject.perturbations, ["pulse"], 1e3)
    np.testing.assert_allclose(filtered, exact, rtol=1e-5)
    design = replace(subject, abundances=exact)
    forecast = simulate_forward(glvpinn.Fit(study, model), design, draws=1, seed=0)
    np.testing.assert_allclose(forecast.states[0], exact, rtol=3e-3)
