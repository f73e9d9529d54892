import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from glvpinn.core.catalogue import merged
from glvpinn.core.errors import InputError
from glvpinn.evaluation.tables import improvement, summarise
from glvpinn.studies import reference
from glvpinn.studies.datasets.plan import DatasetPlan
from glvpinn.studies.digest import imported_by
from glvpinn.studies.missing.plan import MissingPlan
from glvpinn.studies.plan import Plan

ROOT = Path(__file__).parents[2]
DEFAULT = yaml.safe_load((ROOT / "config/config.yaml").read_text())


def plan(text="{}"):
    return Plan(merged(DEFAULT, yaml.safe_load(text)))


def jobs(plan, tables=None):
    files = {file for table in tables or plan.tables for file in plan.fit_files(table)}
    names = [file.split("fits/")[1].removesuffix(".npz") for file in files]
    return {name: plan.task(name) for name in names}


def test_equal_fits_are_shared_between_tables():
    default = plan()
    pinn_jobs = jobs(default, default.tables_of(["study_a", "study_b"]))
    # 8 single fits, 9 + 9 further members, 3 further weights, 3 more variants and 3 + 3 replicates.
    assert sum(default.fit_count(job) for job in pinn_jobs if job.startswith("pinn")) == 38 * 50


@pytest.mark.parametrize(
    "change",
    [
        "methods: {wide: {extends: scaling, width: 256}}",
        "methods: {rates: {extends: tuned, sweep: {learning_rate: [1e-4, 1e-2]}}}",
        "methods: {deep_ensemble: {members: 13}}",
        "simulations: 60",
    ],
)
def test_additions_leave_finished_jobs_alone(change):
    assert jobs(plan()).items() < jobs(plan(change)).items()


def test_another_spelling_of_a_value_is_the_same_job():
    assert jobs(plan("methods: {baseline: {learning_rate: 1e-3, steps: 2e4, dropout: 0}}")) == jobs(
        plan()
    )


def test_a_changed_setting_reaches_just_the_methods_that_inherit_it():
    before, after = plan(), plan("methods: {tuned: {network_l2: 0.1}}")
    rows = zip(before.rows["studyA_ablation"], after.rows["studyA_ablation"], strict=True)
    assert [old.name for old, new in rows if old != new] == [
        "tuned",
        "adaptive_collocation",
        "split_training",
        "function_constraints",
        "deep_ensemble",
    ]


def test_a_new_method_gets_a_table():
    assert "ablations" not in plan().tables
    rows = plan("methods: {deep: {extends: scaling, sweep: {layers: [4, 5]}}}").rows["ablations"]
    assert [row.name for row in rows] == ["no_data", "scaling", "deep[layers=4]", "deep[layers=5]"]


def test_tuning_has_its_own_simulations_and_hides_samples():
    default = plan()
    tuning, study = (default.rows[name][1].series for name in ("tuning", "studyA_ablation"))
    assert len(default.rows["tuning"]) == 1 + 18
    assert not np.allclose(tuning.simulation(0).truth.growth, study.simulation(0).truth.growth)
    seen = tuning.visible(tuning.simulation(0).study).subjects[0].observed
    assert (~seen).all(axis=1).sum() == 20
    assert seen[[0, -1]].all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("simulatons: 3", "simulatons.*Did you mean 'simulations'"),
        ("simulations: 0", "simulations: .*greater than or equal to 1"),
        ("simulations: yes", "simulations: expected a number"),
        ("run: ../elsewhere", "run: "),
        ("run: published", "Pick another name"),
        ("methods: {x: {extends: scaling, lerning_rate: 1}}", "methods.x.*'learning_rate'"),
        ("methods: {x: {extends: scaling, steps: many}}", "methods.x.steps: .*integer"),
        ("methods: {x: {extends: scaling, dropout: 1}}", "methods.x.dropout: .*less than 1"),
        ("methods: {x: {extends: scaling, learning_rate: .nan}}", "learning_rate: .*finite"),
        ("methods: {x: {extends: scalling}}", "methods.x.extends.*Did you mean 'scaling'"),
        ("methods: {x: {extend: scaling}}", "methods.x: .*'extends: scaling'"),
        ("methods: {x: {extends: y}, y: {extends: x}}", "x extends y extends x"),
        ("methods: {x: {extends: scaling, sweep: {width: 3}}}", "methods.x.sweep"),
        ("methods: {x: {extends: scaling, sweep: {width: [3, -1]}}}", "width: .*-1"),
        ("generators: {single: {ranges: {growth: [2, 1]}}}", "growth: write the lower bound first"),
        ("on_simulations: {pinn: {rescal: no}}", "on_simulations.pinn.*'rescale'"),
        ("tables: {tuning: {methods: [tunde]}}", "Did you mean 'tuned'.*tables.tuning"),
        ("tables: {tuning: {reference: tuned}}", "tables.tuning.reference"),
        ("tables: {tuning: {paper: {scalling: [1, 1, 1]}}}", "paper: there is no row 'scalling'"),
        ("tables: {tuning: {methods: [{extends: tuned, width: 8}]}}", "needs a 'name'"),
        ("tables: {tuning: {study: all}}", "tables.tuning.study"),
        ("methods: {x: {extends: scaling, width: [8, 9]}}", r"write sweep: {width: \[8, 9\]}"),
        ("generators: {single: {species: 30, ceiling: 12}}", "cross_interaction"),
        ("on_simulations: {pinn: {steps: 100}}", "would do nothing"),
        ("figures: {studyC_error_against_time: {limit: nope}}", "limit: no row 'nope'"),
        ("figures: {f: {kind: rmse, table: tunin}}", "figures.f.table.*'tuning'"),
    ],
)
def test_mistakes_name_the_key_and_the_remedy(change, message):
    with pytest.raises(InputError, match=message):
        plan(change)


def test_study_d_obeys_the_limits_on_slow_estimators():
    config = plan("most_simulations: {neural_ode: 3}").config
    jobs = MissingPlan(config, "run").jobs.values()
    last = {job.method["estimator"]: job.simulations[-1] for job in jobs}
    assert last == {"posterior": 29, "grey_box": 29, "neural_ode": 2}
    with pytest.raises(InputError, match="Did you mean 'glv'"):
        MissingPlan(plan("missing_terms: {only: {gvl: [posterior]}}").config, "run")


def test_the_baseline_of_a_data_set_gets_the_noise_of_its_method():
    entry = "{public: stein2013, methods: [{name: logs, extends: posterior, noise: log}]}"
    datasets = DatasetPlan(plan(f"datasets: {{mice: {entry}}}").config, Path("run"))
    assert datasets.methods["mice"]["no_interactions"].settings.noise == "log"


def test_fitting_code_holds_no_plotting_and_no_other_estimator():
    modules = imported_by("glvpinn.studies.fit_job", "glvpinn.estimators.pinn")
    assert {"glvpinn.estimators.pinn.compiled", "glvpinn.simulation.simulate"} <= modules
    assert not [m for m in modules if any(part in m for part in ("report", "posterior", "tables"))]


def test_failed_fits_are_counted_beside_the_means():
    errors = [1.0, 3.0, np.nan]
    scores = pd.DataFrame(
        {"simulation": [0, 1, 2], "status": ["ok", "ok", "diverged"], "usable": [True, True, False]}
    ).assign(mu_rmse=errors, M_rmse=errors, eps_rmse=errors, seconds=1.0)
    row = summarise(scores, None, None)
    assert (row["n"], row["n_failed"], row["mu_rmse"], row["mu_rmse_se"]) == (2, 1, 2, 1)


def test_error_of_the_improvement_matches_its_scatter():
    rng = np.random.default_rng(0)
    results = []
    for _ in range(300):
        reference = rng.gamma(5, size=50)
        own = reference * rng.uniform(0.4, 1, 50)
        results.append(improvement(pd.Series(own), pd.Series(reference)))
    values, errors = np.array(results).T
    assert values.mean() == pytest.approx(0.3, abs=0.01)
    assert errors.mean() == pytest.approx(values.std(), rel=0.15)


def test_the_reference_and_the_schema_are_current():
    stale = "Run `make reference`."
    assert (ROOT / "docs/settings.md").read_text(encoding="utf-8") == reference.page(), stale
    assert json.loads((ROOT / "config/schema.json").read_text()) == reference.schema(), stale


@pytest.mark.parametrize("page", ["README.md", "config/README.md"])
def test_the_examples_in_the_docs_are_valid(page):
    examples = re.findall(
        r"```yaml\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL
    )
    assert examples
    for example in examples:
        assert plan(example).config != plan().config
