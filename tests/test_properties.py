"""What must hold for any data. Hypothesis draws the same examples in every run."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import glvpinn
from glvpinn.core.correction import Layer
from glvpinn.estimators.order import in_name_order
from glvpinn.estimators.units import Units
from glvpinn.io.saved import save_fit
from glvpinn.io.write import plain_tables

seeded = settings(derandomize=True, deadline=None, max_examples=4, phases=[Phase.generate])
SEEDS = st.integers(0, 10**6)
BRIEF = {
    "posterior": {"draws": 50},
    "fast_pinn": {"draws": 20},
    "ridge": {},
    "spline": {},
    "scaling": {"steps": 10, "width": 4},
}


def small(seed, generator="sparse"):
    return glvpinn.simulate(generator, seed=seed, species=3, replicates=3, samples=14).study


@pytest.mark.parametrize("method", BRIEF)
@settings(seeded, max_examples=2)
@given(SEEDS)
def test_no_estimate_depends_on_the_order_of_rows(method, seed):
    tables = plain_tables(small(seed))
    data, windows = tables["data.csv"], tables["perturbations.csv"]
    mixed = (table.sample(frac=1, random_state=seed) for table in (data, windows))
    first, second = (
        glvpinn.fit(rows, method, perturbations=doses, settings=BRIEF[method])
        .parameter_table()
        .set_index(["kind", "target", "source"])
        .sort_index()
        for rows, doses in ((data, windows), mixed)
    )
    pd.testing.assert_frame_equal(first, second, check_exact=True)


@seeded
@given(SEEDS, st.permutations(range(3)), st.permutations(range(3)))
def test_the_posterior_ignores_the_order_of_taxa_and_subjects(seed, taxa, subjects):
    study = small(seed)
    first, second = (
        glvpinn.fit(each, settings=BRIEF["posterior"]).parameter_table()
        for each in (study, study.reordered(taxa, subjects))
    )
    both = first.merge(second, on=["kind", "target", "source"], validate="1:1")
    assert both.estimate_x.tolist() == both.estimate_y.tolist()
    assert both.upper_x.tolist() == both.upper_y.tolist()


@seeded
@given(SEEDS, st.permutations(range(6)))
def test_terms_beyond_glv_follow_their_taxa_into_another_order(seed, taxa):
    simulation = glvpinn.simulate(
        "saturating_product", seed=seed, replicates=2, terms={"strength": None}
    )
    weights = np.random.default_rng(seed).uniform(0.1, 1, (13, 7))
    network = Layer(weights[0], weights[1:3], weights[3, :2], weights[4:10, :2])
    correction = replace(simulation.truth.correction, network=network)
    truth, x, u = replace(simulation.truth, correction=correction), weights[7:], weights[:1]
    moved = in_name_order(lambda s: glvpinn.Fit(s, truth), simulation.study.reordered(taxa, [1, 0]))
    np.testing.assert_allclose(moved.estimate.rate(x[taxa], u), truth.rate(x, u)[taxa])


@seeded
@given(SEEDS, st.lists(st.floats(-9, 9), min_size=4, max_size=4))
def test_the_posterior_scales_with_the_units(seed, powers):
    study, units = small(seed), Units(10 ** (powers[0] / 3), 10 ** np.array(powers[1:]))
    first, second = (glvpinn.fit(each) for each in (study, units.rescale(study)))
    moved = second.estimate.in_units(units.time, units.abundances).flat() - first.estimate.flat()
    assert np.sqrt(np.mean((moved / first.sd.flat()) ** 2)) < 0.06


@settings(seeded, max_examples=15)
@given(SEEDS, st.sampled_from(["sparse", "different_ic", "glv"]), st.floats(0, 0.2))
def test_what_is_written_reads_back_equal(tmp_path_factory, seed, generator, gaps):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("written")
    study = small(seed, generator)
    study = study.with_subjects(
        replace(
            s, abundances=np.where(rng.random((14, 3)) < gaps * np.eye(3)[0], np.nan, s.abundances)
        )
        for s in study.subjects
    )
    glvpinn.write_study(study, folder / "study")
    fit = glvpinn.fit(glvpinn.read_study(folder / "study"), "ridge")
    save_fit(fit, folder / "fit")
    loaded = glvpinn.load(folder / "fit")
    table = pd.read_csv(folder / "fit/parameters.csv", dtype=str)
    assert (
        list(map(float, table.estimate))
        == loaded.estimate.flat().tolist()
        == fit.estimate.flat().tolist()
    )
    for before, after in zip(study.subjects, loaded.study.subjects, strict=True):
        np.testing.assert_array_equal(after.abundances, before.abundances)
        np.testing.assert_array_equal(after.times, before.times)
        assert after.perturbations == before.perturbations
