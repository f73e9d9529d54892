"""Write one table of the UDE study, with a row for each setting."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glvpinn.studies.saving import save_table
from glvpinn.studies.ude.published import published_values
from glvpinn.studies.ude.stored import GOOD_LOG10_ERROR, Stored, mean_and_error, read_rows


def write_table(task_json: str, output: str) -> None:
    settings = read_rows(json.loads(task_json)["rows"])
    labels = pd.DataFrame([setting.labels for setting in settings])
    ours = pd.DataFrame([summarise(setting) for setting in settings])
    theirs = pd.DataFrame([published_values(s.task.case, s.labels) for s in settings])
    labels["recipe"] = pd.Categorical(labels["recipe"], labels["recipe"].unique())
    table = pd.concat([labels, ours, theirs], axis=1).sort_values(list(labels), kind="stable")
    save_table(table.astype({"recipe": str}), Path(output))


def summarise(setting: Stored) -> dict[str, Any]:
    """Shares and medians are over all `n` starts, and a start without a forecast ranks last."""
    status, objective, top = setting.arrays["status"], setting.arrays["objective"], setting.task.top
    row: dict[str, Any] = {"n": len(status)}
    failed = status == b"failed"
    if "log10_error" in setting.arrays:
        errors = setting.scores("log10_error")
        failed |= np.isposinf(errors)
        row["good_share"] = np.mean(errors < GOOD_LOG10_ERROR)
        row["median_log10_error"] = np.median(errors)
        row["mean_log10_error"], row["mean_log10_error_se"] = mean_and_error(errors)
        row["top_median_log10_error"] = np.median(errors[:top])
    if "held_out_rmse" in setting.arrays:
        errors = setting.scores("held_out_rmse")
        row["median_held_out_rmse"] = np.median(errors)
        row["q90_held_out_rmse"] = np.quantile(errors, 0.9, method="higher")
    return row | {
        "n_failed": failed.sum(),
        "n_inaccurate": np.sum(status == b"inaccurate"),
        "n_converged": np.sum(status == b"converged"),
        "median_iterations": np.median(setting.arrays["iterations"]),
        "median_objective": np.median(objective),
        "top_median_objective": np.median(objective[:top]),
        **setting.columns,
    }
