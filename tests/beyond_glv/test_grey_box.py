"""`grey_box` against known terms, and everything that is made from its fits."""

import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import ttest_1samp

import glvpinn
from glvpinn import InputError
from glvpinn.core.solver import solve
from glvpinn.estimators.grey_box.misfit import HeldOut
from glvpinn.estimators.units import Units
from glvpinn.evaluation.stability import assess_stability
from glvpinn.forecasting.forward import simulate_forward
from glvpinn.report.equations import equations
from glvpinn.report.page import render_report
from glvpinn.studies.missing.fitting import forecast_scores

BRIEF = {"draws": 150, "folds": 3}
SMALL = {"species": 4, "replicates": 9, "test_starts": 4}
HINT = "--method grey_box"


def simulated(name, seed=0, **terms):
    return glvpinn.simulate(name, seed=seed, **SMALL, terms={"count": 1, **terms})


@pytest.fixture(scope="module")
def saturating():
    """In hours and cells."""
    simulation = simulated("saturating")
    study = Units(1 / 24, np.full(4, 1e-8)).rescale(simulation.study)
    return simulation, glvpinn.fit(study, "grey_box", settings=BRIEF)


@pytest.fixture(scope="module")
def nameless():
    simulation = simulated("saturating_product")
    return simulation, glvpinn.fit(simulation.study, "grey_box", settings=BRIEF)


def test_a_term_is_named_and_measured_in_the_users_units(saturating, tmp_path):
    simulation, fit = saturating
    ((term,), ((size, half, _),)) = (
        simulation.truth.correction.terms,
        simulation.truth.correction.values,
    )
    target, source = (fit.study.taxa[i] for i in (term.target, *term.sources))
    glvpinn.save(fit, tmp_path)
    (row,) = pd.read_csv(tmp_path / "terms.csv").itertuples()
    assert (row.target, row.form, row.source, row.stability) == (target, "saturating", source, 1)
    assert row.estimate == pytest.approx(size / 24, rel=0.15)
    assert pytest.approx(half * 1e8, rel=0.3) == row.K
    assert row.lower < row.estimate < row.upper
    assert json.loads((tmp_path / "fit.json").read_text())["misfit_detected"] is True
    assert (
        fit.parameter_table().set_index(["target", "source"]).verdict[target, source] == "nonlinear"
    )
    (equation,) = equations(fit)
    assert equation.text.startswith(f"d log[{target}]/dt")
    assert equation.text in (tmp_path / "report.html").read_text()
    pd.testing.assert_frame_equal(glvpinn.load(tmp_path).forecast().table(), fit.forecast().table())


def test_the_network_supplies_what_the_library_lacks(nameless):
    simulation, fit = nameless
    plain = glvpinn.fit(simulation.study, settings={"draws": 150})
    ours, theirs = (forecast_scores(each, simulation, 0) for each in (fit, plain))
    assert ours["forecast_rmse"] < 0.5 * theirs["forecast_rmse"]
    assert ours["coverage"] > 0.85
    (true,), (part,) = simulation.truth.correction.terms, fit.estimate.correction.unnamed
    assert (part.target, set(part.sources)) == (true.target, set(true.sources))
    assert HINT in render_report(plain)
    assert HINT not in render_report(fit)


def test_a_users_own_form_is_found_under_its_name():
    formula = "x^2 / (K^2 + x^2)"
    simulation = simulated("saturating", formula=formula, constants=[0.3, 0.4])
    fit = glvpinn.fit(simulation.study, "grey_box", settings=BRIEF | {"library": {"hill": formula}})
    best = fit.term_table().iloc[0]
    assert best.form == "hill"
    assert pytest.approx(simulation.truth.correction.values[0, 1], rel=0.15) == best.K


@pytest.mark.parametrize("name", ["glv", "varied_growth"])
def test_true_glv_gets_the_plain_fit_and_no_terms(name, tmp_path):
    study = glvpinn.simulate(name, **SMALL).study
    fit, plain = (glvpinn.fit(study, m, settings={"draws": 60}) for m in ("grey_box", "posterior"))
    assert fit.diagnostics["misfit_detected"] is False
    np.testing.assert_array_equal(fit.draws.as_matrix(), plain.draws.as_matrix())
    glvpinn.save(fit, tmp_path)
    assert pd.read_csv(tmp_path / "terms.csv").empty
    assert name != "glv" or HINT not in render_report(plain)


def test_no_term_is_reported_without_passing_the_test():
    study = simulated("saturating").study
    strict = glvpinn.fit(study, "grey_box", settings=BRIEF | {"false_alarms": 1e-12})
    assert strict.diagnostics["misfit_p_value"] < 0.01
    two = glvpinn.fit(study.with_subjects(study.subjects[:2]), "grey_box", settings=BRIEF)
    assert (strict.diagnostics["misfit_detected"], two.diagnostics["misfit_detected"]) == (
        False,
        None,
    )
    assert strict.estimate.correction is two.estimate.correction is None
    assert "3 or more subjects" in two.warnings[-1]


def test_the_p_value_is_that_of_a_paired_t_test():
    gains = np.array([3, -1, 40, 0, 2.5])
    expected = ttest_1samp(np.arcsinh(gains), 0, alternative="greater").pvalue
    assert HeldOut(gains, {}).p_value == pytest.approx(expected)
    assert HeldOut(0 * gains, {}).p_value == 1


def test_steady_states_are_where_the_whole_equation_ends_up(nameless):
    fit = replace(nameless[1], draws=None)
    end = solve(fit.estimate, fit.study.typical_abundances, np.array([0, 500]), [], ["pulse"], 1e3)
    np.testing.assert_allclose(assess_stability(fit).whole.abundances[0], end[-1], atol=1e-4)


@pytest.mark.parametrize("case", ["saturating", "nameless"])
def test_exports_hold_the_terms_and_the_network(case, request, tmp_path):
    roadrunner = pytest.importorskip("roadrunner")
    _, fit = request.getfixturevalue(case)
    subject = fit.study.subjects[0]
    glvpinn.export(fit, tmp_path / "m.xml", "sbml", subject=subject.name)
    runner = roadrunner.RoadRunner(str(tmp_path / "m.xml"))
    runner.integrator.relative_tolerance = 1e-9
    path = np.array(runner.simulate(times=list(subject.times)))[:, 1:]
    exact = solve(fit.estimate, path[0], subject.times, subject.perturbations, ["pulse"], 1e12)
    np.testing.assert_allclose(path, exact, rtol=1e-5)
    if case == "saturating":
        glvpinn.export(fit, tmp_path / "d.nc", "netcdf")
        drawn = xr.load_dataset(tmp_path / "d.nc", group="posterior").term.sel(constant="a")
        assert float(drawn.mean()) == pytest.approx(fit.term_table().estimate[0])


def test_a_graph_shows_the_whole_effect_of_a_saturating_link(saturating, tmp_path):
    _, fit = saturating
    (term,) = fit.term_table().itertuples()
    glvpinn.export(fit, tmp_path / "n.graphml", "graphml")
    edge = nx.read_graphml(tmp_path / "n.graphml").edges[term.source, term.target]
    x = fit.study.typical_abundances[fit.study.taxa.index(term.source)]
    assert edge["terms"] == "saturating"
    assert edge["effect"] == pytest.approx(edge["estimate"] * x + term.estimate * x / (term.K + x))


def test_calibration_counts_detections_and_skips_nonlinear_links(saturating):
    _, fit = saturating
    (term,), result = fit.term_table().itertuples(), glvpinn.calibrate(fit, simulations=1)
    scored = result.parameters.set_index(["target", "source"]).rmse
    assert list(scored.index[scored.isna()]) == [(term.target, term.source)]
    assert result.summary.misfit_detected.iloc[-1] == 1


def test_growth_is_the_rate_in_an_empty_habitat(nameless):
    estimate = nameless[1].estimate
    np.testing.assert_allclose(
        estimate.rate(np.zeros((4, 1)), np.zeros((1, 1)))[:, 0], estimate.growth
    )


def test_mod_bands_are_wider_and_hold_the_truth_far_from_the_data(nameless):
    simulation, fit = nameless
    sources = simulation.truth.correction.terms[0].sources
    question = {"start": {fit.study.taxa[source]: 3 for source in sources}, "until": 6}
    usual, wide = (glvpinn.forecast(fit, bands=bands, **question) for bands in ("draws", "mod"))
    design = wide.design
    truth = solve(
        simulation.truth, design.abundances[0], design.times, design.perturbations, ["pulse"], 1e3
    )
    usual, wide = (answer.table().assign(truth=truth.ravel())[4:] for answer in (usual, wide))
    assert (wide.upper - wide.lower).median() > 1.2 * (usual.upper - usual.lower).median()
    assert wide.truth.between(wide.lower, wide.upper).mean() > 0.9


def test_a_neural_ode_learns_the_dynamics_and_their_nearest_glv():
    simulation = glvpinn.simulate("glv", species=2, replicates=10, noise=0.02)
    fit = glvpinn.fit(simulation.study, "neural_ode", settings={"width": 8})
    scores = forecast_scores(fit, simulation, 0)
    assert scores["forecast_rmse"] < 0.1
    assert scores["coverage"] > 0.6
    np.testing.assert_allclose(fit.estimate.as_matrix(), simulation.truth.as_matrix(), atol=0.1)
    untrained = {"width": 8, "adam_steps": 0, "iterations": 0}
    assert fit.status == "ok"
    assert glvpinn.fit(simulation.study, "neural_ode", settings=untrained).status == "not_converged"


def test_the_members_spread_gives_students_prediction_interval():
    simulation = glvpinn.simulate("glv", species=1, perturbations=[])
    truth = replace(simulation.truth, interactions=np.zeros((1, 1)), growth=np.zeros(1))
    rates = np.array([-0.02, -0.01, 0, 0.01, 0.02])
    members = replace(truth.map(lambda block: np.stack([block] * 5)), growth=rates[:, None])
    fit, test = glvpinn.Fit(simulation.study, truth, members=members), simulation.tests[0]
    states = simulate_forward(fit, test, draws=20_000, seed=0).states
    upper = np.quantile(np.log(states[:, -1] / states[:, 0]), 0.975)
    assert upper == pytest.approx(2.776 * 10 * rates.std(ddof=1) * np.sqrt(1.2), rel=0.05)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"members": 3}, "cannot be averaged"),
        ({"known_terms": [{"form": "saturatin", "target": "a"}]}, "Did you mean 'saturating'"),
        ({"known_terms": [{"form": "higher_order", "target": "a"}]}, "takes 2 sources"),
        ({"known_terms": [{"form": "saturating", "target": "a", "sources": ["b"]}]}, "no taxon"),
    ],
)
def test_bad_settings_name_their_cause(settings, message):
    with pytest.raises(InputError, match=message):
        glvpinn.fit(simulated("saturating").study, "grey_box", settings=settings)
