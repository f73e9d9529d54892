from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from glvpinn.cli import app
from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.evaluation import validation
from glvpinn.evaluation.baselines import mean_of_others, persistence
from glvpinn.evaluation.protocol import design_of, folds_of, score
from glvpinn.evaluation.validation import BASELINES, validate_method
from glvpinn.evaluation.validation_summary import summarise_datasets, summarise_scores
from glvpinn.evaluation.validation_text import conclusion
from glvpinn.io import write_study
from glvpinn.io.datasets import load_dataset
from glvpinn.simulation.named import named_generator
from glvpinn.simulation.simulate import simulate

RAW = Path(__file__).parents[2] / "shared" / "data"
START, NEVER = -np.inf, np.inf


def subject(name, rows, introductions=None, times=None, **design):
    values = np.array(rows, dtype=float).reshape(len(rows), -1)
    times = np.array(range(len(rows)) if times is None else times, dtype=float)
    given = np.array(introductions or [START] * values.shape[1])
    return Subject(name, times, values, given, **design)


def study_of(*subjects, perturbations=()):
    return Study(tuple("abc"[: subjects[0].abundances.shape[1]]), subjects, perturbations)


@pytest.mark.parametrize(("count", "first"), [(3, ["0"]), (12, ["0", "5", "10"])])
def test_every_subject_is_held_out_once_and_never_trained_on(count, first):
    folds = folds_of(study_of(*(subject(str(number), [1, 2]) for number in range(count))))
    assert [s.name for s in folds[0].held_out] == first
    assert sorted(int(s.name) for fold in folds for s in fold.held_out) == list(range(count))
    for fold in folds:
        assert len(fold.training.subjects) + len(fold.held_out) == count
        assert not set(fold.training.subjects) & set(fold.held_out)


def test_a_single_subject_is_forecast_from_the_end_of_its_training_part():
    (fold,) = folds_of(study_of(subject("s", [1, 100] * 4)))
    assert fold.training.subjects[0].times.tolist() == [0, 1, 2, 3, 4, 5]
    assert fold.held_out[0].times.tolist() == [5, 6, 7]
    np.testing.assert_allclose(persistence(fold.held_out[0], fold.training), 100)
    np.testing.assert_allclose(mean_of_others(fold.held_out[0], fold.training), 10, rtol=0.01)
    with pytest.raises(InputError, match="at least 5 sampling times"):
        folds_of(study_of(subject("s", [1, 2, 3])))


def test_a_forecast_knows_nothing_past_the_first_sample():
    late = [START, 0.5, START]
    training = study_of(
        subject("x", [[1, 0, 4], [1, 2, 1], [1, 9, 1]], late),
        subject("y", [[1, 0, 9], [1, 8, 1], [1, 9, 1]], late),
    )
    held_out = subject("z", [[0, 0, np.nan], [77, 77, 77], [77, 77, 77]], late)
    expected = [[training.floor / 2, 0, 6], [np.nan, 4, np.nan], [np.nan] * 3]
    np.testing.assert_allclose(design_of(held_out, training).abundances, expected)


def test_scores_by_hand():
    held_out = subject("s", [[5, 5, 0], [9, 9, 0], [99, np.nan, 0]], [START, START, NEVER])
    point = np.array([[1e6, 1e6, 0], [99, 0, 7], [99, 3, 7]])
    observations = point + np.linspace(-10, 10, 101)[:, None, None] * [1, 2, 1]
    assert score(held_out, point, 1.0, observations) == pytest.approx(
        {"log10_rmse": (2 / 3) ** 0.5, "relative_rmse": (0.5 / 3) ** 0.5, "coverage90": 2 / 3}
    )


def test_mean_of_others_prefers_the_same_design_and_interpolates():
    drug = {"perturbations": (Perturbation("drug", 1),)}
    treated, control = subject("t", [1, 1, 0.01], **drug), subject("c", [4, 4, 4])
    training = study_of(treated, control, perturbations=("drug",))
    forecast = mean_of_others(subject("s", [1] * 3, times=[0, 1, 1.5], **drug), training)
    np.testing.assert_allclose(forecast[:, 0], [2, 2, 0.1], rtol=0.02)
    grouped = training.with_subjects([replace(treated, group="t"), replace(control, group="c")])
    np.testing.assert_allclose(mean_of_others(subject("s", [1] * 3, group="c"), grouped), 4)


def test_capped_and_failed_forecasts_are_counted(monkeypatch):
    def exploding_or_failing(study, method, seed):
        if study.subjects[0].name == "y":
            return Fit.without_estimate(study, "failed", "no")
        return Fit(study, Parameters(np.array([20.0]), np.zeros((1, 1)), np.zeros((1, 0))))

    monkeypatch.setattr(validation, "run_method", exploding_or_failing)
    scores = validate_method(study_of(subject("x", [1, 1]), subject("y", [1, 1])), "ridge", 0)
    np.testing.assert_allclose(scores.log10_rmse, [np.nan, 1], rtol=1e-3)
    assert summarise_scores(scores).loc[0, ["n", "n_failed", "n_capped"]].tolist() == [2, 1, 1]
    assert "1 of 2 forecasts blew up" in " ".join(conclusion(scores, "ridge"))


def test_the_true_model_covers_nine_readings_in_ten(monkeypatch):
    rng, steady = (
        np.random.default_rng(0),
        Parameters(np.zeros(1), np.zeros((1, 1)), np.ones((1, 0))),
    )
    noise = Noise("log", np.full((1, 1), 0.3), np.zeros(1), np.zeros((1, 1)))
    monkeypatch.setattr(validation, "run_method", lambda study, *_: Fit(study, steady, noise=noise))
    study = study_of(*(subject(str(n), rng.lognormal(0, 0.3, 11)) for n in range(200)))
    assert validate_method(study, "ridge", 0).coverage90.mean() == pytest.approx(0.9, abs=0.03)


def scores_of(**errors):
    rest = {"relative_rmse": 0.1, "coverage90": 0.9, "capped": 0, "status": "ok", "seconds": 1}
    return pd.DataFrame(
        {"method": method, "subject": number, "fold": number, "log10_rmse": error, **rest}
        for method, values in errors.items()
        for number, error in enumerate(values)
    )


@pytest.mark.parametrize(
    ("errors", "opening"),
    [
        ([0.5, 0.6, 0.55], "Interactions help"),
        ([0.2, 1.3, 1.0], "It is not clear"),
        ([0.99, 0.99, 0.99], "Interactions do not help"),
        ([1.2, 1.1, 1.3], "Interactions do not help"),
    ],
)
def test_the_conclusion(errors, opening):
    scores = scores_of(model=errors, no_interactions=[1] * 3, mean_of_others=[0.1] * 3)
    first, second, *_ = conclusion(scores, "model")
    assert first.startswith(opening)
    assert "no better than averaging" in second


def test_ratios_are_of_means_and_their_mean_is_geometric():
    sets = {"a": scores_of(model=[1, 3], ridge=[7, 9]), "b": scores_of(model=[2], ridge=[2])}
    table = summarise_datasets(sets).set_index(["method", "dataset"]).loc["model"]
    assert table.ratio_to_ridge.to_dict() == {"a": 0.25, "b": 1, "all": 0.5}
    assert table.log10_rmse_se["a"] == 1


@pytest.mark.skipif(not RAW.is_dir(), reason="no local copy of the public data")
@pytest.mark.parametrize(
    ("name", "floor", "references"),
    [
        ("stein2013", 2.077e-4, (1.373, 0.540, 1.032)),
        ("bucci2016_diet", 0.08935, (1.439, 0.253, 0.359)),
        ("baranwal2022", 1.515e-4, (1.981, 0.292, 0.348)),
    ],
)
def test_baselines_agree_with_an_independent_implementation(name, floor, references):
    study = load_dataset(name, RAW / name)
    assert study.floor == pytest.approx(floor, rel=1e-3)
    methods = ("persistence", "mean_of_others", "ridge")
    *simple, ridge = (validate_method(study, method, 0).log10_rmse.mean() for method in methods)
    assert simple == pytest.approx(references[:2], rel=0.01)
    # Ridge depends on its grid of penalties. It may be the harder rival, but not the easier.
    assert 0.9 < ridge / references[2] < 1.05


def test_the_command(tmp_path):
    small = {"species": 2, "samples": 12, "extends": "different_ic", "replicates": 2}
    write_study(simulate(named_generator("small", {"small": small}), 1).study, tmp_path)
    arguments = ["validate", str(tmp_path), "--out", str(tmp_path), "--method", "spline"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert "Perturbation step: from 5 on" in result.output
    assert "Against no_interactions" in result.output
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert tuple(scores.columns[:5]) == validation.COLUMNS
    assert scores.groupby("method").log10_rmse.count().to_dict() == dict.fromkeys(
        ("spline", *BASELINES), 2
    )
    again = CliRunner().invoke(app, arguments)
    assert (again.exit_code, "exists already" in again.output) == (2, True)
    wrong = CliRunner().invoke(app, [*arguments, "--top", "many"])
    assert (wrong.exit_code, "--top: " in wrong.output) == (2, True)
