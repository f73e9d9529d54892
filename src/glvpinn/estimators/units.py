"""Fit in units of an estimator's choosing, and answer in the user's."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Fit, Trajectory
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Study, Subject


@dataclass(frozen=True, eq=False)
class Units:
    """What one unit of rescaled time, and of each taxon and dose, is in the user's units."""

    time: float
    abundances: Floats
    doses: Floats | float = 1.0

    @classmethod
    def for_sizes(cls, study: Study, duration: float = 1.0, abundance: float = 1.0) -> Self:
        """Units in which `study` lasts `duration`, RMSs are `abundance` and doses at most 1."""
        typical = study.typical_abundances
        return cls(study.duration / duration, typical / abundance, study.largest_doses)

    def rescale(self, study: Study) -> Study:
        limits, names = study.detection_limits, study.perturbations
        doses = dict(zip(names, np.broadcast_to(self.doses, len(names)), strict=True))
        return replace(
            study.with_subjects(self._subject(subject, doses) for subject in study.subjects),
            detection_limits=None if limits is None else limits / self.abundances,
        )

    def restore(self, fit: Fit, study: Study) -> Fit:
        """A fit to `rescale(study)`, as a fit to `study`. Noise and variation are not converted."""

        def back(parameters: Parameters) -> Parameters:
            return parameters.in_units(self.time, self.abundances, self.doses)

        trajectories = tuple(
            Trajectory(
                _restore_times(path.times, subject.times, self.time),
                path.mean * self.abundances,
                None if path.sd is None else path.sd * self.abundances,
            )
            for path, subject in zip(fit.trajectories, study.subjects, strict=False)
        )
        return replace(
            fit,
            study=study,
            estimate=back(fit.estimate),
            sd=fit.sd and back(fit.sd),
            draws=fit.draws and back(fit.draws),
            members=fit.members and back(fit.members),
            trajectories=trajectories,
        )

    def _subject(self, subject: Subject, doses: dict[str, float]) -> Subject:
        return replace(
            subject,
            times=subject.times / self.time,
            abundances=subject.abundances / self.abundances,
            introductions=subject.introductions / self.time,
            perturbations=tuple(
                replace(
                    w, start=w.start / self.time, end=w.end / self.time, dose=w.dose / doses[w.name]
                )
                for w in subject.perturbations
            ),
            sequencing=None,  # With a unit for each taxon, abundances are no shares of a total.
        )


def _restore_times(rescaled: Floats, sampled: Floats, unit: float) -> Floats:
    # Dividing and multiplying can move a time by a rounding error; sampling times must stay exact.
    times = rescaled * unit
    times[rescaled.searchsorted(sampled / unit)] = sampled
    return times
