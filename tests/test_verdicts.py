from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from glvpinn.core.detection import detection_warnings, rarely_detected
from glvpinn.core.fit import Fit
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.evaluation.calibration import score
from glvpinn.evaluation.signs import surest
from glvpinn.evaluation.verdicts import parameter_table

OLD_COLUMNS = "kind,target,source,estimate,sd,lower,upper,p_positive,verdict"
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
    assert ",".join(table) == f"{OLD_COLUMNS},p_nonzero"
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
    assert table[["lower", "upper", "p_positive", "p_nonzero"]].isna().all(axis=None)
    assert table.sd[4] == 0.5


@pytest.mark.parametrize("rate", [None, 0.05, 0.3])
def test_a_sign_that_only_the_prior_gives_is_no_finding(rate):
    fit = replace(normal_fit(), false_sign_rate=rate)
    folded = replace(fit.draws, interactions=-np.abs(fit.draws.interactions))
    verdicts = parameter_table(replace(fit, draws=folded)).verdict[2:6].tolist()
    assert verdicts == ["negative", "negligible", "undetermined", "negative"]


def spiked_fit(shares, samples=24, **fields):
    """Three taxa. Each cross-interaction is near ±0.5 in its share of the draws, and else zero."""
    sizes = np.linspace(0.4, 0.6, 100)[:, None]
    cross = np.sign(shares) * sizes * (np.arange(100)[:, None] < np.round(100 * np.abs(shares)))
    interactions = -2 * sizes[..., None] * np.eye(3)
    interactions[:, ~np.eye(3, dtype=bool)] = cross
    draws = Parameters(np.tile(2 * sizes, 3), interactions, np.zeros((100, 3, 0)))
    subject = Subject("s", np.arange(float(samples)), np.ones((samples, 3)), np.full(3, -np.inf))
    estimate = draws.map(lambda block: block.mean(axis=0))
    return Fit(Study(tuple("abc"), (subject,)), estimate, draws=draws, **fields)


def with_readings(fit, taxon, readings):
    (subject,) = fit.study.subjects
    abundances = subject.abundances.copy()
    abundances[:, taxon] = readings
    return replace(fit, study=fit.study.with_subjects([replace(subject, abundances=abundances)]))


def between(table):
    return table.query("source != '' and source != target")


def marks(fit):
    symbols = {"positive": "+", "negative": "-", "negligible": "0", "undetermined": "?"}
    return "".join(between(parameter_table(fit)).verdict.map(symbols))


@pytest.mark.parametrize(
    ("shares", "rate", "expected"),
    [
        ([1, -1, 0.85, -0.8, 0.01, 0], 0.05, "+-+?00"),  # the mean of 0, 0 and 0.15 is the rate
        ([1, -1, 0.85, -0.8, 0.01, 0], 0.1, "+-+-00"),
        ([1, -1, 0.85, -0.8, 0.01, 0], None, "+-??00"),
        ([1, 1, 1, 1, 1, 0.79], 0.05, "+++++?"),  # too doubtful by itself
        ([1, 1, 1, 1, 1, 0.45], 0.3, "+++++?"),
        ([1, 1, 0.88, -0.88, 0, 0], 0.05, "++??00"),  # either would fit, but not both
        ([0.9, 0.9, 0.9, 0.9, 0.9, 0.9], 0.05, "??????"),
    ],
)
def test_the_surest_interactions_are_signed_up_to_the_rate(shares, rate, expected):
    assert marks(spiked_fit(shares, false_sign_rate=rate)) == expected


def test_exact_posteriors_keep_the_rate():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 3, 100_000) * (rng.random(100_000) < 0.3)
    seen = rng.normal(truth)
    slab = 0.3 * norm.pdf(seen, 0, 10**0.5)
    right = slab / (slab + 0.7 * norm.pdf(seen)) * norm.cdf(np.abs(seen) * 0.9**0.5)
    signed = surest(1 - right, 0.02)
    assert 0.005 < np.mean(np.sign(seen[signed]) != np.sign(truth[signed])) < 0.02


def test_other_parameters_follow_their_own_interval_at_the_rate():
    fit = normal_fit()
    draws = replace(fit.draws, growth=fit.draws.growth - 0.82)  # 1.8 SD above zero
    for rate, verdict in ((0.05, "undetermined"), (0.1, "positive")):
        table = parameter_table(replace(fit, draws=draws, false_sign_rate=rate))
        assert table.verdict[0] == verdict


def test_format_1_keeps_its_columns_and_its_signs():
    fit = spiked_fit([1] * 6, status="not_converged", false_sign_rate=None)
    assert ",".join(parameter_table(fit)) == OLD_COLUMNS
    assert marks(with_readings(fit, 0, 0)) == "++++++"


def test_an_unconverged_fit_determines_nothing():
    table = parameter_table(spiked_fit([1, -1, 0.85, -0.8, 0.01, 0], status="not_converged"))
    assert set(table.verdict) == {"undetermined"}
    assert between(table).p_nonzero.tolist() == [1, 1, 0.85, 0.8, 0.01, 0]


def test_a_taxon_detected_once_gets_no_sign_and_lends_no_certainty():
    fit = with_readings(spiked_fit([0.9, 1, 1, 1, 1, 1]), 2, np.arange(24) == 5)
    assert marks(fit) == "+?+???"
    assert set(parameter_table(fit).query("target == 'c'").verdict) == {"undetermined"}
    assert "c (1 of 24 readings)" in detection_warnings(fit.study)[0]
    assert marks(with_readings(spiked_fit([0.85, 1, 1, 1, 1, 1]), 2, 0)) == "??+???"


@pytest.mark.parametrize(
    ("found", "samples", "rare"),
    [(3, 3, 0), (3, 4, 0), (4, 24, 1), (5, 24, 0), (15, 400, 1), (25, 400, 0)],
)
def test_what_counts_as_hardly_ever_detected(found, samples, rare):
    fit = with_readings(spiked_fit([1] * 6, samples), 0, np.arange(samples) < found)
    assert rarely_detected(fit.study).tolist() == [rare, False, False]
    assert len(detection_warnings(fit.study)) == rare
    assert rarely_detected(replace(fit.study, detection_limits=np.array([2.0, 2, 2]))).all()


def test_one_wild_reading_does_not_change_what_is_negligible():
    fit = with_readings(spiked_fit([0.5] * 6), 0, np.where(np.arange(24) == 5, 1e4, 1))
    assert marks(fit) == "??????"


def test_calibration_counts_a_missed_link_but_not_a_stated_zero():
    truth = spiked_fit([1, 1, 1, 0, 0, 0]).estimate
    stated = {"priors": [{"kind": "interaction", "target": "b", "source": "a", "sign": "zero"}]}
    rows = between(score(spiked_fit([1, 0, 0, 1, 0, 0], settings=stated), truth))
    np.testing.assert_array_equal(rows.coverage95, [1, 0, np.nan, 0, 1, 1])
    shares = rows[["detected", "wrong_sign", "zeros_signed", "nonzero_coverage"]].mean()
    assert shares.tolist() == pytest.approx([1 / 2, 1 / 2, 1 / 3, 1 / 2])
    none = spiked_fit([0] * 6, settings={"interactions": False})
    assert between(score(none, truth)).coverage95.isna().all()
