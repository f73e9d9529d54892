"""Where to start the forecast of a subject, given its first readings."""

import numpy as np
from scipy.integrate import cumulative_trapezoid

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Fit, Trajectory
from glvpinn.core.study import Subject

FEWEST_CONTRASTS = 8  # between first readings of one taxon in one group
TINY = 1e-300


def likely_starts(
    fit: Fit, group: str, readings: Floats, count: int, rng: np.random.Generator
) -> Floats | None:
    """(count, taxa), or None if the fit has too few subjects of that group to tell.

    Within groups, a regression shows how much of a first reading lasted in the fitted paths. Where
    subjects start alike or soon forget their start, it trusts the group more than the reading.
    """
    study = fit.study
    groups = np.array([subject.group for subject in study.subjects])
    if len(fit.trajectories) < len(groups) or (groups == group).sum() < 2:
        return None
    pairs = zip(study.subjects, fit.trajectories, strict=True)
    table = np.ma.masked_invalid([_beginning(fit, *pair) for pair in pairs])
    centres = {name: table[groups == name].mean(axis=0) for name in set(groups)}
    read, fitted, lasting, _ = (table - np.ma.stack([centres[g] for g in groups])).swapaxes(0, 1)
    contrasts = read.count() - sum(centre[0].count() for centre in centres.values())
    if contrasts < FEWEST_CONTRASTS:
        return None
    slope = np.clip((read * lasting).sum() / max((read**2).sum(), 1e-12), 0, 1)
    variance = ((fitted - slope * read) ** 2).sum() / contrasts + np.ma.median(table[:, 3])
    usual_reading, usual_start, *_ = centres[group].filled(np.nan)
    apart = np.log(readings.clip(study.floor / 2)) - usual_reading
    # A reading further out than any before is taken at its word for the rest of the way.
    reach = 3 * np.abs(read).max()
    logs = usual_start + apart - (1 - slope) * apart.clip(-reach, reach)
    starts = np.where(np.isnan(logs) | (readings == 0), readings, np.exp(logs))
    return starts * np.exp(np.sqrt(variance) * rng.standard_normal((count, len(starts))))


def _beginning(fit: Fit, subject: Subject, path: Trajectory) -> Floats:
    """(4, taxa), in logs: each first reading, the fitted start, the start that the next sample
    implies, and the variance of the fitted one.
    """
    taxa, first = np.arange(len(fit.study.taxa)), subject.present.argmax(axis=0)
    after = subject.times.searchsorted(subject.times[first], "right").clip(
        max=len(subject.times) - 1
    )
    start, end = path.times.searchsorted(subject.times[[first, after]]).clip(
        max=len(path.times) - 1
    )
    doubts = np.log1p((path.sd / path.mean.clip(TINY)) ** 2)
    logs = np.log(path.mean.clip(TINY)) - doubts / 2
    rates = fit.estimate.rate(np.exp(logs).T, fit.study.inputs(subject, path.times).T).T
    grown = cumulative_trapezoid(rates, path.times, axis=0, initial=0)
    reading = np.log(subject.readings[first, taxa].clip(fit.study.floor / 2))
    implied = logs[end, taxa] - grown[end, taxa] + grown[start, taxa]
    return np.array([reading, logs[start, taxa], implied, doubts[start, taxa]]) + 0 * reading
