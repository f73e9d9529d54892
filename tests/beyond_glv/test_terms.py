"""Formulas, and the generators of Study D."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import glvpinn
from glvpinn import InputError
from glvpinn.core.formula import as_factor, evaluate
from glvpinn.estimators.method import named_method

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
