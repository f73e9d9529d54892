"""Draw one figure from a saved table."""

import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from glvpinn.report import study_bands, study_errors
from glvpinn.report.style import save_figure, styled


def draw_figure(task_json: str, table_file: str, details: str, outputs: Sequence[str]) -> None:
    task, table = json.loads(task_json), pd.read_csv(table_file)

    def detail(name: str) -> pd.DataFrame:
        return pd.read_csv(Path(details, f"{name}.csv"))

    drawers = {
        "rmse": lambda: study_errors.rmse_bars(table),
        "improvement": lambda: study_errors.improvement_bars(table),
        "sweep": lambda: study_errors.sweep_lines(table, task["swept"]),
        "error_against_time": lambda: study_errors.error_against_time(table, task["limit"]),
        "bands": lambda: study_bands.trajectory_bands(detail("trajectories")),
        "calibration": lambda: study_bands.calibration_curves(detail("calibration")),
    }
    with styled():
        save_figure(drawers[task["kind"]](), outputs)
