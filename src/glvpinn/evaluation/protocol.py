"""What is held out, what a forecast may know of it, and how the forecast is scored."""

from dataclasses import dataclass, replace

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.study import Study, Subject
from glvpinn.estimators.ridge import FOLDS, MOST_LEFT_OUT_SINGLY

HELD_OUT_SHARE = 0.25  # of a single subject's times
FEWEST_TIMES = 5


@dataclass(frozen=True, eq=False)
class Fold:
    training: Study
    held_out: tuple[Subject, ...]  # each is forecast from its first time


def folds_of(study: Study) -> list[Fold]:
    """Leave out each subject, or a fifth of many subjects, or the end of the only one."""
    subjects = study.subjects
    if len(subjects) == 1:
        return [_end_of_series(study)]
    count = len(subjects) if len(subjects) <= MOST_LEFT_OUT_SINGLY else FOLDS
    return [
        Fold(
            study.with_subjects(s for place, s in enumerate(subjects) if place % count != fold),
            subjects[fold::count],
        )
        for fold in range(count)
    ]


def _end_of_series(study: Study) -> Fold:
    (subject,) = study.subjects
    times = np.unique(subject.times)
    if len(times) < FEWEST_TIMES:
        raise InputError(
            f"Validation needs two subjects, or one with at least {FEWEST_TIMES} sampling times; "
            f"'{subject.name}' has {len(times)}."
        )
    last = times[-1 - round(HELD_OUT_SHARE * len(times))]
    early, late = subject.samples(subject.times <= last), subject.samples(subject.times >= last)
    return Fold(study.with_subjects([early]), (late,))


def first_sample(subject: Subject, training: Study) -> Floats:
    """The mean of the readings at the first time, with 0 for an absent taxon.

    A missing reading is taken from the training subjects, never from the subject's later samples.
    """
    start = subject.averaged()[1][0]
    for taxon in np.flatnonzero(np.isnan(start) & subject.present[0]):
        nearest = []
        for times, means in map(Subject.averaged, training.subjects):
            if (known := ~np.isnan(means[:, taxon])).any():
                nearest.append(np.interp(subject.times[0], times[known], means[known, taxon]))
        start[taxon] = _geometric_mean(nearest, training.floor)
    return np.nan_to_num(start).clip(0)


def design_of(subject: Subject, training: Study) -> Subject:
    """All that a forecast may know: the times, the design, and each taxon's amount on entering."""
    floor = training.floor
    start = first_sample(subject, training)
    amounts = np.where(start > 0, start, floor / 2)
    for taxon in np.flatnonzero(~subject.present[0] & subject.present[-1]):
        entered = [
            other.abundances[other.present[:, taxon].argmax(), taxon]
            for other in training.subjects
            if np.isfinite(other.introductions[taxon]) and other.present[-1, taxon]
        ]
        amounts[taxon] = _geometric_mean(entered, floor)
    entering = subject.present.cumsum(axis=0) == 1
    unknown = np.where(subject.present, np.nan, 0.0)
    if (sequencing := subject.sequencing) is not None:
        # Depths are the laboratory's choice, but totals are readings.
        sequencing = replace(sequencing, totals=np.full(sequencing.totals.shape, np.nan))
    return replace(subject, abundances=np.where(entering, amounts, unknown), sequencing=sequencing)


def _geometric_mean(amounts: list[float], floor: float) -> float:
    known = [amount if amount > 0 else floor / 2 for amount in amounts if not np.isnan(amount)]
    return float(np.exp(np.log(known).mean())) if known else floor / 2


def score(
    subject: Subject, point: Floats, floor: float, observations: Floats | None = None
) -> dict[str, float]:
    """Errors over the measured taxa after the first time, and the coverage of 90% bands."""
    scored = subject.observed & (subject.times > subject.times[0])[:, None]
    scores = dict.fromkeys(("log10_rmse", "relative_rmse", "coverage90"), np.nan)
    if not scored.any():
        return scores
    seen, forecast = (np.where(scored, x, 0).clip(0) for x in (subject.abundances, point))
    differences = {
        "log10_rmse": np.log10((forecast + floor) / (seen + floor)),
        "relative_rmse": _shares(forecast) - _shares(seen),
    }
    scores |= {name: float(np.sqrt(np.mean(d[scored] ** 2))) for name, d in differences.items()}
    if observations is not None:
        # A zero may be a reading below zero that was cut off, so both sides are cut off alike.
        lower, upper = np.quantile(observations[:, scored], [0.05, 0.95], axis=0).clip(0)
        scores["coverage90"] = float(np.mean((lower <= seen[scored]) & (seen[scored] <= upper)))
    return scores


def _shares(abundances: Floats) -> Floats:
    totals = abundances.sum(axis=1, keepdims=True)
    return abundances / np.where(totals > 0, totals, 1)
