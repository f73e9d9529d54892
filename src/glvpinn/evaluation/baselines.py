"""Forecasts that need no model. Each gives (times, taxa) for a held-out subject."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.study import Study, Subject
from glvpinn.evaluation.protocol import first_sample


def persistence(subject: Subject, training: Study) -> Floats:
    """Nothing changes."""
    return np.tile(first_sample(subject, training), (len(subject.times), 1))


def mean_of_others(subject: Subject, training: Study) -> Floats:
    """The mean log abundance of the training subjects that are most like this one.

    For the only subject, whose own past is the training data, it is the mean of that past.
    """
    times, back = np.unique(subject.times, return_inverse=True)
    others = _others_at(training, tuple(times))
    logs = others.logs
    if subject.name == training.subjects[0].name:
        past = np.log(training.subjects[0].averaged()[1].clip(0) + others.floor)
        means = np.nansum(past, axis=0) / np.maximum((~np.isnan(past)).sum(axis=0), 1)
        logs = np.where(others.holds, means, logs)
    alike = _same_design(subject, training, others, times) & (others.holds | ~others.present)
    forecast = np.zeros(logs.shape[1:])
    # From the widest circle of subjects to the closest, which has the last word where it has any.
    for circle in (
        others.holds,
        others.holds & others.spanned,
        others.holds & others.sampled,
        alike & others.spanned,
        alike & others.sampled,
    ):
        count = circle.sum(axis=0)
        mean = (logs * circle).sum(axis=0) / np.maximum(count, 1)
        forecast = np.where(count > 0, np.exp(mean) - others.floor, forecast)
    return forecast.clip(0)[back]


@dataclass(frozen=True, eq=False)
class _Others:
    """The training subjects at some times. Arrays broadcast to (subjects, times, taxa)."""

    floor: float
    logs: Floats  # log(x + floor), interpolated
    present: Flags
    holds: Flags  # present, and measured at some time
    sampled: Flags  # at this very time
    spanned: Flags  # before and after it
    exposures: Floats  # (subjects, intervals, perturbations)


@lru_cache(maxsize=1)  # The held-out subjects of a fold mostly share their times.
def _others_at(training: Study, at: tuple[float, ...]) -> _Others:
    floor, times = training.floor, np.array(at)
    rows = []
    for other in training.subjects:
        own, means = other.averaged()
        known = ~np.isnan(means)
        logs = np.full((len(times), len(training.taxa)), np.log(floor))
        for taxon in np.flatnonzero(known.any(axis=0)):
            series = np.log(means[known[:, taxon], taxon].clip(0) + floor)
            logs[:, taxon] = np.interp(times, own[known[:, taxon]], series)
        present = times[:, None] >= other.introductions
        rows.append(
            (
                np.where(present, logs, np.log(floor)),
                present,
                present & known.any(axis=0),
                np.isin(times, own)[:, None],
                ((times >= own[0]) & (times <= own[-1]))[:, None],
                training.exposure(other, times),
            )
        )
    return _Others(floor, *map(np.stack, zip(*rows, strict=True)))


def _same_design(subject: Subject, training: Study, others: _Others, times: Floats) -> Flags:
    """The same group or, without groups, the same taxa and doses up to each time."""
    groups = np.array([other.group for other in training.subjects])
    if subject.group or any(groups):
        return (groups == subject.group)[:, None, None]
    alike = (others.present == (times[:, None] >= subject.introductions)).all(axis=2)
    doses = np.isclose(others.exposures, training.exposure(subject, times), atol=0)
    alike[:, 1:] &= doses.all(axis=2)
    return np.logical_and.accumulate(alike, axis=1)[..., None]


MODEL_FREE = {"persistence": persistence, "mean_of_others": mean_of_others}
