"""What every estimator returns."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.noise import Noise
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Study

# `not_converged` has usable numbers and a warning; the last two have NaN estimates.
Status = Literal["ok", "not_converged", "diverged", "failed"]


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A subject's fitted noise-free abundances."""

    times: Floats  # (times,); includes every sampling time
    mean: Floats  # (times, taxa)
    sd: Floats | None = None


@dataclass(frozen=True, eq=False)
class Fit:
    """Estimates in the user's units.

    Intervals come from `draws` alone. A method that has only a spread, such as an ensemble's,
    sets `sd` and leaves `draws` empty, because that spread is not a calibrated interval.
    """

    study: Study
    estimate: Parameters
    status: Status = "ok"
    sd: Parameters | None = None
    draws: Parameters | None = None
    noise: Noise | None = None
    trajectories: tuple[Trajectory, ...] = ()  # one a subject, or none
    warnings: tuple[str, ...] = ()
    diagnostics: dict[str, Any] = field(default_factory=dict)  # plain JSON values
    # Estimators leave the rest to `run_method`.
    method: str = ""
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    core_seconds: float = 0.0

    @property
    def usable(self) -> bool:
        return self.status in ("ok", "not_converged")

    @classmethod
    def without_estimate(cls, study: Study, status: Status, reason: str) -> Self:
        unknown = Parameters.from_matrix(np.full(study.informed.shape, np.nan))
        return cls(study, unknown, status, warnings=(reason,))
