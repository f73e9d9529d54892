"""Validation scores in plain words."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from glvpinn.core.study import Study
from glvpinn.evaluation.protocol import folds_of
from glvpinn.evaluation.validation_summary import error_ratio, errors_by_subject, summarise_scores

NO_MODEL = {
    "persistence": "repeating the first sample",
    "mean_of_others": "averaging the training data",
}
WORTHWHILE = 0.02  # a smaller change in the error is called none


def describe_folds(study: Study) -> str:
    folds = folds_of(study)
    if len(study.subjects) == 1:
        times = folds[0].held_out[0].times
        return (
            f"With one subject, the model is fitted up to time {times[0]:g} and forecasts from "
            f"there to {times[-1]:g}."
        )
    part = "subject" if len(folds) == len(study.subjects) else "fifth of the subjects"
    return (
        f"Each {part} is left out in turn, and forecast from its first sample: "
        f"{len(folds)} fits a method."
    )


def findings(scores: pd.DataFrame, method: str, interacting: bool = True) -> list[str]:
    """The lines of a table of mean scores, then the conclusion."""
    summary = summarise_scores(scores)

    def shown(values: pd.Series, pattern: str) -> pd.Series:
        return values.map(lambda value: "" if np.isnan(value) else pattern.format(value))

    table = pd.DataFrame(
        {
            "log10 RMSE": shown(summary.log10_rmse, "{:.3f}")
            + shown(summary.log10_rmse_se, " ± {:.3f}"),
            "relative RMSE": shown(summary.relative_rmse, "{:.3f}"),
            "in 90% band": shown(summary.coverage90, "{:.0%}"),
        }
    ).set_axis(list(summary.method))
    lines = [line.rstrip() for line in table.to_string(col_space=15).splitlines()]
    return [*lines, "", *conclusion(scores, method, interacting)]


def conclusion(scores: pd.DataFrame, method: str, interacting: bool = True) -> list[str]:
    """What the scores say about `method`, one sentence or two a finding.

    A single taxon is not `interacting`.
    """
    summary = summarise_scores(scores).set_index("method")
    errors, own = errors_by_subject(scores), summary.loc[method]
    if np.isnan(own.log10_rmse):
        return [f"{method} gave no forecast that could be scored, so there is nothing to compare."]
    lines = []
    if interacting and method != "no_interactions" and "no_interactions" in errors:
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


def _compare(errors: pd.DataFrame, method: str, reference: str) -> tuple[str, str]:
    """A verdict from a one-sided paired t test at 5%, and words for the size of the difference."""
    gains = (errors[reference] - errors[method]).dropna()
    if np.isnan(ratio := error_ratio(errors, method, reference)):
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
