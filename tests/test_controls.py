"""Negative controls, on series whose coupling is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from typer.testing import CliRunner

import glvpinn
from glvpinn import Fit, Perturbation, Study, Subject
from glvpinn.cli import app
from glvpinn.core.parameters import Parameters
from glvpinn.evaluation import control_signs, validation
from glvpinn.evaluation.controls import control_for
from glvpinn.evaluation.uncoupling import readings_at


def coupled(subjects=6, samples=40, taxa=3, noise=0.1):
    """All taxa of a subject follow one autoregression of its own."""
    rng = np.random.default_rng(0)
    paths = lfilter([1], [1, -0.6], rng.normal(size=(subjects, samples, 1)), axis=1)
    values = 20 + paths + rng.normal(0, noise, (subjects, samples, taxa))
    times, start = np.arange(float(samples)), np.full(taxa, -np.inf)
    series = tuple(Subject(f"s{k}", times, v, start) for k, v in enumerate(values))
    return Study(tuple("abcdefgh"[:taxa]), series)


def stacked(study):
    return np.stack([subject.abundances for subject in study.subjects])


def correlations(study):
    return np.corrcoef(np.vstack(stacked(study)).T)


@pytest.mark.parametrize(
    ("subjects", "samples", "kind"), [(6, 99, "scrambled"), (1, 600, "shifted")]
)
def test_coupling_goes_and_each_series_stays(subjects, samples, kind):
    study = coupled(subjects, samples)
    control = control_for(study, 0)
    assert (control.kind, control.parted.sum()) == (kind, 6)
    assert correlations(study).min() > 0.95
    assert np.abs(correlations(control.study)[control.parted]).max() < 0.2
    before, after = (np.abs(np.fft.rfft(stacked(s), axis=1)) for s in (study, control.study))
    np.testing.assert_allclose(np.sort(before, axis=0), np.sort(after, axis=0))


def test_pairs_that_travel_together_are_not_tested():
    control = control_for(coupled(2, 200, taxa=5), 0)
    np.testing.assert_array_equal(control.parted, correlations(control.study) < 0.5)
    assert control.parted.sum() == 12


@pytest.mark.parametrize(
    "design",
    [
        {"group": "other"},
        {"perturbations": (Perturbation("drug", 3),)},
        {"introductions": np.array([-np.inf, 2, -np.inf])},
        {"times": np.arange(15.0) + 100},
    ],
)
def test_series_stay_within_their_design(design):
    subjects = coupled(7, 15).subjects
    others = [replace(s, abundances=s.abundances + 100, **design) for s in subjects[3:6]]
    odd = replace(subjects[6], group="alone")
    control = control_for(Study(tuple("abc"), (*subjects[:3], *others, odd), ("drug",)), 0)
    assert [np.nanmin(s.readings) > 60 for s in control.study.subjects] == [0, 0, 0, 1, 1, 1]
    assert stacked(control.study)[:3].max() < 60
    assert "neither swapped nor shifted: s6" in control.description


def test_unequal_times_take_each_nearby_reading_once():
    def sampled(*times):
        return Subject("s", np.array(times), np.c_[list(times)], np.array([-np.inf]))

    taken = readings_at(sampled(0.1, 1.1, 1.9, 5.0), sampled(0.0, 1, 1, 2, 3))[:, 0]
    np.testing.assert_array_equal(np.sort(taken[1:3]), [1.1, np.nan])
    np.testing.assert_array_equal(taken[[0, 3, 4]], [0.1, 1.9, np.nan])


def test_a_shift_leaves_a_taxon_out_until_it_is_given():
    (subject,) = (study := coupled(1, 60)).subjects
    entries = np.array([-np.inf, 10, np.inf])
    given = subject.abundances * (subject.times[:, None] >= entries)
    late = replace(subject, abundances=given, introductions=entries)
    control = control_for(study.with_subjects([late]), 0)
    np.testing.assert_array_equal(stacked(control.study)[0] > 0, late.present)
    assert np.argwhere(control.parted).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("subjects", [1, 4])
def test_order_changes_nothing(subjects):
    study = coupled(subjects)
    turned = [replace(s, abundances=s.abundances[:, [1, 2, 0]]) for s in study.subjects[::-1]]
    other = control_for(Study(tuple("bca"), tuple(turned)), 3).study
    np.testing.assert_array_equal(
        stacked(other)[::-1], stacked(control_for(study, 3).study)[..., [1, 2, 0]]
    )


def test_designs_without_a_control_say_why():
    assert "follow one path" in control_for(glvpinn.simulate("same_ic", seed=1).study, 0)
    assert control_for(glvpinn.simulate("different_ic", seed=1).study, 0).kind == "scrambled"
    study = coupled(3, 6)
    cultures = [
        replace(s, introductions=np.where(np.arange(3) == k, np.inf, -np.inf))
        for k, s in enumerate(study.subjects)
    ]
    assert "None suits" in control_for(study.with_subjects(cultures), 0)
    assert "One taxon" in control_for(coupled(taxa=1), 0)


def signing(strength, status=lambda study: "ok"):
    """A stand-in for a method, which signs the pairs whose `strength` is large."""

    def run(study, method, seed):
        matrix = 1e-3 * np.where(np.abs(strength(study)) > 0.5, -1, 0) - 0.04 * np.eye(3)
        estimate = Parameters(np.ones(3), matrix, np.zeros((3, 0)))
        draws = estimate.map(lambda block: np.multiply.outer(np.linspace(0.9, 1.1, 20), block))
        return Fit(study, estimate, status(study), draws=draws)

    return run


@pytest.mark.parametrize(
    ("strength", "false", "phrase"),
    [(correlations, 0, "move together"), (lambda _: np.ones((3, 3)), 6, "as hypotheses")],
)
def test_signs_are_counted_in_both_fits(monkeypatch, strength, false, phrase):
    monkeypatch.setattr(control_signs, "run_method", signing(strength))
    result = glvpinn.negative_control(coupled())
    assert (result.signs, result.control_signs, result.same_signs) == (6, false, false)
    assert phrase in result.findings()[-1]


def test_a_control_that_did_not_converge_proves_nothing(monkeypatch):
    study = coupled()
    run = signing(correlations, lambda given: "ok" if given is study else "not_converged")
    monkeypatch.setattr(control_signs, "run_method", run)
    assert "is no test" in glvpinn.negative_control(study).findings()[-1]


def test_a_method_without_intervals_is_skipped():
    result = glvpinn.negative_control(coupled(), "ridge")
    assert (result.control, result.control_signs) == ("none", None)
    assert "no intervals" in result.findings()[0]


def test_the_command_reports_the_control(monkeypatch, tmp_path):
    for module in (control_signs, validation):
        monkeypatch.setattr(module, "run_method", signing(correlations))
    glvpinn.write_study(coupled(3), tmp_path / "data")
    arguments = ["validate", str(tmp_path / "data"), "--out", str(tmp_path / "out")]
    output = CliRunner().invoke(app, arguments, catch_exceptions=False).output
    for text in (output, (tmp_path / "out" / "validation.txt").read_text(encoding="utf-8")):
        assert "the data sign 6 and the control 0" in text
    (row,) = pd.read_csv(tmp_path / "out" / "negative_control.csv").itertuples()
    assert (row.control, row.signs, row.control_signs) == ("scrambled", 6, 0)
    refused = CliRunner().invoke(app, [*arguments, "--method", "ridge", "--false-sign-rate", "0.1"])
    assert (refused.exit_code, "has no such setting" in refused.output) == (2, True)
