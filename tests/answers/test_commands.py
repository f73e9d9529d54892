import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glvpinn
from glvpinn import Fit, api
from glvpinn.cli import output_options
from glvpinn.cli.method_options import chosen_method
from glvpinn.estimators.method import method_catalogue
from glvpinn.io.saved import save_fit

RIDGE = ("fit", "data", "--method", "ridge")


@pytest.fixture
def data(tmp_path, full_fit):
    glvpinn.write_study(full_fit.study, tmp_path / "data")


@pytest.fixture
def no_fitting(monkeypatch):
    monkeypatch.setattr(api, "run_method", lambda *_: pytest.fail("A fit was started."))


def test_the_module_runs_and_reports_bad_input(tmp_path):
    arguments = [sys.executable, "-m", "glvpinn", "export", "nowhere", "--format", "sbml"]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith("Error: nowhere does not exist.")


def test_simulate_writes_the_truth_and_a_design_that_repeats_it(command):
    Path("own.yaml").write_text("extends: sparse\nspecies: 4\nnoise: 1e-2\n")
    command("simulate", "--out", "a", "--settings", "own.yaml", "--set", "samples=7", "--seed", 3)
    expected = glvpinn.simulate("sparse", seed=3, species=4, noise=0.01, samples=7)
    study = glvpinn.read_study("a")
    np.testing.assert_allclose(study.subjects[2].abundances, expected.study.subjects[2].abundances)
    truth = pd.read_csv("a/true_parameters.csv").set_index(["target", "source"]).value
    assert truth["species_2", "diet"] == pytest.approx(expected.truth.susceptibility[1, 1])
    command("simulate", "--out", "b", "--settings", "a/generator.yaml", "--seed", 3)
    assert Path("a/data.csv").read_bytes() == Path("b/data.csv").read_bytes()
    assert "exists already" in command("simulate", "--out", "a", status=2)


def test_the_command_and_the_api_agree_on_files_frames_and_studies(command, data, full_fit):
    assert "Fitting with the method ridge" in command(*RIDGE, "--out", "fit", "--seed", 4)
    written = pd.read_csv("fit/parameters.csv")
    assert set(written.verdict) == {"not_assessed"}
    frames = [pd.read_csv(f"data/{name}.csv") for name in ("data", "perturbations")]
    for fit in (
        glvpinn.load("fit"),
        glvpinn.fit("data", "ridge", seed=4),
        glvpinn.fit(frames[0], "ridge", seed=4, perturbations=frames[1]),
        glvpinn.fit(full_fit.study, "ridge", seed=4),
    ):
        assert fit.seed == 4
        np.testing.assert_allclose(fit.parameter_table().estimate, written.estimate, rtol=1e-6)


@pytest.mark.parametrize("function", [api.fit, api.validate])
def test_the_api_logs_what_it_read(tmp_path, data, caplog, function):
    with caplog.at_level("INFO", "glvpinn"):
        function(tmp_path / "data", "ridge", abundances="relative")
    assert "Columns: time is 'time'" in caplog.text
    assert any(r.levelname == "WARNING" and "relative" in r.message for r in caplog.records)


def test_the_file_then_set_then_noise_change_the_settings(command, data, monkeypatch):
    chosen = []
    monkeypatch.setattr(api, "run_method", lambda *args: chosen.append(args[1]) or 1 / 0)
    Path("s.yaml").write_text(
        "draws: 50\nnoise: additive\npriors:\n- {kind: growth, sign: positive}"
    )
    with pytest.raises(ZeroDivisionError):
        command(
            "fit",
            "data",
            "--out",
            "f",
            "--settings",
            "s.yaml",
            "--set",
            "draws=60",
            "--noise",
            "LOG",
        )
    settings = chosen[0].settings
    assert (settings.draws, settings.noise, settings.priors[0].sign) == (60, "log", "positive")


def test_a_fit_that_diverged_is_saved_and_exits_with_1(command, data, monkeypatch):
    monkeypatch.setattr(
        api, "run_method", lambda study, *_: Fit.without_estimate(study, "diverged", "Too big.")
    )
    assert "Too big." in command(*RIDGE, "--out", "fit", status=1)
    assert json.loads(Path("fit/fit.json").read_text())["status"] == "diverged"
    assert "The fit diverged" in Path("fit/report.html").read_text(encoding="utf-8")
    for rest in (["forecast", "--out", "f"], ["calibrate"], ["export", "--format", "sbml"]):
        assert "no estimates" in command(*rest, "fit", status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method", "posterier"], "Did you mean 'posterior'"),
        (["--set", "drawz=3"], "Did you mean 'draws'"),
        (["--set", "estimator=ridge"], "another method"),
        (["--set", "draws"], "KEY=VALUE"),
        (["--set", "draws=["], "not valid YAML"),
        (["--settings", "missing.yaml"], "missing.yaml: No such file"),
        (["--settings", "data/data.csv"], "key: value"),
        (["--method", "ridge", "--noise", "log"], "no choice of noise"),
        (["--out", "data/data.csv/fit"], "is a file"),
        (["--out", "x" * 300], "too long"),
    ],
)
def test_mistakes_are_found_before_the_fit(command, data, no_fitting, arguments, message):
    assert message in command("fit", "data", "--out", "fit", *arguments, status=2)
    assert not Path("fit").exists()


def test_output_problems_are_found_before_the_fit(command, data, no_fitting, bare_fit, monkeypatch):
    def full(**_):
        raise OSError(28, "No space left on device")

    save_fit(bare_fit, Path("earlier"))
    assert "--overwrite" in command(*RIDGE, "--out", "earlier", status=2)
    Path("link").symlink_to("gone")
    assert "broken link" in command(*RIDGE, "--out", "link", status=2)
    monkeypatch.setattr(output_options, "TemporaryFile", full)
    assert "No space left" in command(*RIDGE, "--out", "fit", status=2)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_forecast_options_take_any_name(command, awkward_fit):
    save_fit(awkward_fit, Path("fit"))
    (first, second, third), (drug,) = awkward_fit.study.taxa, awkward_fit.study.perturbations
    changes = ["--start", f"{first}=2", "--add", f"{second}=4:0.5", "--schedule", f"{drug}=1::0.5"]
    output = command("forecast", "fit", "--out", "f", "--draws", 20, *changes)
    assert "0% of 20 draws blow up" in output
    assert third in output
    scenario = json.loads(Path("f/forecast.json").read_bytes())["scenario"]
    assert scenario["schedule"] == [{"name": drug, "start": 1, "end": None, "dose": 0.5}]
    expected = awkward_fit.forecast(draws=20, **scenario).table()
    np.testing.assert_allclose(pd.read_csv("f/forecast.csv").upper, expected.upper)
    assert Path("f/forecast.png").read_bytes().startswith(b"\x89PNG")
    assert "TAXON=X" in command("forecast", "fit", "--out", "g", "--start", "a:1", status=2)


def test_commands_on_a_fit_need_no_further_option(command, bare_fit):
    save_fit(bare_fit, Path("fit"))
    assert "stays below" in command("forecast", "fit", "--out", "f")
    assert "10 simulations: 0 failed" in command("calibrate", "fit")
    assert "--overwrite" in command("calibrate", "fit", status=2)
    command("export", "fit", "--format", "GraphML")
    assert "--overwrite" in command("export", "fit", "--format", "graphml", status=2)
    command("export", "fit", "--format", "graphml", "--out", "exports/")
    assert Path("exports/fit.graphml").is_file()


@pytest.mark.parametrize("name", ["posterior", "scaling"])
def test_printed_settings_are_a_settings_file(command, name):
    Path("s.yaml").write_text(command("methods", name), encoding="utf-8")
    assert chosen_method(name, None, Path("s.yaml"), None) == chosen_method(name, None, None, None)


def test_every_method_is_listed(command):
    listed = {line.split()[0] for line in command("methods").splitlines() if line.strip()}
    assert listed >= method_catalogue().entries.keys()


def test_every_public_name_loads():
    assert all(callable(getattr(glvpinn, name)) for name in glvpinn.__all__)
    assert isinstance(glvpinn.__version__, str)
