"""Time series of abundances, and the design under which they were taken."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from glvpinn.core.arrays import Flags, Floats, Indices

FLOOR = 1e-4  # of the median total: below it, how far a taxon has died out hardly counts


@dataclass(frozen=True)
class Perturbation:
    """An input of strength `dose` on [start, end). Several windows may share a name."""

    name: str
    start: float
    end: float = np.inf
    dose: float = 1.0


def inputs_at(times: Floats, windows: Iterable[Perturbation], names: Sequence[str]) -> Floats:
    """u(t), as (times, perturbations). Where windows of one name overlap, the last one holds."""
    inputs = np.zeros((len(times), len(names)))
    for window in windows:
        active = (times >= window.start) & (times < window.end)
        inputs[active, names.index(window.name)] = window.dose
    return inputs


def edges_within(windows: Iterable[Perturbation], start: float, end: float) -> Floats:
    """The sorted times strictly between `start` and `end` at which u(t) jumps."""
    edges = np.unique([time for window in windows for time in (window.start, window.end)])
    return edges[(edges > start) & (edges < end)]


@dataclass(frozen=True, eq=False)
class Sequencing:
    """How a subject's abundances arose: each is reads / depth × the mean of the totals."""

    depths: Floats  # (samples,): all reads, also those of taxa that were left out
    totals: Floats  # (samples, replicates): total abundance, as by qPCR; NaN is a gap

    def samples(self, chosen: Flags | Indices) -> Self:
        return replace(self, depths=self.depths[chosen], totals=self.totals[chosen])


@dataclass(frozen=True, eq=False)
class Subject:
    """One mouse, flask or community."""

    name: str
    times: Floats  # (samples,), ascending; equal times are repeated measurements
    abundances: Floats  # (samples, taxa); NaN is a gap, and a taxon is 0 while absent
    introductions: Floats  # (taxa,): when each is given; -inf from the start, inf never
    perturbations: tuple[Perturbation, ...] = ()
    group: str = ""  # subjects of one design share a group
    sequencing: Sequencing | None = None  # where the abundances come from reads

    @property
    def reads(self) -> Floats | None:
        """(samples, taxa), for a subject that was sequenced."""
        if self.sequencing is None:
            return None
        factors = self.sequencing.depths / np.nanmean(self.sequencing.totals, axis=1)
        return self.abundances * factors[:, None]

    def samples(self, chosen: Flags) -> Self:
        """With only some of its samples."""
        sequencing = self.sequencing and self.sequencing.samples(chosen)
        times, abundances = self.times[chosen], self.abundances[chosen]
        return replace(self, times=times, abundances=abundances, sequencing=sequencing)

    def of_taxa(self, taxa: Indices) -> Self:
        """With these taxa, in this order. The depths still count the reads of the others."""
        abundances = self.abundances.take(taxa, axis=1)
        return replace(self, abundances=abundances, introductions=self.introductions[taxa])

    def with_abundances(self, abundances: Floats) -> Self:
        """Other readings of the same samples, from as many reads and as precise totals."""
        if (sequencing := self.sequencing) is not None:
            old, new = np.nansum(self.abundances, axis=1), np.nansum(abundances, axis=1)
            factors = np.divide(new, old, out=np.ones(len(old)), where=(old > 0) & (new > 0))
            sequencing = replace(sequencing, totals=sequencing.totals * factors[:, None])
        return replace(self, abundances=abundances, sequencing=sequencing)

    @property
    def present(self) -> Flags:
        """(samples, taxa): a taxon enters at the first sample at or after its introduction."""
        return self.times[:, None] >= self.introductions

    def present_at(self, times: Floats) -> Flags:
        """(times, taxa): between samples, the earlier one says who is there."""
        return self.present[self.times.searchsorted(times, side="right") - 1]

    @property
    def observed(self) -> Flags:
        """(samples, taxa): present and measured."""
        return self.present & ~np.isnan(self.abundances)

    @property
    def readings(self) -> Floats:
        """The abundances, with NaN also where a taxon is absent."""
        return np.where(self.present, self.abundances, np.nan)

    def averaged(self) -> tuple[Floats, Floats]:
        """The distinct times, and the mean of the readings at each."""
        times, first = np.unique(self.times, return_index=True)
        sums = np.add.reduceat(np.where(self.observed, self.abundances, 0), first)
        counts = np.add.reduceat(self.observed.astype(int), first)
        return times, sums / np.where(counts > 0, counts, np.nan)


@dataclass(frozen=True, eq=False)
class Study:
    """Everything that an estimator may see."""

    taxa: tuple[str, ...]
    subjects: tuple[Subject, ...]
    perturbations: tuple[str, ...] = ()
    detection_limits: Floats | None = None  # (taxa,), where the user states them

    def inputs(self, subject: Subject, times: Floats) -> Floats:
        return inputs_at(times, subject.perturbations, self.perturbations)

    def exposure(self, subject: Subject, times: Floats) -> Floats:
        """The integral of u(t) over each interval between `times`."""
        knots = np.union1d(times, edges_within(subject.perturbations, times[0], times[-1]))
        pieces = self.inputs(subject, knots[:-1]) * np.diff(knots)[:, None]
        return np.add.reduceat(pieces, knots.searchsorted(times[:-1])) if len(pieces) else pieces

    def with_subjects(self, subjects: Iterable[Subject]) -> Self:
        return replace(self, subjects=tuple(subjects))

    def of_subjects(self, subjects: Sequence[int] | Indices) -> Self:
        """With the subjects at these positions, in this order."""
        return self.with_subjects(self.subjects[k] for k in subjects)

    def of_taxa(self, taxa: Sequence[int] | Indices) -> Self:
        """With the taxa at these positions, in this order."""
        chosen, limits = np.asarray(taxa, dtype=int), self.detection_limits
        return replace(
            self,
            taxa=tuple(self.taxa[i] for i in chosen),
            subjects=tuple(subject.of_taxa(chosen) for subject in self.subjects),
            detection_limits=None if limits is None else limits[chosen],
        )

    def reordered(
        self, taxa: Indices, subjects: Indices, perturbations: Indices | None = None
    ) -> Self:
        """Each argument lists the old positions in their new order."""
        study = self.of_subjects(subjects).of_taxa(taxa)
        if perturbations is None:
            return study
        return replace(study, perturbations=tuple(self.perturbations[p] for p in perturbations))

    @property
    def duration(self) -> float:
        """The length of the longest series."""
        return max(float(subject.times[-1] - subject.times[0]) for subject in self.subjects)

    @property
    def median_total(self) -> float:
        """The median over samples of total abundance, without those in which nothing was found."""
        totals = np.concatenate([np.nansum(s.abundances.clip(0), axis=1) for s in self.subjects])
        return float(np.median(totals[totals > 0])) if totals.any() else 1.0

    @property
    def largest_total(self) -> float:
        return max(float(np.nansum(s.abundances, axis=1).max()) for s in self.subjects)

    @property
    def floor(self) -> float:
        """What is added to abundances before taking logarithms, in forecasts and their scores."""
        return FLOOR * self.median_total

    @property
    def largest_doses(self) -> Floats:
        """The strongest dose of each perturbation, or 1 for one that is never given."""
        doses = dict.fromkeys(self.perturbations, 0.0)
        for subject in self.subjects:
            for window in subject.perturbations:
                doses[window.name] = max(doses[window.name], abs(window.dose))
        return np.array([dose or 1.0 for dose in doses.values()])

    @property
    def typical_abundances(self) -> Floats:
        """Each taxon's root mean square where observed, or 1 for a taxon that was never seen."""
        values = np.concatenate([np.where(s.observed, s.abundances, 0) for s in self.subjects])
        counts = sum(subject.observed.sum(axis=0) for subject in self.subjects)
        size = np.sqrt((values**2).sum(axis=0) / np.maximum(counts, 1))
        return np.where(size > 0, size, 1.0)

    @property
    def robust_abundances(self) -> Floats:
        """Like `typical_abundances`, but the highest twentieth of the readings cannot move it."""
        sizes = np.zeros(len(self.taxa))
        for taxon, column in enumerate(np.concatenate([s.readings for s in self.subjects]).T):
            measured = np.abs(column[~np.isnan(column)])
            if len(found := np.sort(measured[measured > 0])):
                highest = found[max(len(found) - 2 - len(found) // 20, 0)]
                sizes[taxon] = np.sqrt(np.mean(measured.clip(max=highest) ** 2))
        # A taxon that was never seen has only the others' sizes to go by.
        return np.where(sizes > 0, sizes, np.median(sizes[sizes > 0]) if sizes.any() else 1.0)

    @property
    def informed(self) -> Flags:
        """Which entries of [μ | M | ε] the design lets act on any measured taxon."""
        taxa = len(self.taxa)
        informed = np.zeros((taxa, 1 + taxa + len(self.perturbations)), dtype=bool)
        for subject in self.subjects:
            times = subject.times
            starts = np.union1d(times, edges_within(subject.perturbations, times[0], times[-1]))
            starts = starts[:-1, None]
            present = starts >= subject.introductions
            acting = np.hstack([np.ones_like(starts), present, self.inputs(subject, starts[:, 0])])
            informed |= (present & subject.observed.any(axis=0)).T @ (acting != 0)
        return informed
