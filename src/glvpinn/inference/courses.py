"""The time courses that the subjects of a group share, as steps in each taxon's growth."""

import numpy as np

from glvpinn.core.arrays import Floats, Indices
from glvpinn.core.study import Subject
from glvpinn.inference.scaling import Scaled

MOST_GROUPS = 12  # more of them share one course
MOST_STEPS = 128  # of all courses together
MEMORIES = (0.5, 1.0, 2.0, 4.0, 10.0, 30.0)  # the choices, in typical steps
JUMP_TAILS = 2.0


class Courses:
    """Each step keeps a share of the one before, and adds a heavy-tailed jump."""

    def __init__(self, scaled: Scaled, most: int) -> None:
        """A course has `most` steps at most, so with 0 there are no courses."""
        subjects = [s for s in scaled.study.subjects if most and s.times[-1] > s.times[0]]
        names = sorted({subject.group for subject in subjects})
        self.groups = [tuple(names)] if len(names) > MOST_GROUPS else [(name,) for name in names]
        most = min(most, MOST_STEPS // max(len(self.groups), 1))
        self.edges = [_edges([s for s in subjects if s.group in g], most) for g in self.groups]
        self.firsts = np.cumsum([0, *(len(edges) - 1 for edges in self.edges)])
        self.size = size = int(self.firsts[-1])

        widths = np.concatenate([[], *map(np.diff, self.edges)]) / scaled.time_unit
        self.width = float(np.median(widths)) if size else 1.0
        opening = np.isin(np.arange(size), self.firsts)
        apart = np.where(opening, 1, (widths + np.roll(widths, 1)) / 2 / self.width)
        memories = np.array(MEMORIES)[:, None]
        # (memories, steps): the share that is kept, and the variance of a jump at unit drift.
        self.kept = np.exp(-apart / memories) * ~opening
        self.variances = self.width * np.expm1(-2 * apart / memories) / np.expm1(-2 / memories)
        # (memories, steps + 1, jumps). The last row serves subjects that have no course.
        self.bases = np.zeros((len(MEMORIES), size + 1, size))
        for step in range(size):
            self.bases[:, step] = self.kept[:, step, None] * self.bases[:, step - 1]
            self.bases[:, step, step] = 1

    def edges_of(self, subject: Subject) -> Floats:
        course = self._course(subject)
        return np.empty(0) if course is None else self.edges[course]

    def steps_at(self, subject: Subject, times: Floats) -> Indices:
        if (course := self._course(subject)) is None:
            return np.full(len(times), self.size)
        return self.firsts[course] + self.edges[course][1:-1].searchsorted(times, side="right")

    def rates(self, jumps: Floats, memory: int) -> Floats:
        """(taxa, steps)."""
        return jumps @ self.bases[memory, :-1].T

    def jumps(self, rates: Floats) -> Floats:
        """(memories, taxa, steps): what gives these rates under each memory."""
        return rates - self.kept[:, None] * np.roll(rates, 1, axis=1)

    def _course(self, subject: Subject) -> int | None:
        return next((k for k, names in enumerate(self.groups) if subject.group in names), None)


def _edges(subjects: list[Subject], most: int) -> Floats:
    """Sampling times, so that steps are shorter where samples are dense."""
    times = np.unique(np.concatenate([subject.times for subject in subjects]))
    steps = min(most, max(len(np.unique(subject.times)) for subject in subjects) - 1)
    return np.unique(np.quantile(times, np.linspace(0, 1, steps + 1), method="nearest"))
