"""What a fit learns of a group for its forecasts: where subjects start, and what they share."""

from dataclasses import replace

import numpy as np
import pytest

import glvpinn
from glvpinn import Study, Subject
from glvpinn.forecasting.starts import likely_starts
from glvpinn.inference.courses import Courses
from glvpinn.inference.grid import lay_out
from glvpinn.inference.knowledge import gather
from glvpinn.inference.prior import Prior
from glvpinn.inference.results import variation_of
from glvpinn.inference.scaling import rescale
from glvpinn.inference.state import Model, State
from glvpinn.model.measurement import MODELS

START, NOISE = 0.02, 0.3


def logistic_fit(spread, subjects=10):
    """Three separate taxa, whose log starts scatter by `spread`."""
    rng, times = np.random.default_rng(0), np.linspace(0, 10, 16)

    def subject(name):
        starts = START * rng.lognormal(0, spread, 3)
        clean = 1 / (1 + (1 / starts - 1) * np.exp(-np.outer(times, [0.6, 0.8, 1.0])))
        readings = clean * rng.lognormal(0, NOISE, clean.shape)
        return Subject(name, times, readings, np.full(3, -np.inf), group="g")

    return glvpinn.fit(Study(("x", "y", "z"), tuple(subject(f"s{k}") for k in range(subjects))))


def log_starts(fit, apart):
    """Less the usual one, for first readings that are this far from it."""
    starts = likely_starts(fit, "g", START * np.exp(apart), 4000, np.random.default_rng(0))
    return np.log(starts / START)


@pytest.fixture(scope="module")
def alike():
    return logistic_fit(0.0)


def test_subjects_that_start_alike_lean_on_the_group(alike):
    high, low = log_starts(alike, np.full(3, 0.5)), log_starts(alike, np.full(3, -0.5))
    assert 0 <= (high - low).mean() < 0.35
    # The group's start rests on ten readings at least.
    np.testing.assert_allclose((high + low).mean(axis=0) / 2, 0, atol=3 * NOISE / np.sqrt(10))
    assert 0 < high.std(axis=0).max() < NOISE


def test_subjects_that_start_apart_keep_their_reading():
    apart = np.array([-1.5, 0, 1.5])
    starts = log_starts(logistic_fit(1.2), apart)
    # By Bayes' rule, 1.2² / (1.2² + 0.3²) = 94% of the distance stays, with an SD of 0.29.
    np.testing.assert_allclose(starts.mean(axis=0), 0.94 * apart, atol=NOISE)
    np.testing.assert_allclose(starts.std(axis=0), 0.29, rtol=0.4)


def test_an_absent_taxon_stays_absent_and_an_unheard_of_reading_is_believed(alike):
    starts = likely_starts(alike, "g", np.array([0, START, 1e6]), 100, np.random.default_rng(0))
    assert not starts[:, 0].any()
    assert 1e4 < np.median(starts[:, 2]) < 1e6


def test_too_few_subjects_tell_nothing(alike):
    assert likely_starts(alike, "other", np.ones(3), 5, np.random.default_rng(0)) is None
    pair = replace(alike, study=alike.study.of_subjects([0, 1]))
    pair = replace(pair, trajectories=alike.trajectories[:2])
    assert likely_starts(pair, "g", np.ones(3), 5, np.random.default_rng(0)) is None


def test_a_course_gains_the_mean_disturbance_of_its_subjects_but_not_that_of_one():
    times = np.array([0.0, 1, 3, 4, 8])
    subjects = tuple(
        Subject(name, times[:samples], np.ones((samples, 2)), np.full(2, -np.inf), group=group)
        for name, group, samples in [("a", "g", 5), ("b", "g", 4), ("c", "g", 3), ("d", "h", 5)]
    )
    scaled = rescale(Study(("x", "y"), subjects), np.ones(2))
    grid = lay_out(scaled, Courses(scaled, 64))
    model = Model(grid, MODELS["log"], Prior(gather(scaled)), full=True, joint=True)
    paths = np.random.default_rng(0).normal(size=(6, 3, 17, 2))
    shared, lone = variation_of(model, [State.first(model)], paths).courses

    # A subject's first node ends no step.
    a, b, c, _ = (part[1:] for part in np.split(paths[:, 2].mean(axis=0), [5, 9, 12]))
    means = [(a[0] + b[0] + c[0]) / 3, (a[1] + b[1] + c[1]) / 3, (a[2] + b[2]) / 2, [0, 0]]
    np.testing.assert_array_equal(shared.edges, times)
    np.testing.assert_allclose(shared.rates[0], means / np.diff(times)[:, None])
    assert lone.groups == ("h",)
    assert not lone.rates.any()
