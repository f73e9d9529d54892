"""Units that the data themselves set."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.study import Study, Subject

UNSEEN_LIMIT = 0.003  # the detection limit of a taxon that was never detected
SHORT_GAPS = 0.05  # a quantile
MOSTLY_DISTINCT = 0.75


@dataclass(frozen=True, eq=False)
class Scaled:
    """A study and its units. Rescaling time, a taxon or a dose changes the units alone."""

    study: Study
    time_unit: float
    short_gap: float  # between the closest samples, in time units
    abundance_units: Floats
    dose_units: Floats
    limits: Floats  # (taxa,): detection limits, in abundance units
    rounding: Floats  # (taxa,): the variance that it adds to a reading, in abundance units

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
    time_unit = float(np.sqrt(np.median(gaps) * study.duration))
    return Scaled(
        study,
        time_unit=time_unit,
        short_gap=float(np.quantile(gaps, SHORT_GAPS)) / time_unit,
        abundance_units=units,
        dose_units=study.largest_doses,
        limits=limits,
        rounding=(np.array([_rounding_step(column) for column in readings.T]) / units) ** 2 / 12,
    )


def _rounding_step(readings: Floats) -> float:
    """Readings that are often equal would otherwise pass for exact."""
    found = readings[readings > 0]
    gaps = np.diff(np.unique(found))
    if not gaps.size or len(gaps) + 1 > MOSTLY_DISTINCT * len(found):
        return 0.0
    steps = gaps / gaps.min()
    return float(gaps.min() * np.allclose(steps, steps.round(), rtol=0, atol=0.01))
