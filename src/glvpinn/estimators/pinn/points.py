"""The points at which the loss is evaluated, with the weight of each in each term."""

from typing import Any, NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.study import Study
from glvpinn.estimators.pinn.settings import PinnSettings


class Points(NamedTuple):
    """Arrays or tensors. Every term sums over taxa and averages over its own points."""

    times: Any  # (points, 1), since the first sample
    inputs: Any  # (perturbations, points)
    present: Any  # (points, taxa), 0 or 1
    observed: Any  # (points, taxa)
    data_weights: Any  # (points, taxa)

    def astype(self, dtype: str) -> "Points":
        return Points(*(np.asarray(array, dtype) for array in self))


def collocation_points(study: Study, times: Floats) -> Points:
    """Points without observations, for a study of one subject."""
    (subject,) = study.subjects
    present = subject.present_at(times)
    nothing = np.zeros(present.shape)
    since_start = (times - subject.times[0])[:, None]
    return Points(since_start, study.inputs(subject, times).T, present, nothing, nothing)


def training_points(study: Study, settings: PinnSettings, added: Floats) -> Points:
    """The samples, which are collocation points too, followed by the `added` times."""
    (subject,) = study.subjects
    times = subject.times
    weights = np.full(len(times), 1 / len(times))
    for position in settings.anchor_positions:
        nearest = np.argmin(np.abs(times - times[0] - position * np.ptp(times)))
        weights[nearest] += settings.anchor_weight / len(settings.anchor_positions)
    padding = ((0, len(added)), (0, 0))
    return collocation_points(study, np.concatenate([times, added]))._replace(
        observed=np.pad(np.where(subject.observed, subject.abundances, 0), padding),
        data_weights=np.pad(subject.observed * weights[:, None], padding),
    )
