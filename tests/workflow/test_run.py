"""The real workflow, in miniature, on a copy of the checkout."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
# Rows without TensorFlow, for the tests that need further runs.
LIGHT = """
run: light
simulations: 3
studies: [light]
tables:
  light: {study: light, methods: [spline, {name: few, extends: fast_pinn, members: 3, draws: 20}]}
"""


def start(folder, command):
    return subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder / "src"), "PATH": f"{BIN}:{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def run(folder, command, status=0):
    with start(folder, command) as process:
        output, _ = process.communicate()
    assert process.returncode == status, output
    return output


def command_for(folder, arguments, config):
    (folder / "extra.yaml").write_text(config or "{}")
    return [BIN / "snakemake", *arguments, "--configfile", "config/quick.yaml", "extra.yaml"]


def snakemake(folder, *arguments, config="", status=0):
    return run(folder, command_for(folder, arguments, config), status)


def planned(folder, config=""):
    """How many jobs of each rule a run would start."""
    output = snakemake(folder, "--dry-run", "--quiet", "rules", config=config)
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copy(ROOT / "Snakefile", folder)
    for name in ("config", "profiles", "workflow", "src"):
        shutil.copytree(ROOT / name, folder / name)
    return folder


@pytest.fixture(scope="module")
def finished(checkout):
    snakemake(checkout, "--cores", "2")
    return checkout


@pytest.fixture
def edit(checkout):
    """Append to a source file for the length of one test."""
    originals = {}

    def append(name, text):
        path = checkout / "src/glvpinn" / name
        originals.setdefault(path, path.read_text())
        path.write_text(path.read_text() + text)

    yield append
    for path, text in originals.items():
        path.write_text(text)


def test_every_table_and_figure_is_made(finished):
    tables = finished / "results/quick/tables"
    for name, rows in {
        "studyA_ablation": 10,
        "studyB_lambda_sweep": 5,
        "studyB_methods": 10,
    }.items():
        table = pd.read_csv(tables / f"{name}.csv")
        assert list(table)[:6] == ["method", "n", "n_failed", "mu_rmse", "M_rmse", "eps_rmse"]
        assert (len(table), table.method[0]) == (rows, "no_data")
        assert (table.n == 2).all()
        assert (table.M_rmse_se > 0).all()
        assert table.paper_M_rmse.notna().sum() >= 4
    bands = pd.read_csv(tables / "band_coverage.csv").set_index("method")
    assert (bands.width_95[["deep_ensemble", "mc_dropout"]] > 0).all()
    assert pd.read_csv(tables / "tuning.csv").held_out_rmse.dropna().is_monotonic_increasing
    missing = pd.read_csv(tables / "studyD_missing_terms.csv").set_index("method")
    assert list(missing.index) == ["posterior", "grey_box", "neural_ode", "told_terms"]
    assert missing.error_ratio.told_terms < 0.5
    verdicts = pd.read_csv(tables / "studyF_verdicts.csv").set_index(["method", "generator"])
    assert len(verdicts) == 2 * 3 + 1
    assert (verdicts.n == 1).all()
    assert verdicts.missing_terms_share.dropna().index.tolist() == [("grey_box", "intact")]
    for suffix in ("png", "pdf"):
        assert (finished / f"results/quick/figures/studyF_verdicts.{suffix}").exists()
        assert len(list(finished.glob(f"results/quick/figures/figure[1-5]_*.{suffix}"))) == 5


def test_tables_follow_from_the_saved_estimates(finished):
    tables = finished / "results/quick/tables"
    estimates = pd.read_csv(tables / "estimates.csv.xz").query(
        "table == 'studyA_ablation' and method == 'deep_ensemble' and kind == 'interaction'"
    )
    pooled = estimates.groupby(["simulation", "target", "source"])[["estimate", "truth"]].mean()
    errors = ((pooled.estimate - pooled.truth) ** 2).groupby("simulation").mean() ** 0.5
    table = pd.read_csv(tables / "studyA_ablation.csv").set_index("method")
    assert table.M_rmse["deep_ensemble"] == pytest.approx(errors.mean(), rel=1e-3)


def test_only_what_changed_reruns(finished, edit):
    assert planned(finished) == {}
    edit("estimators/pinn/loss.py", "# A comment.\n")
    assert planned(finished) == {}
    assert planned(finished, "methods: {deep: {extends: scaling, layers: 4}}")["fit"] == 1
    assert planned(finished, "methods: {mc_dropout: {dropout: 0.2}}")["fit"] <= 3
    edit("report/study_errors.py", "CHANGED = True\n")
    assert set(planned(finished)) == {"figure", "all", "total"}
    edit("estimators/pinn/loss.py", "CHANGED = True\n")
    assert planned(finished)["fit"] == len(list(finished.glob("results/quick/fits/pinn/*/*")))


def test_report_and_publish(finished):
    snakemake(finished, "--report", "report.html")
    page = (finished / "report.html").read_text()
    assert all(name in page for name in ("studyA_ablation", "studyD_fits", "studyF_verdicts"))
    snakemake(finished, "publish", "--cores", "1")
    published = finished / "results/quick/published"
    record = json.loads((published / "provenance.json").read_text())["study_a"]
    assert (published / "tables/studyF_fits.csv").exists()
    assert {"commit", "config", "versions", "hardware"} <= set(record)
    assert "tables/studyA_ablation.csv" in record["files"]
    fits = pd.read_csv(published / "tables/all_fits.csv")
    snakemake(finished, "publish", "--cores", "1", config="studies: [study_b]")
    assert all((published / file).exists() for file in record["files"])
    assert len(pd.read_csv(published / "tables/all_fits.csv")) == len(fits)
    assert pd.read_csv(published / "tables/estimates.csv.xz").estimate.min() < 0


def test_a_diverged_fit_stays_in_the_table(finished):
    config = "{studies: [ablations], methods: {wild: {extends: scaling, learning_rate: 1e12}}}"
    snakemake(finished, "ablations", "--cores", "1", config=config)
    table = pd.read_csv(finished / "results/quick/tables/ablations.csv").set_index("method")
    assert table.loc["wild", ["n", "n_failed"]].tolist() == [0, 2]


@pytest.fixture(scope="module")
def unbroken(checkout):
    snakemake(checkout, "light", "--cores", "1", config=LIGHT)
    return pd.read_csv(checkout / "results/light/tables/light.csv").drop(columns="seconds")


@pytest.fixture
def light(checkout, unbroken):
    """An empty run folder. After the test, its table must be that of an unbroken run."""
    shutil.rmtree(folder := checkout / "results/light")
    yield folder
    table = pd.read_csv(folder / "tables/light.csv").drop(columns="seconds")
    pd.testing.assert_frame_equal(table, unbroken, check_exact=True)


def test_batching_and_cores_change_no_result(checkout, light):
    snakemake(checkout, "light", "--cores", "2", config=LIGHT + "block_size: 2\nmembers_per_job: 1")
    assert len(list(light.glob("fits/fast_pinn/*/*"))) == 6


def test_a_killed_run_resumes_and_keeps_its_finished_jobs(checkout, light):
    with start(checkout, command_for(checkout, ["light", "--cores", "1"], LIGHT)) as process:
        next(line for line in process.stdout if line.startswith("2 of"))
        finished = {file: file.stat().st_mtime_ns for file in light.glob("fits/*/*/*.npz")}
        next(line for line in process.stdout if "jobid:" in line)
        os.killpg(process.pid, signal.SIGKILL)
    assert len(finished) == 2
    assert not (light / "tables/light.csv").exists()
    snakemake(checkout, "--unlock", config=LIGHT)
    snakemake(checkout, "light", "--cores", "1", config=LIGHT)
    assert finished == {file: file.stat().st_mtime_ns for file in finished}


def test_a_full_disk_or_a_blocked_folder_leaves_no_result(checkout, light, edit):
    # Every job imports this module, and then fails partway through its first sizeable file.
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))\n"
    edit("studies/logs.py", limit)
    assert "File too large" in snakemake(checkout, "light", "--cores", "2", config=LIGHT, status=1)
    assert not [file for file in light.glob("fits/**/*") if file.is_file()]
    logs = checkout / "src/glvpinn/studies/logs.py"
    logs.write_text(logs.read_text().removesuffix(limit))
    # Permissions do not stop root, but a file in the folder's place does.
    (light / "tables").write_text("")
    snakemake(checkout, "light", "--cores", "2", config=LIGHT, status=1)
    (light / "tables").unlink()
    assert planned(checkout, LIGHT)["table"] == 1
    snakemake(checkout, "light", "--cores", "2", config=LIGHT)


def test_the_documented_module_runs_from_another_folder(checkout, tmp_path):
    (snakefile,) = re.findall(
        r"```snakemake\n(.*?)```", (ROOT / "docs/workflow.md").read_text(), re.S
    )
    (tmp_path / "Snakefile").write_text(snakefile.replace("../glvpinn", str(checkout)))
    run(tmp_path, [BIN / "snakemake", "--cores", "2"])
    table = pd.read_csv(tmp_path / "results/mine/tables/baselines.csv")
    assert table.set_index("method").n.to_dict() == {"no_data": 5, "ridge": 5, "spline": 5}


def test_the_documented_estimator_can_be_added(checkout, edit):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.DOTALL)
    (checkout / "src/glvpinn/estimators/logistic.py").write_text(code)
    edit("estimators/interface.py", 'NAMES += ("logistic",)\n')
    edit("estimators/methods.yaml", "logistic: {estimator: logistic}\n")
    config = "{run: added, tables: {added: {study: added, methods: [logistic]}}}"
    snakemake(checkout, "added", "--cores", "2", config=config)
    table = pd.read_csv(checkout / "results/added/tables/added.csv").set_index("method")
    assert 0 < table.mu_rmse.logistic < 0.6  # True rates lie between 0.8 and 1.6.


def test_the_readmes_ablation_adds_only_its_own_fit(finished):
    readme = (ROOT / "README.md").read_text()
    (config,) = re.findall(r"```yaml\n(.*?)```", readme, re.DOTALL)
    (command,) = re.findall(r"`snakemake (ablations) --configfile mine.yaml (--cores 2)`", readme)
    output = snakemake(finished, *" ".join(command).split(), config=config)
    assert output.count("(Rule: fit)") == 1
    assert "wide" in (finished / "results/quick/tables/ablations.csv").read_text()


def test_published_fits_start_a_new_run_unless_the_code_now_disagrees(checkout, edit):
    config = LIGHT.replace("run: light", "run: resumed") + "publish_to: kept"
    snakemake(checkout, "publish", "--cores", "2", config=config)
    shutil.rmtree(checkout / "results/resumed")
    edit("estimators/spline.py", "SMOOTHING_GRID = np.array([1e3])\n")
    command = [sys.executable, "-m", "glvpinn.studies.verify", "kept"]
    assert run(checkout, command, status=1).count("DIFFERS") == 1
    run(checkout, [*command, "results/resumed"])
    jobs = planned(checkout, config)
    assert (jobs["brief_fit"], jobs.get("fit")) == (1, None)
    edit("estimators/fast_pinn/training.py", "CHANGED = True\n")
    assert planned(checkout, config)["fit"] == 2


def test_a_data_set_gets_fits_reports_and_scores(checkout):
    run(checkout, [BIN / "glvpinn", "simulate", "--generator", "sparse", "--out", "my data"])
    config = """
    studies: [real_data]
    datasets:
      mine:
        path: my data/data.csv
        options: {top: 3, exclude_subjects: [replicate_4]}
        methods: [{extends: spline, sweep: {shrinkage: [0.1]}}]
    """
    snakemake(checkout, "--cores", "2", config=config)
    results = checkout / "results/quick"
    assert "species_" in (results / "datasets/mine/spline_shrinkage_0.1/report.html").read_text()
    table = pd.read_csv(results / "tables/real_data_forecasts.csv").set_index("method")
    assert table.n.to_dict() == dict.fromkeys(
        ["spline[shrinkage=0.1]", "persistence", "mean_of_others", "no_interactions", "ridge"], 3
    )
    assert table.log10_rmse.no_interactions < table.log10_rmse.persistence
    windows = checkout / "my data/perturbations.csv"
    windows.write_text(windows.read_text().replace("200", "210"))
    assert planned(checkout, config)["fit_dataset"] == 1
    windows.write_text(windows.read_text().replace("210", "soon"))
    output = snakemake(checkout, "--cores", "2", config=config, status=1)
    assert "soon" in output
    assert "InputError" not in output


def test_a_config_mistake_stops_the_run_with_a_message(checkout):
    output = snakemake(checkout, "--cores", "1", config="block_sise: 3", status=2)
    assert "Did you mean 'block_size'?" in output
    assert "Traceback" not in output
    assert "Add one under" in snakemake(checkout, "ablations", "--cores", "1", status=2)
    assert "no data set" in snakemake(checkout, "real_data", "--cores", "1", status=2)


def test_slurm_profile_plans_jobs_with_resources(checkout):
    output = snakemake(checkout, "--profile", "profiles/slurm", "--dry-run", config="run: cluster")
    assert re.search(r"rule fit:.*?resources: [^\n]*mem_mb=1800[^\n]*", output, re.DOTALL)
