"""Study D's tables: one row a fit, and one a generator, tier and method."""

from collections.abc import Sequence

import pandas as pd

from glvpinn.studies.scored.tables import COUNTS, write_both

KEYS = ["generator", "tier", "method"]
SCORES = ["forecast_rmse", "coverage", "width", "detected", "terms_found", "taxa_found"]
SCORES += ["false_terms", "seconds"]
REFERENCE = "posterior"


def write_tables(task_json: str, outputs: Sequence[str]) -> None:
    write_both(task_json, outputs, KEYS, SCORES, summary)


def summary(fits: pd.DataFrame) -> pd.DataFrame:
    """Means over the fits that gave estimates."""
    table = fits.groupby(KEYS, sort=False).agg(
        n=COUNTS["n"],
        forecast_rmse=("forecast_rmse", "mean"),
        coverage=("coverage", "mean"),
        width=("width", "mean"),
        detected_share=("detected", "mean"),
        terms_found_share=("terms_found", "mean"),
        seconds=COUNTS["seconds"],
        n_failed=COUNTS["n_failed"],
        n_not_converged=COUNTS["n_not_converged"],
        forecast_rmse_se=("forecast_rmse", "sem"),
        coverage_se=("coverage", "sem"),
        taxa_found_share=("taxa_found", "mean"),
        false_terms=("false_terms", "mean"),
        most_seconds=COUNTS["most_seconds"],
    )
    table = table.reset_index()
    plain = table.forecast_rmse.where(table.method == REFERENCE)
    reference = plain.groupby([table.generator, table.tier]).transform("max")
    return table.assign(error_ratio=table.forecast_rmse / reference)
