from dataclasses import replace

import numpy as np
import pytest

from glvpinn.core.fit import Fit
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.evaluation.verdicts import parameter_table

MEAN = np.array([[1.0, -1.0, 0.0, 0.0], [1.0, 0.0, -1.0, 0.5]])
SD = np.array([[0.1, 0.1, 0.01, 1.0], [0.1, 0.5, 0.1, 0.1]])


def normal_fit(time_unit=1.0, units=(1.0, 1.0)):
    windows = (Perturbation("drug", 2 * time_unit),)
    times = np.array([0.0, 5, 10]) * time_unit
    subject = Subject("s", times, np.tile(units, (3, 1)), np.full(2, -np.inf), windows)
    draws = np.random.default_rng(0).normal(MEAN, SD, (20_000, 2, 4))
    estimate, draws = (
        Parameters.from_matrix(matrix).in_units(time_unit, np.array(units))
        for matrix in (MEAN, draws)
    )
    return Fit(Study(("a", "b"), (subject,), ("drug",)), estimate, draws=draws)


def test_rows_intervals_and_verdicts():
    table = parameter_table(normal_fit())
    assert ",".join(table) == "kind,target,source,estimate,sd,lower,upper,p_positive,verdict"
    assert table[["kind", "target", "source", "verdict"]].to_numpy().tolist() == [
        ["growth", "a", "", "positive"],
        ["growth", "b", "", "positive"],
        ["interaction", "a", "a", "negative"],
        ["interaction", "a", "b", "negligible"],
        ["interaction", "b", "a", "undetermined"],
        ["interaction", "b", "b", "negative"],
        ["susceptibility", "a", "drug", "undetermined"],
        ["susceptibility", "b", "drug", "positive"],
    ]
    assert table.upper[4] == pytest.approx(1.96 * 0.5, rel=0.03)
    assert table.p_positive[4] == pytest.approx(0.5, abs=0.02)


def test_verdicts_do_not_depend_on_units():
    rescaled = parameter_table(normal_fit(24.0, (1e9, 1e-3)))
    assert rescaled.verdict.tolist() == parameter_table(normal_fit()).verdict.tolist()


def test_a_drug_never_given_is_undetermined():
    fit = normal_fit()
    untreated = fit.study.with_subjects([replace(fit.study.subjects[0], perturbations=())])
    assert parameter_table(replace(fit, study=untreated)).verdict.iloc[-1] == "undetermined"


def test_a_spread_without_draws_is_not_an_interval():
    table = parameter_table(replace(normal_fit(), draws=None, sd=Parameters.from_matrix(SD)))
    assert set(table.verdict) == {"not_assessed"}
    assert table[["lower", "upper", "p_positive"]].isna().all(axis=None)
    assert table.sd[4] == 0.5


def test_a_sign_that_only_the_prior_gives_is_no_finding():
    fit = normal_fit()
    folded = replace(fit.draws, interactions=-np.abs(fit.draws.interactions))
    verdicts = parameter_table(replace(fit, draws=folded)).verdict[2:6].tolist()
    assert verdicts == ["negative", "negligible", "undetermined", "negative"]
