"""A study as flat arrays: all subjects end to end, at the nodes on which their paths are kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glvpinn.core.arrays import Flags, Floats, Indices
from glvpinn.core.study import Subject, edges_within
from glvpinn.inference.courses import Courses
from glvpinn.inference.scaling import Scaled

LONE_PEAK = 3.0  # the highest log abundance that one reading alone can vouch for


@dataclass(frozen=True, eq=False)
class Grid:
    """A node is a sample, a time at which a rate jumps, or a point between. Step k ends at it."""

    scaled: Scaled
    courses: Courses
    time: Floats  # (nodes,), in the user's units
    subject: Indices  # (nodes,)
    span: Floats  # (nodes,): the length of the step
    course_step: Indices  # (nodes,)
    doses: Floats  # (nodes, perturbations), during the step
    moving: Flags  # (nodes, taxa): present during the step
    present: Flags  # (nodes, taxa)
    seen: Flags  # (nodes, taxa)
    reading: Floats  # (nodes, taxa)
    guess: Floats  # (nodes, taxa): log readings, interpolated
    depth: Floats  # (nodes,): the reads of these taxa, or 0
    total_variance: Floats  # (nodes,): of the log total, as its replicates show

    @cached_property
    def starts(self) -> Indices:
        """(subjects + 1,): the first node of each, and the end."""
        return self.subject.searchsorted(np.arange(len(self.scaled.study.subjects) + 1))

    @cached_property
    def previous(self) -> Indices:
        return np.arange(len(self.span)) - 1

    @cached_property
    def exposure(self) -> Floats:
        """(nodes, taxa): for how long of the step each taxon's rate acts."""
        return self.span[:, None] * self.moving

    def times_of(self, subject: int) -> Floats:
        return self.time[self.starts[subject] : self.starts[subject + 1]]


def lay_out(scaled: Scaled, courses: Courses, added: Sequence[Floats] = ()) -> Grid:
    """`added` holds further times for each subject."""
    subjects = scaled.study.subjects
    scatter = _replicate_variance(subjects)
    parts = [
        _nodes(scaled, courses, index, added[index] if added else np.empty(0), scatter)
        for index in range(len(subjects))
    ]
    return Grid(scaled, courses, *map(np.concatenate, zip(*parts, strict=True)))


def _nodes(
    scaled: Scaled, courses: Courses, index: int, added: Floats, scatter: float
) -> tuple[np.ndarray, ...]:
    subject = scaled.study.subjects[index]
    sampled = subject.times
    edges = edges_within(subject.perturbations, sampled[0], sampled[-1])
    others = np.setdiff1d(np.concatenate([edges, courses.edges_of(subject), added]), sampled)
    others = others[(others > sampled[0]) & (others < sampled[-1])]
    time = np.sort(np.concatenate([sampled, others]))
    samples, previous = np.isin(time, sampled), np.concatenate([time[:1], time[:-1]])

    def placed(values: np.ndarray) -> np.ndarray:
        spread = np.zeros((len(time), *values.shape[1:]), values.dtype)
        spread[samples] = values
        return spread

    present = subject.present_at(time)
    moving = np.vstack([np.zeros_like(present[:1]), present[:-1]])
    reading = np.where(subject.observed, subject.abundances, 0) / scaled.abundance_units
    logs = np.log(np.where(reading >= scaled.limits, reading, scaled.limits / 2))
    guess = np.zeros(present.shape)
    for taxon in np.flatnonzero(subject.observed.any(axis=0)):
        known = subject.observed[:, taxon]
        guess[:, taxon] = np.interp(time, sampled[known], _despiked(logs[known, taxon]))
    depth = variance = np.zeros(len(sampled))
    if subject.sequencing is not None and (reads := subject.reads) is not None:
        depth = np.where(subject.observed, reads, 0).sum(axis=1)
        variance = scatter / (subject.sequencing.totals > 0).sum(axis=1).clip(1)
    return (
        time,
        np.full(len(time), index),
        (time - previous) / scaled.time_unit,
        courses.steps_at(subject, previous),
        scaled.study.inputs(subject, previous) / scaled.dose_units,
        moving,
        present,
        placed(subject.observed),
        placed(reading),
        guess * present,
        placed(np.nan_to_num(depth)),
        placed(variance),
    )


def _despiked(logs: Floats) -> Floats:
    """One wild reading would make rates so large that no search could start."""
    padded = np.pad(logs, 1, constant_values=-np.inf)
    return logs.clip(max=np.maximum(padded[:-2], padded[2:]).clip(LONE_PEAK))


def _replicate_variance(subjects: Sequence[Subject]) -> float:
    """Of one log total about its sample's mean, pooled: two or three values alone say little."""
    squares, freedom = 0.0, 0
    for subject in subjects:
        for totals in subject.sequencing.totals if subject.sequencing else ():
            if len(logs := np.log(totals[totals > 0])) > 1:
                squares, freedom = squares + logs.var() * len(logs), freedom + len(logs) - 1
    return squares / max(freedom, 1)
