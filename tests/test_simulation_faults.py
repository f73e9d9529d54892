"""The faults of Study F, against closed forms, another solver and measured moments."""

import numpy as np
import pytest
from scipy.integrate import odeint

import glvpinn
from glvpinn.core.errors import InputError
from glvpinn.core.seeds import stream
from glvpinn.simulation.courses import draw_course
from glvpinn.simulation.named import generator_catalogue, named_generator

FAULTY = [name for name in generator_catalogue().entries if named_generator(name).links is not None]
UNLIMITED = {"floor": 0, "ceiling": 1e6}


def between(matrix):
    return matrix[~np.eye(len(matrix), dtype=bool)]


def capacities(truth):
    return -truth.growth / np.diag(truth.interactions)


def forcing(simulation):
    """(subjects, times, taxa): what the truth leaves of the slopes, in growth rates."""
    x, times = np.array(simulation.clean), simulation.study.subjects[0].times
    slopes = np.gradient(np.log(x), times, axis=1, edge_order=2)
    truth = simulation.truth
    return (slopes - truth.growth - x @ truth.interactions.T) / truth.growth


@pytest.mark.parametrize("name", FAULTY)
def test_every_generator_gives_the_base_design(name):
    first, again = glvpinn.simulate(name, seed=3), glvpinn.simulate(name, seed=3)
    readings = np.array([subject.abundances for subject in first.study.subjects])
    assert readings.shape == np.shape(first.clean) == (10, 21, 6)
    assert np.isfinite(readings).all()
    assert between(first.truth.interactions).any() != name.endswith("_null")
    np.testing.assert_array_equal(readings[-1], again.study.subjects[-1].abundances)


def test_links_are_shares_of_self_limitation_on_any_scale():
    truths = [glvpinn.simulate("reads", seed=seed, replicates=1).truth for seed in range(30)]
    shares = np.ravel([between(t.interactions * capacities(t) / t.growth[:, None]) for t in truths])
    links = shares[shares != 0]
    assert len(links) / len(shares) == pytest.approx(0.3, abs=0.05)
    assert np.mean(links > 0) == pytest.approx(0.5, abs=0.1)
    assert [np.abs(links).min(), np.abs(links).max()] == pytest.approx([0.2, 0.6], abs=0.01)
    spans = [np.ptp(np.log10(capacities(truth))) for truth in truths]
    assert np.mean(spans) == pytest.approx(3, abs=0.15)


@pytest.mark.parametrize("name", ["reads", "environment_and_reads", "batch_culture"])
def test_paths_agree_with_another_solver(name):
    simulation = glvpinn.simulate(name, seed=0, **UNLIMITED)
    growth, interactions, _ = simulation.truth.blocks
    course = draw_course(named_generator(name), stream(0, "course"))

    def slope(log_x, time):
        rate = growth + interactions @ np.exp(log_x)
        return course.rate(time / 20, rate, growth) if course else rate

    clean = np.log(simulation.clean[4])
    expected = odeint(slope, clean[0], np.arange(21.0), rtol=1e-10, atol=1e-10)
    np.testing.assert_allclose(clean, expected, atol=1e-5)


def test_subjects_follow_logistic_curves_of_their_own():
    differences = {"growth": [0.1, 0.1], "capacity": [0.3, 0.3], "common": [0.4, 0.4]}
    simulation = glvpinn.simulate(
        "subjects_differ_null", replicates=500, subject_differences=differences, **UNLIMITED
    )
    # On a logistic curve, 1/x approaches 1/K by the factor exp(-rate) a day.
    a, b, c = 1 / np.array(simulation.clean)[:, :3].transpose(1, 0, 2)
    factor = (c - b) / (b - a)
    rates = np.log(-np.log(factor) / simulation.truth.growth)
    levels = np.log((1 - factor) / (b - factor * a) / capacities(simulation.truth))
    assert [rates.std(), levels.std()] == pytest.approx([0.1, 0.3], rel=0.07)
    assert [rates.mean(), levels.mean()] == pytest.approx([0, 0], abs=0.03)
    assert between(np.corrcoef(levels.T)).mean() == pytest.approx(0.4, abs=0.07)


@pytest.mark.parametrize("form", ["trend", "walk", "season"])
def test_all_subjects_share_a_drift_of_the_stated_size(form):
    environment = {"steps": [0, 0], "drifts": [form], "drift_size": [0.1, 0.1]}
    left = forcing(glvpinn.simulate("intact", samples=1001, environment=environment))
    assert left.std(axis=0).max() < 0.01
    assert left.std() == pytest.approx(0.1, rel=0.06)


def test_steps_are_sudden_and_come_at_other_times_in_each_simulation():
    environment = {"steps": [1, 1], "step_size": [0.3, 0.3], "drift_size": [0, 0]}
    sizes, moments = [], set()
    for seed in range(20):
        design = {"samples": 401, "replicates": 1, "environment": environment, **UNLIMITED}
        (left,) = forcing(glvpinn.simulate("intact_null", seed=seed, **design))
        before, after = (np.abs(left - level).max(axis=1) < 0.02 for level in (0, left[-1]))
        assert (before | after).sum() >= 398
        sizes.append(left[-1])
        moments.add(before.sum())
    assert np.std(sizes) == pytest.approx(0.3, rel=0.2)
    assert len(moments) > 15


@pytest.mark.parametrize("slowed", ["growth", "everything"])
def test_a_batch_lags_grows_and_dies(slowed):
    # So few cells do not limit each other, and their logarithm moves along straight lines.
    batch = {"lag": [0.1, 0.3], "lag_slows": [slowed], "death_start": [0.7, 0.7]}
    batch |= {"death_rate": [1.5, 1.5], "transition": [0.01, 0.01]}
    simulation = glvpinn.simulate("intact", batch=batch, initial=[1e-12, 1e-12], **UNLIMITED)
    slopes = np.diff(np.log(simulation.clean[0]), axis=0) / simulation.truth.growth
    np.testing.assert_allclose(slopes[[0, 8, 19]].T, [[0, 1, -0.5]] * 6, atol=1e-3)
    lags = 9 - slopes[:9].sum(axis=0)
    assert 2 < lags.min() < lags.max() - 1 < 5


@pytest.mark.parametrize("concentration", [None, 300])
def test_reads_and_totals_have_their_moments(concentration):
    reads = {"concentration": concentration, "total_replicates": 3}
    design = {"samples": 4000, "replicates": 1, "noise": 0, "decades": 1}
    simulation = glvpinn.simulate("reads", reads=reads, **design)
    (subject,), (clean,) = simulation.study.subjects, simulation.clean
    depths, total = subject.sequencing.depths[:, None], clean.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(subject.reads, subject.reads.round(), atol=1e-6)
    np.testing.assert_allclose(subject.reads.sum(axis=1), depths[:, 0])
    assert np.median(depths) == pytest.approx(20_000, rel=0.03)
    shares = clean / total
    inflation = (depths + concentration) / (1 + concentration) if concentration else 1
    scores = (subject.reads - depths * shares) / np.sqrt(depths * shares * (1 - shares) * inflation)
    assert [scores.mean(), scores.std()] == pytest.approx([0, 1], abs=0.03)
    errors = np.log(subject.sequencing.totals / total)
    np.testing.assert_allclose(np.cov(errors.T), 0.6**2 * np.eye(3), atol=0.03)


def test_an_unmeasured_taxon_is_one_hidden_cause_of_what_the_truth_leaves():
    left = forcing(glvpinn.simulate("unmeasured_taxon", samples=2001, connectance=0))
    left = left.reshape(-1, 6)
    assert (left.std(axis=0) > 0.01).sum() == 2
    assert np.linalg.matrix_rank(left, rtol=0.01) == 1
    assert np.abs(forcing(glvpinn.simulate("unmeasured_taxon_null", samples=2001))).max() < 0.01
    subject = glvpinn.simulate("reads_and_unmeasured", decades=None).study.subjects[0]
    assert 0.5 < subject.reads.sum() / subject.sequencing.depths.sum() < 0.99


def test_designs_vary_within_their_ranges():
    ranges = {"species": [2, 4], "replicates": [2, 3], "samples": [5, 6]}
    ranges |= {"spacing": ["even", "random", "shared_random"]}
    studies = [glvpinn.simulate("intact", seed=s, design_ranges=ranges).study for s in range(30)]
    assert {len(study.taxa) for study in studies} == {2, 3, 4}
    assert {len(study.subjects) for study in studies} == {2, 3}
    times = [(study.subjects[0].times, study.subjects[1].times) for study in studies]
    assert {len(first) for first, _ in times} == {5, 6}
    kinds = {(np.ptp(np.diff(a)) < 1e-9, np.array_equal(a, b)) for a, b in times}
    assert kinds == {(True, True), (False, True), (False, False)}


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("single", {"reads": {}}, "Set noise_scale to log"),
        ("saturating", {"unmeasured": {}}, "terms cannot be combined"),
        ("saturating", {"design_ranges": {"species": [2, 6]}}, "at least 3 species"),
        ("glv", {"links": {}}, "both set the interactions"),
        ("intact", {"ranges": {"self_interaction": [-1, 0]}}, "need capacities"),
        ("intact", {"batch": {"lag": [1, 3]}}, "batch.lag: .*at most 1"),
        ("intact", {"batch": {"transition": [0, 0]}}, "batch.transition: .*at least"),
        ("intact", {"environment": {"steps": [3, 1]}}, "lower bound first"),
        ("intact", {"design_ranges": {"samples": [1, 5]}}, "at least 2"),
    ],
)
def test_impossible_faults_are_refused(name, changes, message):
    with pytest.raises(InputError, match=message):
        glvpinn.simulate(name, **changes)
