"""Terms in the engine: their slopes, their equation, and the evidences that the search goes by."""

from dataclasses import replace

import numpy as np
import pytest

import glvpinn
from glvpinn.core.correction import Term
from glvpinn.core.solver import solve
from glvpinn.estimators.grey_box.ceiling import ceiling_over
from glvpinn.estimators.grey_box.library import families
from glvpinn.estimators.grey_box.model import Fitted
from glvpinn.estimators.grey_box.parts import Part
from glvpinn.estimators.grey_box.screening import screen
from glvpinn.estimators.grey_box.settings import GreyBoxSettings
from glvpinn.estimators.grey_box.subsets import predictives, refitted_to
from glvpinn.estimators.posterior.selection import find_peak
from glvpinn.forecasting.forward import simulate_forward
from glvpinn.inference.dynamics import steps_of
from glvpinn.inference.grid import lay_out
from glvpinn.inference.search import climb
from glvpinn.inference.sweep import Sweep

EVERY_OPERATION = "-sqrt(x) * tanh(y / L) + log(1 + own) * exp(-x / K) - y^1.5"
SETTINGS = GreyBoxSettings(library={"saturating": "x / (K + x)"}, noise="log")


@pytest.fixture(scope="module")
def plain():
    study = glvpinn.simulate("glv", species=3, replicates=4, seed=1).study
    peak = find_peak(study, SETTINGS)
    ceiling = ceiling_over(np.exp(peak.state.path), peak.model.grid.scaled, None, 0)
    return Fitted(peak, peak.model.prior, ceiling)


def parts():
    rng, ones = np.random.default_rng(0), np.ones(5)
    values = rng.normal(0, 0.1, 5)
    return [
        Part(Term("a", EVERY_OPERATION, 0, (1, 2)), values[:3], 0 * ones[:3], ones[:3], size=2.0),
        Part(
            Term("network", "", 0, (0, 1, 2)),
            values,
            0 * ones,
            ones,
            hidden=rng.normal(0, 0.5, (4, 5)),
        ),
        Part(Term("b", "x / (K + x)", 2, (0,)), values[3:], 0 * ones[:2], ones[:2]),
    ]


def slopes_of(function, point, step=1e-5):
    """By central differences, with the axes of `point` last."""
    nudges = step * np.eye(point.size).reshape(-1, *point.shape)
    changes = np.stack([function(point + n) - function(point - n) for n in nudges], axis=-1)
    return changes.reshape(*changes.shape[:-1], *point.shape) / (2 * step)


def test_the_slopes_match_finite_differences(plain):
    model, state = plain.with_parts(parts())
    terms, theta, rng = model.terms, state.theta, np.random.default_rng(1)
    x, directions = rng.uniform(0.1, 2, (7, 3)), rng.normal(size=(7, 3, 3))
    _, by_state, by_theta = terms.at(x, theta)
    expected = slopes_of(lambda logs: terms.at(x * np.exp(logs), theta)[0], np.zeros(3))
    np.testing.assert_allclose(by_state, expected, atol=1e-5)
    expected = slopes_of(lambda theta: terms.at(x, theta)[0], theta).sum(axis=2)
    np.testing.assert_allclose(by_theta, expected[..., terms.linear :], atol=1e-5)
    expected = slopes_of(lambda t: np.sum(terms.at(x, t)[1] * directions / x[:, None]), theta, 1e-3)
    found = terms.along(x, theta, directions)
    np.testing.assert_allclose(found, expected[:, terms.linear :], rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("height", [0.01, 50])
def test_the_penalty_is_the_growth_at_the_ceiling(plain, height):
    scaled = plain.peak.model.grid.scaled
    ceiling = ceiling_over(
        np.random.default_rng(0).uniform(0.01, 0.2, (30, 3)), scaled, height, 100
    )
    model, state = replace(plain, ceiling=ceiling).with_parts(parts())
    equation, expected = model.parameters(state.theta), 0
    for target in (0, 2):
        x = np.where(np.arange(3) == target, height, ceiling.states * scaled.abundance_units)
        growth = scaled.time_unit * equation.rate(x.T, np.zeros((1, 1)))[target]
        expected += 100 * np.mean(growth.clip(0) ** 2)
    excess, slopes = model.terms.penalty(state.theta)
    assert np.sum(excess**2) == pytest.approx(expected)
    assert (expected > 0) == (height < 1)
    changes = slopes_of(lambda theta: model.terms.penalty(theta)[0], state.theta)
    np.testing.assert_allclose(slopes, changes.sum(axis=2), atol=1e-5)


def test_the_engine_the_solver_and_forecasts_follow_one_equation(plain):
    model, state = plain.with_parts(parts())
    scaled, equation = model.grid.scaled, model.parameters(state.theta)
    subject = scaled.study.subjects[0]
    grid = lay_out(scaled.only([subject]), model.grid.courses, [np.arange(80) / 8])
    exact = solve(equation, subject.abundances[0], grid.time, subject.perturbations, ["pulse"], 1e3)
    state = state.moved(model.grid, grid)
    still = {name: 0 * getattr(state, name) for name in ("jumps", "offsets", "loadings")}
    state = replace(state, path=np.log(exact / scaled.abundance_units), **still)
    assert np.abs(steps_of(replace(model, grid=grid), state).disturbance[1:]).max() < 1e-5
    design = replace(subject, abundances=exact[np.isin(grid.time, subject.times)])
    forecast = simulate_forward(glvpinn.Fit(scaled.study, equation), design, draws=1, seed=0)
    np.testing.assert_allclose(forecast.states[0], design.abundances, rtol=3e-3)


def test_screening_foretells_the_evidence_of_a_refit(plain):
    fitted, x = plain.refitted(parts()[2:]), np.exp(plain.peak.state.path)
    acting, rng = np.ones((3, 3), dtype=bool), np.random.default_rng(0)
    offers = screen(fitted, families(SETTINGS, plain.peak.model.grid.scaled, acting, x, rng))

    def evidence(parts):
        return climb(*fitted.with_parts(parts), 6, learn=False).log_evidence

    # Those that promise most are the ones that matter, and they move the paths least.
    offers = [offer for offer in offers if offer.target == 2 and offer.gain > -6]
    gains = np.array([evidence(offer.parts) for offer in offers]) - evidence(fitted.parts)
    assert {len(offer.parts) for offer in offers} == {0, 1, 2}
    # Screening is linear, and can misjudge a term whose constant then moves far.
    close = np.abs([offer.gain for offer in offers] - gains) < 1.5
    assert close.mean() > 0.8
    assert close[gains > 0].all()


def test_a_held_out_subject_adds_its_predictive_density_to_the_evidence(plain):
    *rest, held = plain.peak.model.grid.scaled.study.subjects
    trained = refitted_to(plain, rest)
    model, state = trained.peak.model, trained.peak.state
    # The reference starts from the subject's raw readings, and climbs until nothing changes.
    both = plain.peak.model, state.moved(model.grid, plain.peak.model.grid)
    ends = [climb(*start, 30, learn=False) for start in (both, (model, state))]
    more, less = (Sweep(end.model, end.state, None).run().log_evidence for end in ends)
    assert predictives(trained, [held], plain.peak) == pytest.approx([more - less], abs=0.5)
