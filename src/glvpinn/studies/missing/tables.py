"""Study D's tables: one row a fit, and one a generator, tier and method."""

import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from glvpinn.core.fit import USABLE
from glvpinn.studies.blocks import read_block
from glvpinn.studies.saving import save_table

KEYS = ["generator", "tier", "method"]
SCORES = ["forecast_rmse", "coverage", "width", "detected", "terms_found", "taxa_found"]
SCORES += ["false_terms", "seconds"]
REFERENCE = "posterior"


def write_tables(task_json: str, outputs: Sequence[str]) -> None:
    rows = [
        dict(zip(KEYS, keys, strict=True)) | {"simulation": record.simulation, **record.facts}
        for *keys, file in json.loads(task_json)["rows"]
        for record in read_block(Path(file))[0]
    ]
    fits = pd.DataFrame(rows, columns=[*KEYS, "simulation", "status", *SCORES])
    fits[SCORES] = fits[SCORES].astype(float)
    for table, output in zip((summary(fits), fits), outputs, strict=True):
        save_table(table, Path(output))


def summary(fits: pd.DataFrame) -> pd.DataFrame:
    """Means over the fits that gave estimates. The time is a median, which leaves out compiling."""
    table = fits.groupby(KEYS, sort=False).agg(
        n=("status", lambda status: status.isin(USABLE).sum()),
        forecast_rmse=("forecast_rmse", "mean"),
        coverage=("coverage", "mean"),
        width=("width", "mean"),
        detected_share=("detected", "mean"),
        terms_found_share=("terms_found", "mean"),
        seconds=("seconds", "median"),
        n_failed=("status", lambda status: (~status.isin(USABLE)).sum()),
        n_not_converged=("status", lambda status: (status == "not_converged").sum()),
        forecast_rmse_se=("forecast_rmse", "sem"),
        coverage_se=("coverage", "sem"),
        taxa_found_share=("taxa_found", "mean"),
        false_terms=("false_terms", "mean"),
        most_seconds=("seconds", "max"),
    )
    table = table.reset_index()
    plain = table.forecast_rmse.where(table.method == REFERENCE)
    reference = plain.groupby([table.generator, table.tier]).transform("max")
    return table.assign(error_ratio=table.forecast_rmse / reference)
