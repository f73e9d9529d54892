"""Validation scores as one row a method, and in plain words."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import stdtrit

REFERENCES = ("ridge", "no_interactions")
NO_MODEL = {
    "persistence": "repeating the first sample",
    "mean_of_others": "averaging the training data",
}
WORTHWHILE = 0.02  # a smaller change in the error is called none


def summarise_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Means and standard errors over subjects. Ratios use the subjects that both methods have."""
    errors = _errors(scores)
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
            row[f"ratio_to_{reference}"] = _ratio(errors, method, reference) if known else np.nan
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


def conclusion(scores: pd.DataFrame, method: str) -> list[str]:
    """What the scores say about `method`, one sentence or two a finding."""
    summary = summarise_scores(scores).set_index("method")
    errors, own = _errors(scores), summary.loc[method]
    if np.isnan(own.log10_rmse):
        return [f"{method} gave no forecast that could be scored, so there is nothing to compare."]
    lines = []
    if method != "no_interactions" and "no_interactions" in errors:
        verdict, phrase = _compare(errors, method, "no_interactions")
        opening = {
            "better": "Interactions help to forecast these data.",
            "unclear": "It is not clear that interactions help to forecast these data.",
            "no better": "Interactions do not help to forecast these data.",
        }[verdict]
        lines.append(f"{opening} Against no_interactions, the error of {method} is {phrase}.")
        if verdict != "better":
            lines[-1] += " Treat the estimated interactions as hypotheses."
    if rivals := [name for name in NO_MODEL if name in errors and name != method]:
        best = min(rivals, key=lambda name: summary.log10_rmse[name])
        verdict, phrase = _compare(errors, method, best)
        opening = {
            "better": "The model forecasts better than",
            "unclear": "The model does not clearly forecast better than",
            "no better": "The model forecasts no better than",
        }[verdict]
        lines.append(f"{opening} {NO_MODEL[best]} ({best}): its error is {phrase}.")
    lines.append(f"A typical forecast is off by a factor of {10**own.log10_rmse:.3g}.")
    if not np.isnan(own.coverage90):
        judgement = (
            ", so they are too narrow" if own.coverage90 < 0.8
            else ", so they are wider than need be" if own.coverage90 > 0.97 else ""
        )  # fmt: skip
        lines.append(
            f"The 90% bands hold {own.coverage90:.0%} of the held-out readings{judgement}."
        )
    troubles = {
        "n_failed": "have no score, because the fit failed",
        "n_not_converged": "come from a fit that did not converge",
        "n_capped": "blew up, and are scored as capped at ten times the largest total",
    }
    for name, row in summary.iterrows():
        lines += [
            f"{name}: {row[column]:.0f} of {row.n:.0f} forecasts {trouble}."
            for column, trouble in troubles.items()
            if row[column]
        ]
    return lines


def _errors(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.pivot(index="subject", columns="method", values="log10_rmse")


def _ratio(errors: pd.DataFrame, method: str, reference: str) -> float:
    both = errors[method].notna() & errors[reference].notna()
    divisor = errors[reference][both].mean()
    return float(errors[method][both].mean() / divisor) if divisor > 0 else np.nan


def _compare(errors: pd.DataFrame, method: str, reference: str) -> tuple[str, str]:
    """A verdict from a one-sided paired t test at 5%, and words for the size of the difference."""
    gains = (errors[reference] - errors[method]).dropna()
    if np.isnan(ratio := _ratio(errors, method, reference)):
        return "no better" if len(gains) else "unclear", "not comparable"
    if abs(ratio - 1) < WORTHWHILE:
        return "no better", "about the same"
    phrase = f"{abs(ratio - 1):.0%} {'lower' if ratio < 1 else 'higher'}"
    if len(gains) > 1:
        phrase += f" (lower in {(gains > 0).sum()} of {len(gains)} subjects)"
    if ratio > 1:
        return "no better", phrase
    if len(gains) == 1:
        return "unclear", f"{phrase}, but one series cannot rule out chance"
    if gains.mean() > stdtrit(len(gains) - 1, 0.95) * gains.sem():
        return "better", phrase
    return "unclear", f"{phrase}, which could be chance"
