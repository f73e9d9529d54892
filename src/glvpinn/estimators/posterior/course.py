"""A study as flat arrays, in units that the data themselves set."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.study import Study, Subject, edges_within

NoiseKind = Literal["additive", "log"]
# Where some readings are zero, the smallest of the others are mostly counting noise. Abundances
# are then compared as log(x + floor), with this floor in each taxon's typical size.
FLOOR = 0.003


class Course(NamedTuple):
    """All subjects end to end. A node is a sample, or a time at which an input jumps."""

    additive: bool
    span: Floats  # (nodes,): time since the previous node
    first: Flags  # (nodes,): a new subject begins
    drive: Floats  # (nodes, columns): what multiplies [μ | M | ε] on the way here; 0 for M
    seen: Flags  # (nodes, taxa)
    reading: Floats  # (nodes, taxa): y, or log(y + floor)
    floor: Floats  # (nodes, taxa)
    entry: Floats  # (nodes, taxa): a first guess at the abundance where a taxon enters, else 0


@dataclass(frozen=True, eq=False)
class Scaled:
    """A study and its units. Rescaling time, a taxon or a dose changes the units alone."""

    study: Study
    time_unit: float
    gap: float  # the usual time between samples, in time units
    abundance_units: Floats
    dose_units: Floats
    limits: Floats  # (taxa,): detection limits, in abundance units
    floor: float

    @property
    def factors(self) -> Floats:
        """What multiplies a row of [μ | M | ε] in the user's units to give the scaled one."""
        return self.time_unit * np.concatenate([[1.0], self.abundance_units, self.dose_units])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.study.taxa), len(self.factors)

    def node_times(self, subject: Subject, grid: int = 0) -> Floats:
        """The samples, the jumps of the inputs, and `grid` evenly spaced times."""
        times = subject.times
        edges = edges_within(subject.perturbations, times[0], times[-1])
        added = np.union1d(edges, np.linspace(times[0], times[-1], grid))
        return np.sort(np.concatenate([times, np.setdiff1d(added, times)]))

    def only(self, subjects: Iterable[Subject]) -> Self:
        """Some of the subjects, in the same units."""
        return replace(self, study=self.study.with_subjects(subjects))

    def without(self, flagged: Flags) -> Self:
        """The same with gaps in place of the readings flagged in (nodes, taxa)."""
        subjects, node = [], 0
        for subject in self.study.subjects:
            times = self.node_times(subject)
            gaps = flagged[node : node + len(times)][np.isin(times, subject.times)]
            subjects.append(replace(subject, abundances=np.where(gaps, np.nan, subject.abundances)))
            node += len(times)
        return self.only(subjects)

    def course(self, kind: NoiseKind, grid: int = 0) -> Course:
        parts = [self._nodes(subject, kind, grid) for subject in self.study.subjects]
        return Course(kind == "additive", *map(np.concatenate, zip(*parts, strict=True)))

    def _nodes(self, subject: Subject, kind: NoiseKind, grid: int) -> tuple[np.ndarray, ...]:
        taxa, columns = self.shape
        times = self.node_times(subject, grid)
        samples = np.flatnonzero(np.isin(times, subject.times))
        previous = np.concatenate([times[:1], times[:-1]])

        drive = np.zeros((len(times), columns))
        drive[:, 0] = 1
        drive[:, 1 + taxa :] = self.study.inputs(subject, previous) / self.dose_units
        seen = np.zeros((len(times), taxa), dtype=bool)
        seen[samples] = subject.observed
        reading = np.zeros(seen.shape)
        reading[samples] = np.where(subject.observed, subject.abundances, 0) / self.abundance_units

        entry = np.zeros(seen.shape)
        given = np.flatnonzero(subject.present.any(axis=0))
        earliest = np.where(seen.any(axis=0), reading[seen.argmax(axis=0), np.arange(taxa)], 1)
        entry[samples[subject.present.argmax(axis=0)[given]], given] = np.maximum(
            earliest, self.limits / 2
        )[given]

        floor = np.zeros(seen.shape)
        if kind == "log":
            # An undetected taxon is compared as log(x + limit), which any smaller x fits.
            detected = reading >= self.limits
            floor = np.where(detected, 0, self.limits).clip(self.floor)
            reading = np.log(np.where(detected, reading, 0) + floor)
        span, first = (times - previous) / self.time_unit, np.arange(len(times)) == 0
        return span, first, drive, seen, reading, floor, entry


def rescale(study: Study) -> Scaled:
    """Abundances in each taxon's root mean square; time between the sampling gap and duration."""
    gaps = np.concatenate([np.diff(np.unique(subject.times)) for subject in study.subjects])
    units = study.typical_abundances
    readings = np.concatenate([subject.readings for subject in study.subjects])
    limits = np.where(readings > 0, readings, np.inf).min(axis=0) / units
    limits[np.isinf(limits)] = FLOOR
    if study.detection_limits is not None:
        limits = np.fmax(limits, study.detection_limits / units)
    return Scaled(
        study,
        time_unit=float(np.sqrt(np.median(gaps) * study.duration)),
        gap=float(np.sqrt(np.median(gaps) / study.duration)),
        abundance_units=units,
        dose_units=study.largest_doses,
        limits=limits,
        floor=FLOOR if (readings / units < limits).any() else 0.0,
    )
