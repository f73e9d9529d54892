"""What must not change a fit, and awkward data that must not break it."""

from dataclasses import replace

import numpy as np
import pytest

import glvpinn
from glvpinn.core.study import Study, Subject
from glvpinn.estimators.units import Units


def changed(study, change):
    """`change` gets the abundances as (subjects, samples, taxa), and alters them in place."""
    abundances = np.array([subject.abundances for subject in study.subjects])
    change(abundances)
    pairs = zip(study.subjects, abundances, strict=True)
    return study.with_subjects(replace(subject, abundances=x) for subject, x in pairs)


def test_the_seed_alone_decides_the_draws(small, small_fit):
    again, other = (glvpinn.fit(small.study, seed=seed) for seed in (0, 1))
    np.testing.assert_array_equal(again.draws.as_matrix(), small_fit.draws.as_matrix())
    np.testing.assert_array_equal(again.noise.measurement, small_fit.noise.measurement)
    assert not np.isin(other.draws.growth, small_fit.draws.growth).any()


def test_rescaling_time_taxa_and_doses_only_rescales_the_answer(small, small_fit):
    # Powers of two leave the rounding as it is, and with it the chain's path.
    units = Units(16.0, 2.0 ** np.arange(-20, 44, 16), 4.0)
    restored = units.restore(glvpinn.fit(units.rescale(small.study)), small.study)
    np.testing.assert_allclose(restored.draws.as_matrix(), small_fit.draws.as_matrix(), rtol=1e-9)


@pytest.mark.parametrize("sample", [0, 8, 20], ids=["first", "middle", "last"])
def test_one_wild_reading_hardly_moves_the_fit(small, small_fit, sample):
    def spike(abundances):
        abundances[1, sample, 2] *= 1e10

    fit = glvpinn.fit(changed(small.study, spike))
    assert (fit.status, fit.noise.kind) == ("ok", "log")
    # A link that is off in nearly every draw has hardly any SD.
    sd = small_fit.sd.as_matrix().clip(0.01)
    assert np.abs((fit.estimate.as_matrix() - small_fit.estimate.as_matrix()) / sd).max() < 2
    assert np.median(fit.sd.as_matrix() / sd) < 1.5


def test_a_taxon_detected_once_gets_a_warning_and_no_sign(small):
    def hide(abundances):
        abundances[:, :, 3] = 0
        abundances[0, 10, 3] = 0.5

    fit = glvpinn.fit(changed(small.study, hide))
    assert fit.status == "ok"
    assert any("species_4" in warning and "detected" in warning for warning in fit.warnings)
    table = fit.parameter_table()
    rare = (table.target == "species_4") | (table.source == "species_4")
    assert set(table.verdict[rare]) == {"undetermined"}
    assert set(table.verdict[~rare & (table.kind == "growth")]) == {"positive"}


@pytest.mark.parametrize("value", [0.0, 3.0, np.nan])
def test_a_taxon_that_never_changes_is_harmless(value):
    study = glvpinn.simulate("sparse", seed=1).study
    fit = glvpinn.fit(changed(study, lambda x: x[..., 0].fill(value)), settings={"draws": 50})
    assert fit.usable
    assert (fit.estimate.growth[1:] > 0).all()


def logistic_study(times, seed, noise=0.05, taxa=3):
    """No interactions, growth rates from 0.6 to 1, and capacities of 1."""
    rng, times = np.random.default_rng(seed), np.array(times, dtype=float)
    growth, subjects = np.linspace(0.6, 1, taxa), []
    for name in "abcde":
        start = rng.uniform(0.02, 0.3, taxa)
        x = 1 / (1 + (1 / start - 1) * np.exp(-np.outer(times, growth)))
        x *= rng.lognormal(0, noise, x.shape)
        subjects.append(Subject(name, times, x, np.full(taxa, -np.inf)))
    return Study(tuple("ABCD"[:taxa]), tuple(subjects)), growth


def signed_links(fit):
    rows = fit.parameter_table().query("kind == 'interaction' and target != source")
    return rows.verdict.isin(["positive", "negative"]).sum()


def test_hourly_samples_resolve_rates_that_the_daily_ones_would_not():
    study, growth = logistic_study([0, 1, 2, 3, 4, 6, *range(24, 200, 24)], seed=0)
    fit = glvpinn.fit(study)
    np.testing.assert_allclose(fit.estimate.growth, growth, rtol=0.15)
    assert signed_links(fit) == 0
    assert not any("too far apart" in warning for warning in fit.warnings)


def test_a_warning_says_when_all_samples_are_too_far_apart():
    fit = glvpinn.fit(logistic_study(range(0, 200, 24), seed=0)[0])
    assert any("too far apart" in warning for warning in fit.warnings)


@pytest.mark.parametrize("seed", range(3))
def test_coarse_rounding_is_not_taken_for_interactions(seed):
    study, _ = logistic_study(range(16), seed, noise=0.01, taxa=4)
    assert signed_links(glvpinn.fit(changed(study, lambda x: x.round(1, out=x)))) == 0


def test_a_taxon_never_detected_stays_rare_in_any_unit():
    study, _ = logistic_study(range(8), seed=0)
    tiny = changed(study, lambda x: np.multiply(x, [1e-6, 1e-6, 0], out=x))
    last = np.median(glvpinn.fit(tiny).forecast(draws=50).forecast.states[:, -1], axis=0)
    assert last[2] < 0.05 * last[0]


def test_a_taxon_that_died_out_shows_no_response_to_a_later_drug():
    simulation = glvpinn.simulate("different_ic", seed=584)  # One taxon falls to 1e-10 by then.
    fit = glvpinn.fit(simulation.study)
    errors = fit.estimate.susceptibility - simulation.truth.susceptibility
    assert np.abs(errors).max() < 0.5  # The whole range of the true values.
