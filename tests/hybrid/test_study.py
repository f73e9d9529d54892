"""The study's plan, and one user's case taken through its jobs."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from glvpinn.core.catalogue import merged
from glvpinn.core.errors import InputError
from glvpinn.core.settings import parse
from glvpinn.studies.ude.figures import draw_figure
from glvpinn.studies.ude.fitting import run_task
from glvpinn.studies.ude.plan import UdePlan
from glvpinn.studies.ude.settings import UdeStudy
from glvpinn.studies.ude.stored import Stored
from glvpinn.studies.ude.tables import summarise, write_table

ROOT = Path(__file__).parents[2]
DEFAULT = yaml.safe_load((ROOT / "config/ude.yaml").read_text())["ude"]


def plan(changes=None, folder="run"):
    return UdePlan(parse(UdeStudy, merged(DEFAULT, changes or {}), "ude"), 1, str(folder))


def main_grid(plan):
    labels = pd.DataFrame(row.labels for row in plan.tables["michaelis_menten"])
    return labels.query("recipe == 'paper' and noise == 0.05 and draw == 0 and duration <= 100")


def test_the_default_covers_every_figure_and_one_line_selects_the_whole_grid():
    default, whole = plan(), plan({"whole_grid": True})
    assert default.figures.keys() == DEFAULT["figures"].keys()
    assert len(main_grid(default)) == 22 * 3 + 8
    assert len(main_grid(whole)) == 22 * 11
    assert len(default.tables["glucose"]) == 36
    trained = sum(len(task.weights) for task in whole.jobs.values())
    assert trained == sum(map(len, whole.tables.values()))
    assert all(whole.task(job) == default.task(job) for job in default.jobs)


def test_a_changed_recipe_changes_only_its_own_jobs():
    default, changed = plan(), plan({"recipes": {"no_decay": {"adam_steps": 7}}})
    assert len(changed.jobs.keys() - default.jobs.keys()) == 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"run": ["glucos"]}, "Did you mean 'glucose'"),
        ({"sweeps": {"long": {"recipes": ["papers"]}}}, "long.recipes.*Did you mean 'paper'"),
        ({"sweeps": {"long": {"changes": {"start": 3}}}}, "long.changes.*Did you mean 'starts'"),
        ({"sweeps": {"long": {"case": "absent.py:case"}}}, "long.case"),
        ({"figures": {"fig3": {"where": [{"penalti": [0]}]}}}, "Did you mean 'penalty'"),
    ],
)
def test_config_mistakes_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        plan(changes)


def test_planning_loads_no_jax():
    code = "import sys, glvpinn.studies.ude.plan; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_failed_starts_count_against_a_setting():
    arrays = {
        "status": np.array([b"converged", b"inaccurate", b"converged", b"converged", b"failed"]),
        "objective": np.array([1, 2, 3, 4, np.inf]),
        "iterations": np.zeros(5),
        "log10_error": np.array([1, 2, 9, np.nan, np.nan]),
    }
    row = summarise(Stored({}, next(iter(plan().jobs.values())), {}, {}, arrays))
    assert (row["n"], row["n_failed"], row["n_inaccurate"]) == (5, 2, 1)
    assert (row["good_share"], row["median_log10_error"], row["mean_log10_error"]) == (0.4, 9, 4)


def test_the_users_case_in_the_docs_is_swept(tmp_path, monkeypatch):
    page = (ROOT / "docs/ude.md").read_text()
    example, case = re.findall(r"```python\n(.*?)```", page, re.S)[:2]
    (tmp_path / "chemostat.py").write_text(example.split("starts = ")[0] + case)
    monkeypatch.chdir(tmp_path)
    own = plan(yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])["ude"], tmp_path)
    for job, file in zip(own.jobs, own.fit_files(), strict=True):
        run_task(own.task(job), file)
    write_table(own.table_task("chemostat"), "table.csv")
    draw_figure(own.figure_task("chemostat"), ["figure.png"])

    table = pd.read_csv("table.csv")
    assert list(table.negative) == [0.001, 1]
    assert list(table.n_failed) == [0, 0]
    assert (table.median_held_out_rmse < 0.3).all()
    assert Path("figure.png").stat().st_size > 10_000

    before = own.task(job)
    with Path("chemostat.py").open("a") as source:
        source.write("changed = True\n")
    assert UdePlan(own.settings, 1, str(tmp_path)).task(job) != before


def test_the_improved_recipe_forecasts_a_fresh_draw(tmp_path):
    sweep = {"recipes": ["improved"], "draw": [1], "changes": {"starts": 10}}
    own = plan({"run": ["improved"], "sweeps": {"improved": sweep}}, tmp_path)
    run_task(own.task(*own.jobs), *own.fit_files())
    write_table(own.table_task("michaelis_menten"), str(tmp_path / "table.csv"))
    row = pd.read_csv(tmp_path / "table.csv").iloc[0]
    assert row.good_share == 1
    assert row.median_log10_error < 2 < row.zero_forecast_log10_error
