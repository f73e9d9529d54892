"""Forecasts with offsets, time courses and influences, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from glvpinn.core.fit import Fit
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Sequencing, Study, Subject
from glvpinn.core.variation import TimeCourse, Variation
from glvpinn.evaluation.calibration import simulated_studies
from glvpinn.evaluation.protocol import design_of, folds_of
from glvpinn.evaluation.residuals import equation_curve
from glvpinn.forecasting import forward
from glvpinn.forecasting.forward import simulate_forward


def subject(name="a", times=(0, 1, 2), group="g"):
    times = np.array(times, dtype=float)
    return Subject(name, times, np.ones((len(times), 1)), np.array([-np.inf]), group=group)


def fit_with(growth=(0.0,), own=0.0, **parts):
    """One taxon in the subjects a and b, with one draw for each value of `growth`."""
    rows = len(growth)
    draws = Parameters(np.c_[list(growth)], np.full((rows, 1, 1), own), np.zeros((rows, 1, 0)))
    shapes = dict.fromkeys(("growth_offsets", "limitation_offsets"), (rows, 2, 1))
    shapes |= dict.fromkeys(("growth_spread", "limitation_spread", "drift"), (rows, 1))
    shapes |= {"memory": rows, "persistence": rows, "loadings": (rows, 1, "loadings" in parts)}
    values = {"memory": 1.0, "persistence": 1.0} | parts
    arrays = {k: np.zeros(np.array(shape, int)) + values.get(k, 0) for k, shape in shapes.items()}
    variation = Variation(courses=parts.get("courses", ()), **arrays)
    study = Study(("x",), (subject(), subject("b", group="h")))
    return Fit(study, draws.map(lambda block: block.mean(axis=0)), draws=draws, variation=variation)


def course(edges, *draws, group="g"):
    return TimeCourse((group,), np.array(edges, float), np.array(draws, float)[..., None])


def logs(fit, design, draws=1):
    return np.log(simulate_forward(fit, design, draws=draws, seed=0, ceiling=1e30).states[..., 0])


def test_own_offsets_and_course_follow_another_solver():
    fit = fit_with(
        [1.0],
        -0.5,
        growth_offsets=[[9.0], [0.3]],
        limitation_offsets=[[9.0], [-0.4]],
        courses=(course([0, 4], [5]), course([1, 1.5, 2.5, 4], [0.5, -2, 1], group="h")),
    )

    def slope(t, x):
        return x * (1.3 + (0.5 if t < 1.5 else -2 if t < 2.5 else 1) - 0.5 * np.exp(-0.4) * x)

    exact = solve_ivp(slope, (0, 4), [1], t_eval=[0, 2, 4], rtol=1e-9).y
    np.testing.assert_allclose(np.exp(logs(fit, subject("b", (0, 2, 4), "h"))), exact, rtol=5e-3)


def test_a_new_subject_draws_its_offsets():
    fit = fit_with(growth_offsets=5.0, growth_spread=0.2)
    ends = logs(fit, subject("new"), 4000)[:, -1]
    assert (ends.mean(), ends.std()) == pytest.approx((0, 0.4), abs=0.02)
    fit = fit_with([1.0], -1.0, limitation_spread=0.3)
    assert logs(fit, subject("new", (0, 15)), 2000)[:, -1].std() == pytest.approx(0.3, rel=0.05)


def test_an_unknown_group_takes_each_course_in_some_draws():
    fit = fit_with(courses=(course([0, 2], [1]), course([0, 1, 2], [-1, -2], group="h")))
    ends, counts = np.unique(logs(fit, subject(group="?"), 1000)[:, -1].round(6), return_counts=1)
    assert ends.tolist() == [-3, 2]
    assert counts.min() > 440


@pytest.mark.parametrize("times", [(2, 8), (2, 2.1, 3, 8), (4, 8)])
def test_beyond_its_edges_a_course_has_the_moments_of_its_process(times):
    memory, drift, wait, span = 3.0, 0.2, times[0] - 2, 8 - times[0]
    fit = fit_with(courses=(course([0, 1, 2], [7, 0.5]),), drift=drift, memory=memory)
    ends = logs(fit, subject(times=times), 8000)[:, -1]
    reach = memory * -np.expm1(-span / memory)
    at_start = drift**2 * memory / 2 * -np.expm1(-2 * wait / memory)
    gained = (drift * memory) ** 2 * (span - 2 * reach - memory / 2 * np.expm1(-2 * span / memory))
    assert ends.mean() == pytest.approx(0.5 * np.exp(-wait / memory) * reach, abs=0.04)
    assert ends.var() == pytest.approx(gained + at_start * reach**2, rel=0.05)


@pytest.mark.parametrize("persistence", [0.05, 3.0])
def test_influences_give_a_steady_taxon_the_variance_of_filtered_noise(persistence):
    fit = fit_with([2.0], -2.0, loadings=0.1, persistence=persistence)
    variance = logs(fit, subject(times=(0, 4)), 6000)[:, -1].var()
    assert variance == pytest.approx(0.1**2 / (2 * (2 + 1 / persistence)), rel=0.07)


def test_rows_stay_with_their_draws():
    growth = np.random.default_rng(0).normal(0, 0.1, 37)
    rates = 0.25 - growth[:, None] / 2
    fit = fit_with(
        growth, growth_offsets=-growth[:, None, None] / 2, courses=(course([0, 2], *rates),)
    )
    for draws in (5, 37, 100):
        np.testing.assert_allclose(logs(fit, subject(), draws)[:, -1], 0.5)
    curve = equation_curve(fit, 0)
    np.testing.assert_allclose(curve.mean[:, 0], np.exp(0.25 * curve.times))
    exact = Noise("log", np.zeros((37, 1)), np.zeros(1), np.zeros((37, 1)))
    own = replace(fit.variation, growth_offsets=0 * fit.variation.growth_offsets)
    for truth, study in simulated_studies(replace(fit, noise=exact, variation=own), 3, 0)[0]:
        assert np.log(study.subjects[1].abundances[-1]) == pytest.approx(truth.growth + 0.5)


def test_a_change_meets_the_same_course_and_no_influences():
    courses = (course([0, 2], [-1], group="h"), course([0, 2], [0.1]))
    fit = fit_with(courses=courses, drift=0.05, loadings=0.5)
    change = fit.forecast(subject="a", start={"x": 1.001}, until=5, points=6, draws=200).change
    np.testing.assert_allclose(change[:, 2], 0.001 * np.exp(0.2))
    assert (change > 0).all()
    assert change[:, -1].std() > 0


def test_reads_get_their_depths_and_a_design_hides_its_totals(monkeypatch):
    seen = []
    monkeypatch.setattr(forward, "measure", lambda *given: seen.append(given[4]) or given[2])
    sequencing = Sequencing(np.array([10.0, 20, 30, 40, 90]), np.ones((5, 2)))
    whole = replace(subject(times=range(5)), sequencing=sequencing)
    (fold,) = folds_of(Study(("x",), (whole,)))
    noise = Noise("reads", np.zeros((1, 1)), np.zeros(1), np.zeros((1, 1)))
    fit = Fit(fold.training, fit_with().estimate, noise=noise)
    design = design_of(fold.held_out[0], fold.training)
    assert np.isnan(design.sequencing.totals).all()
    simulate_forward(fit, design, draws=1, seed=0, measured_start=True)
    simulate_forward(fit, subject(), draws=1, seed=0)
    assert [depths.tolist() for depths in seen] == [[40], [40, 90], [25, 25, 25]]
