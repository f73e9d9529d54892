"""Whether fits find the truth behind simulated data, and claim no more than that."""

import json
from dataclasses import replace

import numpy as np
import pytest

import glvpinn
from glvpinn import Fit, Study, Subject
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters
from glvpinn.core.solver import solve
from glvpinn.forecasting.forward import simulate_forward
from glvpinn.simulation.named import named_generator


def covered(fit, truth):
    lower, upper = np.quantile(fit.draws.as_matrix(), [0.025, 0.975], axis=0)
    return (lower <= truth.as_matrix()) & (truth.as_matrix() <= upper)


def called_and_true_signs(generator, seeds):
    """Of the effects of one taxon on another."""
    called, true = [], []
    for seed in seeds:
        simulation = glvpinn.simulate(generator, seed=seed)
        fit = glvpinn.fit(simulation.study)
        assert fit.status == "ok"
        assert fit.noise.kind == ("reads" if generator == "reads" else "log")
        table = fit.parameter_table().assign(truth=simulation.truth.flat())
        cross = table[(table.kind == "interaction") & (table.target != table.source)]
        called += [{"positive": 1, "negative": -1}.get(word, 0) for word in cross.verdict]
        true += np.sign(cross.truth).tolist()
    return np.array(called), np.array(true)


@pytest.fixture(scope="module")
def sparse():
    return glvpinn.simulate("sparse", seed=1)


@pytest.mark.parametrize(
    ("name", "model", "limit"),
    [("different_ic", "plain", 0.25), ("different_ic", "full", 0.35), ("sparse", "full", 0.35)],
)
def test_it_finds_the_noise_and_the_interactions_and_its_intervals_cover(name, model, limit):
    generator, hits, errors = named_generator(name), [], []
    for seed in range(100, 105):
        simulation = glvpinn.simulate(name, seed=seed)
        fit = glvpinn.fit(simulation.study, settings={"model": model})
        assert fit.noise.kind == fit.diagnostics["noise"] == generator.noise_scale
        # Heavy tails, the error of rare taxa and the disturbances each take a little of it.
        assert 0.7 < np.median(fit.noise.measurement) / generator.noise < 1.15
        # An interval covers a true zero too easily.
        hits += covered(fit, simulation.truth)[simulation.truth.as_matrix() != 0].tolist()
        truth = simulation.truth.interactions * simulation.study.typical_abundances
        estimate = fit.estimate.interactions * simulation.study.typical_abundances
        errors.append(np.linalg.norm(estimate - truth) / np.linalg.norm(truth))
    # The parameters of one fit miss together, so five fits have a standard error of about 0.035.
    assert 0.84 < np.mean(hits) < 1
    assert np.mean(errors) < limit


@pytest.mark.parametrize(
    "generator", ["subjects_differ", "shared_environment", "reads", "subjects_and_environment"]
)
def test_under_a_fault_most_links_are_found_and_few_signs_are_false(generator):
    called, true = called_and_true_signs(generator, range(3))
    assert (called == true)[true != 0].mean() > 0.5
    # Of about 25 signs at a rate of 5%, more than four are false in under 1% of all runs.
    assert ((called != 0) & (called != true)).sum() <= 4


@pytest.mark.parametrize("generator", ["intact_null", "shared_environment_null"])
def test_taxa_that_do_not_interact_get_no_signs(generator):
    called, true = called_and_true_signs(generator, range(2))
    assert not true.any()
    assert not called.any()


def test_trajectories_are_closer_to_the_truth_than_the_readings(sparse):
    fit = glvpinn.fit(sparse.study)
    json.dumps(fit.diagnostics, allow_nan=False)
    assert (fit.status, fit.warnings) == ("ok", ())
    for path, subject, clean in zip(
        fit.trajectories, sparse.study.subjects, sparse.clean, strict=True
    ):
        rows = np.isin(path.times, subject.times)
        assert np.log(path.mean[rows] / clean).std() < 0.06
        assert (np.abs(path.mean[rows] - clean) < 2 * path.sd[rows]).mean() > 0.8


def test_a_predator_has_negative_growth_and_no_self_limitation():
    truth = Parameters(np.array([1.0, -0.8]), np.array([[0, -0.1], [0.02, 0]]), np.zeros((2, 0)))
    times = np.linspace(0, 25, 60)
    clean = solve(truth, np.array([20.0, 4.0]), times, (), (), 1e6)
    readings = clean * np.random.default_rng(0).lognormal(0, 0.1, clean.shape)
    subject = Subject("a", times, readings, np.full(2, -np.inf))
    fit = glvpinn.fit(Study(("hare", "lynx"), (subject,)))
    verdicts = ["positive", "negative", "negligible", "negative", "positive", "negligible"]
    assert fit.parameter_table().verdict.tolist() == verdicts
    np.testing.assert_allclose(fit.estimate.growth, truth.growth, rtol=0.1)


def test_process_noise_is_measured_and_intervals_still_cover(sparse):
    levels = np.ones((1, 8))
    noise = Noise("log", 0.1 * levels, np.zeros(8), 0.03 * levels)
    source = Fit(sparse.study, sparse.truth, noise=noise)
    subjects = [
        replace(s, abundances=simulate_forward(source, s, draws=1, seed=k).observations[0])
        for k, s in enumerate(sparse.study.subjects)
    ]
    fit = glvpinn.fit(sparse.study.with_subjects(subjects))
    assert np.median(fit.noise.process) == pytest.approx(0.03, rel=0.2)
    assert covered(fit, sparse.truth).mean() > 0.85


def test_gaps_zeros_and_a_failed_assay_do_not_spoil_the_fit(sparse):
    rng = np.random.default_rng(0)

    def damaged(subject):
        abundances = subject.abundances
        abundances = np.where(rng.random(abundances.shape) < 0.1, np.nan, abundances)
        abundances[abundances < 3e7] = 0
        abundances[15, np.nanargmax(abundances[15])] = 0
        return replace(subject, abundances=abundances)

    fit = glvpinn.fit(sparse.study.with_subjects(map(damaged, sparse.study.subjects)))
    assert fit.status == "ok"
    assert covered(fit, sparse.truth).mean() > 0.85
