"""Integrate all series of a simulation at once."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.parameters import Parameters
from glvpinn.core.solver import solve
from glvpinn.core.study import Perturbation
from glvpinn.simulation.courses import TimeCourse
from glvpinn.simulation.generator import Generator


@dataclass(frozen=True, eq=False)
class _Clocked(Parameters):
    """The solver tells no time, so a last state keeps it: `first` × exp(-time / duration)."""

    course: TimeCourse = field(default_factory=TimeCourse)
    duration: float = 1.0
    first: float = 1.0

    def rate(self, x: Any, u: Any, xp: Any = np) -> Any:
        progress = -np.log(x[0, -1, 0] / self.first)
        rate = self.course.rate(progress, super().rate(x[:, :-1], u)[..., 0], self.growth)
        return np.column_stack([rate, np.full(len(x), -1 / self.duration)])[..., None]


def integrate(
    generator: Generator,
    parameters: Parameters,
    course: TimeCourse | None,
    starts: Floats,
    times: list[Floats],
    windows: tuple[Perturbation, ...],
    names: tuple[str, ...],
) -> list[Floats] | None:
    """Each series at its own times, or None if any leaves the generator's limits."""
    taxa = starts.shape[1]
    if course:
        first = generator.ceiling / 2
        parameters = _Clocked(
            *parameters.blocks, parameters.correction, course, generator.duration, first
        )
        starts = np.column_stack([starts, np.full(len(starts), first)])
    moments = np.unique(np.concatenate(times))
    if (paths := solve(parameters, starts, moments, windows, names, generator.ceiling)) is None:
        return None
    clean = [paths[moments.searchsorted(own), r, :taxa] for r, own in enumerate(times)]
    return clean if min(path.min() for path in clean) >= generator.floor else None
