from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.estimators.ridge import (
    RidgeSettings,
    Slopes,
    choose_penalties,
    fit_ridge,
    regress,
)
from glvpinn.simulation.named import named_generator
from glvpinn.simulation.simulate import simulate

WORKBOOK = Path(__file__).parents[2] / "shared" / "data" / "stein2013" / "Dataset_S1.xlsx"


@pytest.mark.skipif(not WORKBOOK.is_file(), reason="no local copy of the public data")
def test_the_formula_gives_the_published_matrix():
    sheets = pd.read_excel(WORKBOOK, sheet_name=None, header=None, index_col=0, engine="calamine")
    y, f, published = sheets["Y"].iloc[5:], sheets["F"].iloc[3:], sheets["MmuE"].iloc[2:13]
    taxa = list(published.index)
    predictors = pd.concat([y.iloc[[11]], y.loc[taxa], y.iloc[[12]]]).to_numpy(float).T
    estimate = regress(Slopes(predictors, f.loc[taxa].to_numpy(float).T), (9, 2.25, 0.25))
    ours = np.column_stack([estimate.interactions, estimate.growth, estimate.susceptibility])
    np.testing.assert_allclose(ours, published.to_numpy(float), atol=1e-4)


def test_the_fast_search_agrees_with_fitting_every_candidate():
    rng = np.random.default_rng(0)
    predictors = np.column_stack([np.ones(40), rng.random((40, 5))])
    slopes = predictors @ rng.normal(0, 0.7, (6, 3)) + rng.normal(0, 1, (40, 3))
    slopes[:7, 0] = np.nan
    folds, grid = np.arange(40) % 4, (0.01, 0.3, 1, 3, 100)

    def error(penalties):
        total = 0
        for held in (folds == fold for fold in range(4)):
            matrix = regress(Slopes(predictors[~held], slopes[~held]), penalties).as_matrix()
            total += np.nansum((predictors[held] @ matrix.T - slopes[held]) ** 2)
        return total

    settings = RidgeSettings(**dict.fromkeys(RidgeSettings.model_fields, grid))
    best = min(product(grid, repeat=3), key=error)
    assert choose_penalties(Slopes(predictors, slopes), folds, settings) == best


def test_exact_log_differences_give_the_parameters_back():
    truth = Parameters(
        np.array([0.5, 0.3]), np.array([[-4, 1], [-2, -3]]) * 1e-10, np.array([[-0.004], [0.002]])
    )
    times, window = np.cumsum(np.tile([0.5, 1, 0.25], 8)), Perturbation("drug", 5.25, 10.5, 100)
    x = [np.array([1e8, 2e9])]
    for time, step in zip(times, np.diff(times), strict=False):
        u = np.array([[window.dose * (window.start <= time < window.end)]])
        x.append(x[-1] * np.exp(step * truth.rate(x[-1][:, None], u)[:, 0]))
    subject = Subject("only", times, np.array(x), np.full(2, -np.inf), (window,))
    settings = RidgeSettings(growth_penalties=[1e-9], susceptibility_penalties=[1e-9])
    fit = fit_ridge(Study(("a", "b"), (subject,), ("drug",)), settings, 0)
    np.testing.assert_allclose(fit.estimate.as_matrix(), truth.as_matrix(), rtol=1e-4)


def test_a_pulse_between_samples_counts_for_its_length():
    times = np.array([0.0, 4, 8])
    subject = Subject("s", times, np.ones((3, 1)), np.zeros(1), (Perturbation("p", 3, 4.5, 2),))
    assert Study(("a",), (subject,), ("p",)).exposure(subject, times).tolist() == [[2], [1]]


def test_negative_readings_gaps_and_absent_taxa():
    study = simulate(named_generator("single"), 1).study
    (subject,) = study.subjects
    values, introductions = subject.abundances.copy(), subject.introductions.copy()
    values[5, 0], values[9, 1], values[:, 2], introductions[2] = -0.1, np.nan, 0, np.inf
    odd = study.with_subjects([replace(subject, abundances=values, introductions=introductions)])
    matrix = fit_ridge(odd, RidgeSettings(), 0).estimate.as_matrix()
    assert np.isfinite(matrix).all()
    assert ((matrix != 0) == odd.informed).all()
