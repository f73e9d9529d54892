"""The MOD study's systems, plan and tables."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from snakemake.utils import update_config

from glvpinn.core.errors import InputError
from glvpinn.core.settings import parse
from glvpinn.studies.mod import data, figures, fitting, scoring, tables
from glvpinn.studies.mod.plan import ModPlan
from glvpinn.studies.mod.settings import ModStudy
from glvpinn.studies.mod.systems import DEATH, SURVIVAL, SYSTEMS, hybrid_model

ROOT = Path(__file__).parents[2]


def plan(changes, folder="results"):
    settings = yaml.safe_load((ROOT / "config/mod.yaml").read_text())["mod"]
    update_config(settings, changes)
    return ModPlan(parse(ModStudy, settings, "mod"), 1, str(folder))


@pytest.mark.parametrize(
    ("name", "end", "box"),
    [
        ("lotka_volterra", [1.6448, 1.5498], [1.003, 3.784, 0.520, 2.626]),
        ("damped_oscillator", [0.3807, 0.3551], [-1.664, 1.514, -1.587, 1.778]),
        ("lorenz", [-10.6199, -2.7482, 37.022], [-18.068, 5.065, -21.985, 3.03, 9.042, 43.479]),
    ],
)
def test_benchmarks_match_the_reference_implementation(name, end, box):
    series = data.training_data(name, 0.2, seed=0)
    np.testing.assert_allclose([v[-1] for v in series[0].observed.values()], end, atol=1e-4)
    bounds = data.box_around(series).bounds.values()
    np.testing.assert_allclose(np.ravel(list(bounds)), box, atol=1e-3)


def test_apoptosis_matches_the_reference_implementation():
    system = SYSTEMS["apoptosis"]
    survival, death = system.solve(np.array([SURVIVAL, DEATH]), system.times)[:, 3].T
    np.testing.assert_allclose([survival.max(), survival.mean()], [1.3739, 0.6773], atol=1e-4)
    np.testing.assert_allclose([death.max(), death[-1]], [2.4971, 2.3625], atol=1e-4)
    assert system.times[[survival.argmax(), death.argmax()]].round(2).tolist() == [4.71, 7.13]


def test_models_have_the_papers_sizes():
    sizes = [hybrid_model(name, "partial_unknown", (32, 32)).size for name in SYSTEMS]
    assert sizes == [1218 + 2, 1218 + 1, 1217 + 2, 1313 + 9]
    assert hybrid_model("lorenz", "full", (32, 32)).size == 1283


def test_a_new_ensemble_or_scenario_keeps_the_other_jobs():
    jobs = set(plan({}).jobs)
    assert len(jobs) == 3 * 4 + 4 * 3
    wider = set(plan({"ensembles": {"wide": {"kind": "joint", "reach": 2}}}).jobs)
    assert len(wider - jobs) == 7
    assert jobs < set(plan({"scenarios": ["full", "partial_known", "partial_unknown"]}).jobs)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"changes": {"improvd": {"reach": 2}}}, "Did you mean 'improved'"),
        ({"changes": {"mod": {"iteration": 2}}}, "Did you mean 'iterations'"),
        ({"ensembles": {"mine": {"reach": 2}}}, "give a `kind`"),
        ({"ensembles": {"standard": None}}, "must be named `standard`"),
    ],
)
def test_config_mistakes_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        plan(changes)


def test_ensembles_that_cannot_be_made_are_counted(tmp_path):
    changes = {
        "scenarios": ["full"],
        "pairs": 2,
        "hidden": [2],
        "systems": dict.fromkeys(["damped_oscillator", "lorenz", "apoptosis"]),
        "changes": {"standard": {"adam_steps": 0, "iterations": 0, "most_starts": 1}},
    }
    own = plan(changes, tmp_path)
    for (_, job), scores in zip(own.rows, own.score_files(), strict=True):
        fitting.run_task(own.task(job), own.file(job))
        scoring.score_job(json.dumps({"test_points": 9, "test_starts": 9}), own.file(job), scores)
    tables.write_tables(own.summary_task(), own.tables())
    figures.draw_figure("fig2", own.summary_task("fig2"), [tmp_path / "figure.png"])
    coverage, ensembles = map(pd.read_csv, own.tables()[:2])
    assert coverage[["n", "n_failed"]].values.tolist() == [[0, 2]] * 4
    assert ensembles.reason.str.contains("Only 0 of 1 starts").all()


def test_the_test_pairs_each_ensemble_with_its_standard_one():
    coverages = {"standard": np.linspace(0.1, 0.6, 6), "mod": np.linspace(0.11, 0.66, 6)}
    rows = pd.DataFrame(
        {"ensemble": name, "pair": pair, "coverage": value}
        for name, values in coverages.items()
        for pair, value in enumerate(values)
    ).assign(system="lorenz", scenario="full", target="trajectory", region="", status="ok")
    summary = tables.summarise(rows.assign(width=1, interval_score=1, core_seconds=1))
    assert summary.p_value[1] == pytest.approx(2**-6)
    assert summary.paper_coverage[1] == 0.738
