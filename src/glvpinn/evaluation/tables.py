"""Summarise the scores of many simulations into the rows of a table."""

from typing import Any

import numpy as np
import pandas as pd

from glvpinn.evaluation.errors import BLOCKS

RMSE = [f"{block}_rmse" for block in BLOCKS]
WITH_ERRORS = ("coverage", "held_out_rmse")
FACTS = ("generator", "method", "simulation", "status", "usable", "seconds")


def summarise(
    scores: pd.DataFrame, reference: pd.DataFrame | None, paper: tuple[float, ...] | None
) -> dict[str, Any]:
    """One row. Failed fits have no error to average, so they are counted beside the means."""
    usable = scores[scores.usable]
    row: dict[str, Any] = {"n": len(usable), "n_failed": len(scores) - len(usable)}
    row |= {column: usable[column].mean() for column in RMSE}
    row |= {f"{column}_se": usable[column].sem() for column in RMSE}
    for block, column in zip(BLOCKS, RMSE, strict=True):
        if reference is not None:
            value, error = improvement(
                scores.set_index("simulation")[column], reference.set_index("simulation")[column]
            )
            row |= {f"{block}_improvement": value, f"{block}_improvement_se": error}
    row |= dict(zip([f"paper_{column}" for column in RMSE], paper or [np.nan] * 3, strict=True))
    for column in scores.columns.difference([*FACTS, *RMSE], sort=False):
        row[column] = usable[column].mean()
        if column in WITH_ERRORS:
            row[f"{column}_se"] = usable[column].sem()
    row["n_not_converged"] = int((scores.status == "not_converged").sum())
    # The median leaves out compilation, which only the first fit of a job pays.
    row["seconds"] = scores.seconds.median()
    return row


def improvement(errors: pd.Series, reference: pd.Series) -> tuple[float, float]:
    """1 − mean error / mean reference error, and its standard error over paired simulations."""
    pairs = pd.DataFrame({"own": errors, "reference": reference}).dropna()
    if pairs.empty or pairs.reference.mean() == 0:
        return np.nan, np.nan
    ratio = pairs.own.mean() / pairs.reference.mean()
    return 1 - ratio, (pairs.own - ratio * pairs.reference).sem() / pairs.reference.mean()
