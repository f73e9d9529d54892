import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters, bounds
from glvpinn.core.solver import solve
from glvpinn.core.study import Study, Subject
from glvpinn.estimators.method import named_method
from glvpinn.estimators.run import run_method
from glvpinn.estimators.units import Units
from glvpinn.evaluation.verdicts import parameter_table
from glvpinn.forecasting.forward import simulate_forward
from glvpinn.io.datasets import load_dataset
from glvpinn.simulation.named import named_generator
from glvpinn.simulation.simulate import simulate

DIET = Path(__file__).parents[3] / "shared/data/bucci2016_diet"


def fitted(study, **settings):
    return run_method(study, named_method("posterior", {"draws": 400} | settings), 0)


def covered(fit, truth):
    lower, upper = np.quantile(fit.draws.as_matrix(), [0.025, 0.975], axis=0)
    return (lower <= truth.as_matrix()) & (truth.as_matrix() <= upper)


def changed(study, change):
    return study.with_subjects(replace(s, abundances=change(s.abundances)) for s in study.subjects)


@pytest.fixture(scope="module")
def sparse():
    return simulate(named_generator("sparse"), 1)


@pytest.mark.parametrize(("name", "limit"), [("different_ic", 0.25), ("sparse", 0.35)])
def test_it_finds_the_noise_and_the_interactions_and_its_intervals_cover(name, limit):
    generator = named_generator(name)
    hits, errors = [], []
    for seed in range(100, 108):
        simulation = simulate(generator, seed)
        fit = fitted(simulation.study)
        assert fit.noise.kind == fit.diagnostics["noise"] == generator.noise_scale
        assert np.median(fit.noise.measurement) == pytest.approx(generator.noise, rel=0.15)
        hits.append(covered(fit, simulation.truth))
        truth = simulation.truth.interactions * simulation.study.typical_abundances
        estimate = fit.estimate.interactions * simulation.study.typical_abundances
        errors.append(np.linalg.norm(estimate - truth) / np.linalg.norm(truth))
    assert 0.89 < np.mean(hits) < 0.99
    assert np.mean(errors) < limit


def test_trajectories_are_closer_to_the_truth_than_the_readings(sparse):
    fit = fitted(sparse.study)
    json.dumps(fit.diagnostics, allow_nan=False)
    assert (fit.status, fit.warnings) == ("ok", ())
    for path, subject, clean in zip(
        fit.trajectories, sparse.study.subjects, sparse.clean, strict=True
    ):
        rows = np.isin(path.times, subject.times)
        assert np.log(path.mean[rows] / clean).std() < 0.06
        assert (np.abs(path.mean[rows] - clean) < 2 * path.sd[rows]).mean() > 0.8


def test_rescaling_time_and_taxa_only_rescales_the_answer(sparse):
    # Powers of two leave the rounding as it is, and with it the chain's path.
    units = Units(16.0, 2.0 ** np.arange(-20, 44, 8))
    direct = fitted(sparse.study, draws=20)
    restored = units.restore(fitted(units.rescale(sparse.study), draws=20), sparse.study)
    np.testing.assert_allclose(restored.draws.as_matrix(), direct.draws.as_matrix(), rtol=1e-9)


def test_a_predator_has_negative_growth_and_no_self_limitation():
    truth = Parameters(np.array([1.0, -0.8]), np.array([[0, -0.1], [0.02, 0]]), np.zeros((2, 0)))
    times = np.linspace(0, 25, 60)
    clean = solve(truth, np.array([20.0, 4.0]), times, (), (), 1e6)
    readings = clean * np.random.default_rng(0).lognormal(0, 0.1, clean.shape)
    fit = fitted(Study(("hare", "lynx"), (Subject("a", times, readings, np.full(2, -np.inf)),)))
    verdicts = ["positive", "negative", "negligible", "negative", "positive", "negligible"]
    assert parameter_table(fit).verdict.tolist() == verdicts
    np.testing.assert_allclose(fit.estimate.growth, truth.growth, rtol=0.1)


def test_process_noise_is_measured_and_intervals_still_cover(sparse):
    levels = np.ones((1, 8))
    noise = Noise("log", 0.1 * levels, np.zeros(8), 0.03 * levels)
    source = Fit(sparse.study, sparse.truth, noise=noise)
    subjects = [
        replace(s, abundances=simulate_forward(source, s, draws=1, seed=k).observations[0])
        for k, s in enumerate(sparse.study.subjects)
    ]
    fit = fitted(sparse.study.with_subjects(subjects))
    assert np.median(fit.noise.process) == pytest.approx(0.03, rel=0.2)
    assert covered(fit, sparse.truth).mean() > 0.85


def test_gaps_zeros_and_a_failed_assay_do_not_spoil_the_fit(sparse):
    rng = np.random.default_rng(0)

    def damage(abundances):
        abundances = np.where(rng.random(abundances.shape) < 0.1, np.nan, abundances)
        abundances[abundances < 3e7] = 0
        abundances[15, np.nanargmax(abundances[15])] = 0
        return abundances

    fit = fitted(changed(sparse.study, damage))
    assert 4 <= fit.diagnostics["faulty_readings"] <= 8
    assert "faulty" in fit.warnings[0]
    assert covered(fit, sparse.truth).mean() > 0.85


def test_known_signs_zeros_and_priors_hold(sparse):
    priors = [
        {"kind": "interaction", "sign": "negative"},
        {"kind": "interaction", "target": "species_2", "source": "species_1", "sign": "zero"},
        {
            "kind": "susceptibility",
            "target": "species_3",
            "source": "diet",
            "mean": 0.01,
            "sd": 1e-5,
        },
    ]
    draws = fitted(sparse.study, priors=priors, draws=100).draws
    assert draws.interactions.max() <= 0
    assert np.argwhere(~draws.interactions.any(axis=0)).tolist() == [[1, 0]]
    assert draws.susceptibility[:, 2, 1].mean() == pytest.approx(0.01, abs=1e-4)


def test_no_interactions_leaves_only_the_diagonal(sparse):
    fit = fitted(sparse.study, interactions=False, draws=50)
    assert np.array_equal(fit.draws.interactions.any(axis=0), np.eye(8, dtype=bool))


def test_told_the_ranges_the_short_chain_agrees_with_nuts():
    generator = named_generator("single")
    study, ranges = simulate(generator, 100).study, generator.ranges.model_dump()
    short = fitted(study, ranges=ranges, draws=None)
    nuts = fitted(study, ranges=ranges, sampler="nuts", draws=500)
    assert (nuts.status, nuts.diagnostics["chains"]) == ("ok", 4)
    lower, upper = bounds(generator.ranges, 6, 1)
    draws = short.draws.as_matrix()
    assert ((lower - 1e-12 <= draws) & (draws <= upper + 1e-12)).all()
    sd = nuts.sd.as_matrix()
    assert np.abs((short.estimate.as_matrix() - nuts.estimate.as_matrix()) / sd).max() < 0.3
    np.testing.assert_allclose(short.sd.as_matrix(), sd, rtol=0.2)


def test_too_short_a_chain_says_so(sparse):
    fit = fitted(sparse.study, draws=20)
    assert fit.status == "not_converged"
    assert "Set `draws` to 100" in fit.warnings[0]


@pytest.mark.parametrize("value", [0.0, 3.0, np.nan])
def test_a_taxon_that_never_changes_is_harmless(sparse, value):
    flat = np.arange(8) == 0
    fit = fitted(changed(sparse.study, lambda x: np.where(flat, value, x)), draws=50)
    assert fit.usable
    assert (fit.estimate.growth[1:] > 0).all()


@pytest.mark.parametrize(
    ("belief", "message"),
    [
        ({"kind": "growth", "target": "specie_1", "sign": "zero"}, "Did you mean 'species_1'"),
        ({"kind": "susceptibility", "source": "x", "sign": "zero"}, "no perturbation 'x'"),
        ({"kind": "growth", "mean": 1}, "both a mean and an sd"),
    ],
)
def test_a_mistaken_prior_is_named(sparse, belief, message):
    with pytest.raises(InputError, match=message):
        fitted(sparse.study, priors=[belief])


@pytest.mark.skipif(not DIET.exists(), reason="needs the public diet data")
def test_on_real_mice_the_prior_is_restrained_and_forecasts_stay_sound():
    study = load_dataset("bucci2016_diet", DIET)
    fit = fitted(study.with_subjects(study.subjects[:-1]), draws=150)
    assert (fit.diagnostics["noise"], fit.diagnostics["prior"]) == ("log", "restrained")
    mouse = study.subjects[-1]
    design = replace(mouse, abundances=mouse.abundances.clip(0.045))
    forecast = simulate_forward(fit, design, draws=100, seed=0)
    assert np.log10((forecast.point + 0.09) / (mouse.abundances + 0.09)).std() < 0.3


def test_importing_it_loads_no_compiler():
    code = "import sys, glvpinn.estimators.posterior; print({'numba', 'jax'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
