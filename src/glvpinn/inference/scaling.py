"""Units that the data themselves set."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.study import Study, Subject

UNSEEN_LIMIT = 0.003  # the detection limit of a taxon that was never detected


@dataclass(frozen=True, eq=False)
class Scaled:
    """A study and its units. Rescaling time, a taxon or a dose changes the units alone."""

    study: Study
    time_unit: float
    gap: float  # the usual time between samples, in time units
    abundance_units: Floats
    dose_units: Floats
    limits: Floats  # (taxa,): detection limits, in abundance units

    @property
    def factors(self) -> Floats:
        """What multiplies a row of [μ | M | ε] in the user's units to give the scaled one."""
        return self.time_unit * np.concatenate([[1.0], self.abundance_units, self.dose_units])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.study.taxa), len(self.factors)

    def only(self, subjects: Iterable[Subject]) -> Self:
        """Some of the subjects, in the same units."""
        return replace(self, study=self.study.with_subjects(subjects))


def rescale(study: Study, units: Floats) -> Scaled:
    """Abundances in these `units`, and time between the sampling gap and the duration."""
    gaps = np.concatenate([np.diff(np.unique(subject.times)) for subject in study.subjects])
    readings = np.concatenate([subject.readings for subject in study.subjects])
    limits = np.where(readings > 0, readings, np.inf).min(axis=0) / units
    limits[np.isinf(limits)] = UNSEEN_LIMIT
    if study.detection_limits is not None:
        limits = np.fmax(limits, study.detection_limits / units)
    return Scaled(
        study,
        time_unit=float(np.sqrt(np.median(gaps) * study.duration)),
        gap=float(np.sqrt(np.median(gaps) / study.duration)),
        abundance_units=units,
        dose_units=study.largest_doses,
        limits=limits,
    )
