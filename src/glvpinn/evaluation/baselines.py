"""Forecasts that need no model. Each gives (times, taxa) for a held-out subject."""

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.study import Study, Subject
from glvpinn.estimators.ridge import averaged, exposure
from glvpinn.evaluation.protocol import first_sample, floor_of


def persistence(subject: Subject, training: Study) -> Floats:
    """Nothing changes."""
    return np.tile(first_sample(subject, training), (len(subject.times), 1))


def mean_of_others(subject: Subject, training: Study) -> Floats:
    """The mean log abundance of the training subjects that are most like this one."""
    floor = floor_of(training)
    times, back = np.unique(subject.times, return_inverse=True)
    # Sums and counts for five ever wider circles of subjects; the first that has any is used.
    sums, counts = np.zeros((2, 5, len(times), len(training.taxa)))
    for other in training.subjects:
        sampled, means = averaged(other)
        logs = np.log(means.clip(0) + floor)
        course = np.full(sums.shape[1:], np.log(floor))
        known = ~np.isnan(logs)
        present = times[:, None] >= other.introductions
        for taxon in np.flatnonzero(known.any(axis=0)):
            series = logs[known[:, taxon], taxon]
            # The only subject's own past stands in for the others.
            own = other.name == subject.name
            level = series.mean() if own else np.interp(times, sampled[known[:, taxon]], series)
            course[:, taxon] = np.where(present[:, taxon], level, np.log(floor))
        holds = present & known.any(axis=0)
        alike = _same_design(subject, other, training, times)[:, None] & (holds | ~present)
        at = np.isin(times, sampled)[:, None]
        around = ((times >= sampled[0]) & (times <= sampled[-1]))[:, None]
        circles = np.stack([alike & at, alike & around, holds & at, holds & around, holds])
        sums += circles * course
        counts += circles
    nearest = (counts > 0).argmax(axis=0)[None]
    total, count = (np.take_along_axis(part, nearest, axis=0)[0] for part in (sums, counts))
    return np.where(count > 0, np.exp(total / np.maximum(count, 1)) - floor, 0).clip(0)[back]


def _same_design(subject: Subject, other: Subject, study: Study, times: Floats) -> Flags:
    """At each time: the same group or, without groups, the same taxa and doses so far."""
    if subject.group or other.group:
        return np.full(len(times), subject.group == other.group)
    taxa = (times[:, None] >= subject.introductions) == (times[:, None] >= other.introductions)
    doses = np.isclose(exposure(study, subject, times), exposure(study, other, times), atol=0)
    return np.logical_and.accumulate(taxa.all(axis=1) & np.r_[True, doses.all(axis=1)])


MODEL_FREE = {"persistence": persistence, "mean_of_others": mean_of_others}
