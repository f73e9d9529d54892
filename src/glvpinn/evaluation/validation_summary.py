"""Validation scores as one row a method."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

REFERENCES = ("ridge", "no_interactions")


def summarise_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Means and standard errors over subjects. Ratios use the subjects that both methods have."""
    errors = errors_by_subject(scores)
    rows = []
    for method, own in scores.groupby("method", sort=False):
        row = {
            "method": method,
            "n": len(own),
            "n_failed": int((~own.status.isin(["ok", "not_converged"])).sum()),
            "n_not_converged": int((own.status == "not_converged").sum()),
            "n_capped": int((own.capped > 0.5).sum()),
        }
        for name in ("log10_rmse", "relative_rmse", "coverage90"):
            row |= {name: own[name].mean(), f"{name}_se": own[name].sem()}
        for reference in REFERENCES:
            known = reference in errors
            row[f"ratio_to_{reference}"] = (
                error_ratio(errors, method, reference) if known else np.nan
            )
        rows.append(row | {"seconds_per_fit": own.groupby("fold").seconds.first().mean()})
    return pd.DataFrame(rows)


def summarise_datasets(scores: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """`summarise_scores` for each data set, from the rows of all its methods.

    With several sets, the rows of the set `all` hold the geometric means of the ratios and the
    mean coverage, for the methods that ran on every set.
    """
    parts = [summarise_scores(rows).assign(dataset=name) for name, rows in scores.items()]
    table = pd.concat(parts, ignore_index=True)
    if len(parts) > 1:
        everywhere = table[table.groupby("method").dataset.transform("size") == len(parts)]
        rules: dict[str, object] = {name: "sum" for name in table if name.split("_")[0] == "n"}
        rules["coverage90"] = lambda values: values.mean(skipna=False)
        for reference in REFERENCES:
            rules[f"ratio_to_{reference}"] = lambda r: r.prod(skipna=False) ** (1 / len(r))
        overall = everywhere.groupby("method", sort=False, as_index=False).agg(rules)
        table = pd.concat([table, overall.assign(dataset="all")], ignore_index=True)
    return table[["dataset", *table.columns.drop("dataset")]]


def errors_by_subject(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.pivot(index="subject", columns="method", values="log10_rmse")


def error_ratio(errors: pd.DataFrame, method: str, reference: str) -> float:
    both = errors[method].notna() & errors[reference].notna()
    divisor = errors[reference][both].mean()
    return float(errors[method][both].mean() / divisor) if divisor > 0 else np.nan
