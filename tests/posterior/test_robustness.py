"""What must not change a fit, and awkward data that must not break it."""

from dataclasses import replace

import numpy as np
import pytest

import glvpinn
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
