"""Two ways to keep each taxon's series and destroy the coupling between taxa.

Each returns the new abundances of a subject, and which pairs of taxa it has parted there.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from glvpinn.core.arrays import Flags, Floats, Indices
from glvpinn.core.study import Subject
from glvpinn.evaluation.residuals import Scale

Uncoupled = tuple[Floats, Flags]  # (samples, taxa) and (taxa, taxa)

LEAST_MATCHED = 2 / 3  # of the samples of either subject
LEAST_SHIFT = 3  # sampling times between two taxa


def swappable(subjects: list[Subject]) -> list[list[Subject]]:
    """Sets of subjects with one group and design, and mostly the same sampling times."""
    designs: dict[object, list[list[Subject]]] = {}
    for subject in subjects:
        entries = np.where(subject.present[0], -np.inf, subject.introductions)
        key = subject.group, tuple(entries), frozenset(subject.perturbations)
        sets = designs.setdefault(key, [])
        if alike := next((s for s in sets if _sampled_alike(subject, s[0])), None):
            alike.append(subject)
        else:
            sets.append([subject])
    return [alike for sets in designs.values() for alike in sets]


def readings_at(donor: Subject, subject: Subject) -> Floats:
    """The donor's readings at the subject's samples, with gaps where it has none close by.

    Interpolating would smooth the noise away, and using a reading twice would fake a trend.
    """
    own, given = _matches(subject.times, donor.times)
    readings = np.full(subject.abundances.shape, np.nan)
    readings[own] = donor.readings[given]
    return readings


def scrambled(alike: list[Subject], order: Indices, rng: np.random.Generator) -> list[Uncoupled]:
    """Hand each taxon's series round the subjects. `order` ranks the taxa."""
    count, taxa = len(alike), len(order)
    # In a Latin square no two taxa travel together, which independent shuffles leave to chance.
    squares = [
        rng.permutation(count)[(rng.permutation(count)[:, None] + rng.permutation(count)) % count]
        for _ in range(0, taxa, count)
    ]
    uncoupled = []
    for subject, donors in zip(alike, np.hstack(squares)[:, order], strict=True):
        readings = {donor: readings_at(alike[donor], subject) for donor in set(donors)}
        columns = np.column_stack([readings[donor][:, i] for i, donor in enumerate(donors)])
        uncoupled.append((np.where(subject.present, columns, 0.0), donors[:, None] != donors))
    return uncoupled


def shifted(subject: Subject, order: Indices, scale: Scale, rng: np.random.Generator) -> Uncoupled:
    """Turn each taxon's series by its own offset, with the offsets spread round the circle."""
    members = subject.present[-1]
    turns = np.zeros(len(order))
    ranks = np.argsort(np.argsort(order[members]))
    turns[members] = (rng.permutation(members.sum())[ranks] + 0.5) / members.sum()
    abundances = subject.abundances.copy()
    for taxon in np.flatnonzero(members):
        rows = subject.present[:, taxon]
        # Turning by whole times keeps repeated measurements together.
        _, firsts = np.unique(subject.times[rows], return_index=True)
        offset = firsts[int(turns[taxon] * len(firsts))]
        abundances[rows, taxon] = np.roll(abundances[rows, taxon], -offset)
    series = scale(subject.averaged()[1])
    apart = np.abs(turns[:, None] - turns)
    return abundances, np.minimum(apart, 1 - apart) * len(series) >= _memory(series) - 1e-9


def _memory(series: Floats) -> int:
    """The lag at which the usual taxon's correlation with itself has fallen below a half."""
    known = ~np.isnan(series)
    centred = np.nan_to_num(series - np.nansum(series, axis=0) / known.sum(axis=0).clip(1))
    squares = (centred**2).sum(axis=0)
    for lag in range(LEAST_SHIFT, len(series)):
        products = (centred[lag:] * centred[:-lag]).sum(axis=0)
        if 2 * (products > squares / 2).sum() <= (squares > 0).sum():
            return lag
    return len(series)


def _sampled_alike(first: Subject, second: Subject) -> bool:
    matched = len(_matches(first.times, second.times)[0])
    return matched >= LEAST_MATCHED * max(len(first.times), len(second.times))


def _matches(first: Floats, second: Floats) -> tuple[Indices, Indices]:
    """Pairs of samples, one to one, that are at most half a usual interval apart."""
    if np.array_equal(first, second):
        return np.arange(len(first)), np.arange(len(first))
    intervals = np.concatenate([np.diff(np.unique(times)) for times in (first, second)])
    near = np.median(intervals) / 2 if len(intervals) else 0.0
    distances = np.abs(first[:, None] - second)
    # Squares keep the pairs in the order of time.
    rows, columns = linear_sum_assignment(np.minimum(distances, 1.5 * near) ** 2)
    close = distances[rows, columns] <= near
    return rows[close], columns[close]
