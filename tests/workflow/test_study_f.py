"""Study F: its counts, its table, its jobs and the check of its published fits."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import glvpinn
from glvpinn.core.catalogue import merged
from glvpinn.core.errors import InputError
from glvpinn.core.parameters import Parameters
from glvpinn.core.settings import parse
from glvpinn.studies import verify
from glvpinn.studies.blocks import read_block, write_block
from glvpinn.studies.config import WorkflowConfig
from glvpinn.studies.digest import imported_by
from glvpinn.studies.plan import Plan
from glvpinn.studies.verdicts.figure import draw_figure
from glvpinn.studies.verdicts.fitting import run_task, verdict_counts
from glvpinn.studies.verdicts.plan import VerdictPlan
from glvpinn.studies.verdicts.tables import SCORES, summary, write_tables

ROOT = Path(__file__).parents[2]
DEFAULT = yaml.safe_load((ROOT / "config/config.yaml").read_text())


def plan(text="{}", folder="run"):
    return VerdictPlan(parse(WorkflowConfig, merged(DEFAULT, yaml.safe_load(text))), folder)


def test_counts_of_a_fit_with_known_mistakes():
    simulation = glvpinn.simulate("intact", species=3)
    true = np.array([[-1, 0.5, -0.5], [0, -1, 0.5], [0, 0.5, -1]])
    # Found and covered, found but missed by its interval, a zero signed, the wrong sign,
    # a zero left alone, and a link that is covered but too uncertain to sign.
    centre = np.array([[-1, 0.5, -0.9], [0.4, -1, -0.5], [0, 0, -1]])
    spread = np.array([[0.01] * 3, [0.01] * 3, [1, 1, 0.01]])
    matrices = centre + spread * np.linspace(-1, 1, 200)[:, None, None]
    draws = Parameters(np.ones((200, 3)), matrices, np.zeros((200, 3, 0)))
    fit = glvpinn.Fit(simulation.study, draws.map(lambda block: block.mean(axis=0)), draws=draws)
    simulation = replace(simulation, truth=replace(simulation.truth, interactions=true))
    always = {"links": 4, "zeros": 2}
    intervals = {"intervals": 4, "intervals_covering": 2}
    signs = {"signs": 4, "false_signs": 2, "links_found": 2, "zeros_signed": 1}
    for each, expected in [
        (fit, signs | intervals),
        (replace(fit, status="not_converged"), dict.fromkeys(signs, 0) | intervals),
        (fit.without_estimate(fit.study, "failed", ""), dict.fromkeys(signs | intervals, 0)),
    ]:
        assert verdict_counts(each, simulation).items() >= (always | expected).items()


def fits(**columns):
    table = pd.DataFrame({"method": "m", "generator": "g", "status": "ok"} | columns)
    return table.assign(**{name: 0.0 for name in SCORES if name not in columns})


def test_shares_pool_the_counts_and_failed_fits_miss_their_links():
    counts = {"signs": [1, 9, 0], "false_signs": [1, 0, 0], "links_found": [0, 9, 0], "links": 10}
    (row,) = summary(fits(status=["ok", "ok", "failed"], **counts)).itertuples()
    assert (row.n, row.n_failed, row.false_share, row.found_share) == (2, 1, 0.1, 0.3)
    assert np.isnan(row.coverage)


def test_the_error_of_a_share_matches_its_scatter():
    rng = np.random.default_rng(0)
    signs = rng.poisson(12, 6000)
    false = rng.binomial(signs, rng.beta(1, 3, 6000))
    table = summary(fits(generator=np.arange(6000) // 20, signs=signs, false_signs=false))
    assert table.false_share_se.mean() == pytest.approx(table.false_share.std(), rel=0.12)


def test_the_default_rows():
    default = plan()
    rows = pd.DataFrame(default.rows, columns=["method", "generator", "file"])
    sizes = {"posterior": 19, "posterior_plain": 19, "grey_box": 7}
    assert rows.method.value_counts().to_dict() == sizes
    assert {job.simulations for job in default.jobs.values()} == {tuple(range(10))}
    assert len({job.series.seed for job in default.jobs.values()}) == 19


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("{generators: [intakt]}", "verdicts.generators: .*'intact'"),
        ("{methods: [rigde]}", "verdicts.methods: .*'ridge'"),
        ("{methods: [], on_some: {ridge: [raeds]}}", "verdicts.on_some.ridge: .*'reads'"),
        ("{methods: [], changes: {noise: -1}}", "verdicts.changes.noise"),
    ],
)
def test_mistakes_name_the_key(change, message):
    with pytest.raises(InputError, match=message):
        plan(f"verdicts: {change}")


def test_a_change_to_the_verdicts_reruns_the_fits():
    assert "glvpinn.evaluation.verdicts" in imported_by("glvpinn.studies.verdicts.fitting")


def test_the_published_pinn_fits_keep_their_names():
    default = Plan(DEFAULT)
    planned = [Path(file) for table in default.tables for file in default.fit_files(table)]
    published = {file.name for file in ROOT.glob("results/published/fits/pinn/*/*.npz")}
    assert {file.name for file in planned if file.parts[-3] == "pinn"} == published


@pytest.fixture
def finished(tmp_path):
    rows = "generators: [reads, batch_culture_null], methods: [ridge], simulations: 2"
    small = plan(f"verdicts: {{{rows}, on_some: {{grey_box: []}}}}", str(tmp_path / "run"))
    for job in small.jobs:
        run_task(small.task(job), f"{small.folder}/fits/{job}.npz")
    return small


def test_jobs_give_the_tables_and_the_figure(finished):
    write_tables(finished.table_task(), finished.tables())
    table, each = map(pd.read_csv, finished.tables())
    first = ["method", "generator", "n", "n_failed", "false_share", "found_share", "coverage"]
    assert list(table)[:8] == [*first, "zeros_signed_share"]
    assert table.n.tolist() == [2, 2]
    assert (each.links + each.zeros == each.taxa * (each.taxa - 1)).all()
    draw_figure(finished.tables()[1], finished.figures())
    assert all(Path(file).exists() for file in finished.figures())


def test_fits_are_resumed_if_they_agree_or_are_trusted(finished, tmp_path):
    published, new = finished.folder, tmp_path / "new"
    assert verify.main([published]) == 0
    file = Path(finished.fit_files()[0])
    records, job = read_block(file)
    records[0].facts["false_signs"] += 7
    write_block(file, records, job)
    assert verify.main([published]) == 1
    verify.main([published, str(new)])
    assert not new.exists()
    for mistake in (["--unchecked"], ["--only", "pinn"]):
        with pytest.raises(SystemExit, match="2"):
            verify.main([published, str(new), *mistake])
    verify.main([published, str(new), "--only", "verdicts_ridge", "--unchecked"])
    assert all((new / f"fits/{job}.npz").exists() for job in finished.jobs)
