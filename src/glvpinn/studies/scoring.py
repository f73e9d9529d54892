"""Score one row of a table: its stored fits against its simulations."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glvpinn.core.fit import Fit
from glvpinn.core.parameters import by_block
from glvpinn.estimators.combine import pool_members
from glvpinn.evaluation.errors import band_scores, interval_scores, rmse, sign_accuracy
from glvpinn.evaluation.verdicts import parameter_table
from glvpinn.simulation.simulate import Simulation
from glvpinn.studies.blocks import LEVELS, Record, read_block
from glvpinn.studies.table_task import Row
from glvpinn.studies.task import Series

# What a table's details folder holds, with the columns that are there even when it is empty.
DETAILS = {
    "scores": [],
    "fits": [],
    "estimates": [],
    "bands": ["simulation", "target", "coverage_1sd", "coverage_95", "width_95"],
    "calibration": ["simulation", "level", "coverage"],
    "trajectories": ["taxon", "time", "observed", "truth", "mean", "sd"],
}
Rows = list[dict[str, Any]]

_simulation = cache(Series.simulation)


def score_row(row: Row, files: Iterable[str]) -> dict[str, pd.DataFrame]:
    by_simulation: dict[int, list[Record]] = defaultdict(list)
    for file in files:
        for record in read_block(Path(file))[0]:
            by_simulation[record.simulation].append(record)
    details: dict[str, Rows] = {name: [] for name in DETAILS}
    for index, records in sorted(by_simulation.items()):
        for name, rows in _score(row.series, _simulation(row.series, index), records).items():
            if name != "trajectories" or not details[name]:
                details[name] += [{"simulation": index, **values} for values in rows]
    frames = {
        name: pd.DataFrame(rows or None, columns=None if rows else DETAILS[name])
        for name, rows in details.items()
    }
    for frame in frames.values():
        frame.insert(0, "method", row.name)
        frame.insert(0, "generator", row.generator_name)
    return frames


def _score(series: Series, simulation: Simulation, records: list[Record]) -> dict[str, Rows]:
    truth = simulation.truth
    members = [record.fit_to(simulation.study) for record in records]
    fit = pool_members(members)
    # Pooled members have a spread, but no intervals.
    intervals = records[0].arrays.get("intervals") if len(records) == 1 else None
    scores = {"usable": fit.usable, **_outcome(fit, simulation)}
    scores["sign_accuracy"] = sign_accuracy(fit.estimate, truth) if fit.usable else np.nan
    details: dict[str, Rows] = {"scores": [scores], "fits": [], "estimates": [], "bands": []}
    for record, member in zip(records, members, strict=True):
        key = {"member": record.member}
        warnings = " ".join(member.warnings)
        details["fits"].append({**key, **_outcome(member, simulation), "warnings": warnings})
        details["estimates"] += [key | row for row in _estimates(record, member, simulation)]
    if intervals is not None:
        scores |= interval_scores(intervals[0, -1], intervals[1, -1], truth)
        details["calibration"] = [
            {"level": level, "coverage": interval_scores(lower, upper, truth)["coverage"]}
            for level, lower, upper in zip(LEVELS, *intervals, strict=True)
        ]
    if fit.sd is not None:
        spread = band_scores(fit.estimate.as_matrix(), fit.sd.as_matrix(), truth.as_matrix())
        details["bands"].append({"target": "parameters", **spread})
    for path, subject, clean in zip(
        fit.trajectories, simulation.study.subjects, simulation.clean, strict=False
    ):
        if series.hold_out_every:
            misfit = (path.mean - subject.abundances)[series.held_out]
            scores["held_out_rmse"] = np.sqrt(np.mean(misfit**2))
        if path.sd is not None:
            details["bands"].append(
                {"target": "trajectory", **band_scores(path.mean, path.sd, clean)}
            )
            curves = {
                "observed": subject.abundances,
                "truth": clean,
                "mean": path.mean,
                "sd": path.sd,
            }
            details["trajectories"] = [
                {"taxon": taxon, "time": time, **{name: c[t, i] for name, c in curves.items()}}
                for i, taxon in enumerate(simulation.study.taxa)
                for t, time in enumerate(path.times)
            ]
    return details


def _outcome(fit: Fit, simulation: Simulation) -> dict[str, Any]:
    return {
        "status": fit.status,
        **rmse(fit.estimate, simulation.truth),
        "seconds": fit.core_seconds,
    }


def _estimates(record: Record, fit: Fit, simulation: Simulation) -> Rows:
    names = _names(simulation)
    columns = {"truth": simulation.truth.as_matrix(), "estimate": fit.estimate.as_matrix()}
    if "intervals" in record.arrays:
        columns["lower"], columns["upper"] = record.arrays["intervals"][:, -1]
    flat = {name: by_block(matrix) for name, matrix in columns.items()}
    return [row | {name: values[i] for name, values in flat.items()} for i, row in enumerate(names)]


@cache
def _names(simulation: Simulation) -> Rows:
    table = parameter_table(Fit(simulation.study, simulation.truth))
    rows: Rows = table[["kind", "target", "source"]].to_dict("records")
    return rows
