"""The tables of the MOD study."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from glvpinn.hybrid.ensembles.bands import LEVEL
from glvpinn.studies.mod.plan import STANDARD
from glvpinn.studies.mod.stored import read_scores
from glvpinn.studies.saving import save_table

GROUP = ["system", "scenario", "ensemble"]
SCORED = ["target", "region"]
MEASURES = ["coverage", "width", "interval_score"]
BENCHMARKS = ("lotka_volterra", "damped_oscillator", "lorenz")
FIELD, PATH = ("vector_field", "hotelling"), ("trajectory", "")
# Coverage and its standard error in Giampiccolo, Iacca and Marchetti (2025).
PUBLISHED: dict[tuple[str, ...], tuple[float, float]] = {
    (system, "full", ensemble, *scored): value
    for (ensemble, scored), values in {
        ("mod", FIELD): [(0.986, 0.006), (0.993, 0.003), (0.760, 0.040)],
        ("mod", PATH): [(0.926, 0.019), (0.954, 0.012), (0.738, 0.030)],
        ("laplace", FIELD): [(0.616, 0.013), (0.203, 0.009), (0.003, 0.000)],
        ("laplace", PATH): [(0.483, 0.017), (0.728, 0.019), (0.019, 0.002)],
    }.items()
    for system, value in zip(BENCHMARKS, values, strict=True)
} | {
    ("lorenz", "full", "standard", *FIELD): (0.480, np.nan),
    ("damped_oscillator", "partial_unknown", "standard", *FIELD): (0.597, np.nan),
    ("damped_oscillator", "partial_unknown", "mod", *FIELD): (0.997, np.nan),
    ("apoptosis", "partial_unknown", "standard", *PATH): (0.623, 0.108),
    ("apoptosis", "partial_unknown", "mod", *PATH): (0.959, 0.041),
}


def write_tables(task_json: str, outputs: Sequence[str]) -> None:
    """In the order of `plan.TABLES`."""
    rows = []
    for key, records in read_scores(task_json).items():
        for record in records:
            facts = record.facts.copy()
            labels = dict(zip(GROUP, key, strict=True), pair=record.simulation)
            scores = facts.pop("scores") or [dict.fromkeys(MEASURES, np.nan)]
            rows += [labels | dict.fromkeys(SCORED) | score | facts for score in scores]
    ensembles = pd.DataFrame(rows)
    coverage = summarise(ensembles)
    in_paper = [
        _side_by_side(coverage, scenario, scored)
        for scenario, scored in product(("full", "partial_unknown"), (FIELD, PATH))
    ]
    for table, output in zip([coverage, ensembles, *in_paper], outputs, strict=True):
        save_table(table, Path(output))


def summarise(ensembles: pd.DataFrame) -> pd.DataFrame:
    """Over the ensembles that could be made. The others are counted in `n_failed`."""
    rows = []
    for key, group in ensembles.groupby(GROUP, sort=False):
        failed = group.status != "ok"
        standard = ensembles[(ensembles[GROUP] == [*key[:2], STANDARD]).all(axis=1)]
        for scored, some in (group if failed.all() else group[~failed]).groupby(
            SCORED, sort=False, dropna=False
        ):
            row: dict[str, Any] = dict(zip(GROUP + SCORED, key + scored, strict=True))
            row["n"] = some.coverage.count()
            row["coverage"], row["coverage_se"] = some.coverage.mean(), some.coverage.sem()
            # An ensemble with a member that runs away would dominate a mean.
            row |= some[["width", "interval_score"]].median().to_dict()
            row["p_value"] = _nearer_to_nominal(some.merge(standard, on=["pair", *SCORED]))
            row["paper_coverage"], row["paper_coverage_se"] = PUBLISHED.get(
                key + scored, (np.nan, np.nan)
            )
            row["n_failed"], row["seconds"] = failed.sum(), some.core_seconds.median()
            rows.append(row)
    return pd.DataFrame(rows)


def _nearer_to_nominal(pairs: pd.DataFrame) -> float:
    """Wilcoxon's one-sided signed-rank test, against the standard ensemble of the same pair."""
    gains = ((pairs.coverage_y - LEVEL).abs() - (pairs.coverage_x - LEVEL).abs()).dropna()
    return float(wilcoxon(gains, alternative="greater").pvalue) if gains.any() else np.nan


def _side_by_side(coverage: pd.DataFrame, scenario: str, scored: tuple[str, str]) -> pd.DataFrame:
    """One of the paper's tables: a row a system, and columns for each ensemble."""
    chosen = (coverage[["scenario", *SCORED]] == [scenario, *scored]).all(axis=1)
    systems: dict[str, dict[str, Any]] = {}
    for row in coverage[chosen & coverage.system.isin(BENCHMARKS)].to_dict("records"):
        cells, name = systems.setdefault(row["system"], {"system": row["system"]}), row["ensemble"]
        shown = ["coverage", "coverage_se", "width", "interval_score", "p_value"]
        cells |= {f"{name}_{column}": row[column] for column in shown}
        cells.pop(f"{STANDARD}_p_value", None)
    return pd.DataFrame(systems.values()) if systems else pd.DataFrame(columns=["system"])
