"""What one fitting job does: some members of one method, on a block of simulations."""

from dataclasses import replace
from typing import Any

import numpy as np

from glvpinn.core.seeds import derive_seed
from glvpinn.core.settings import Settings
from glvpinn.core.study import Study
from glvpinn.simulation.generator import Generator
from glvpinn.simulation.simulate import Simulation, simulate


class Series(Settings):
    """An endless, numbered series of simulations."""

    generator: Generator
    seed: int
    hold_out_every: int | None = None

    def simulation(self, index: int) -> Simulation:
        return simulate(self.generator, derive_seed(self.seed, "simulation", index))

    def fit_seed(self, index: int) -> int:
        """Equal for all methods, so that they differ by their settings and not by their luck."""
        return derive_seed(self.seed, "fit", index)

    @property
    def held_out(self) -> slice:
        """The hidden samples. The first and the last are never among them."""
        every = self.hold_out_every
        return slice(every // 2, -1, every) if every else slice(0)

    def visible(self, study: Study) -> Study:
        subjects = []
        for subject in study.subjects:
            abundances = subject.abundances.copy()
            abundances[self.held_out] = np.nan
            subjects.append(replace(subject, abundances=abundances))
        return study.with_subjects(subjects)


class Task(Settings):
    """All that a job's result depends on, beside the code. Snakemake tracks it as one parameter."""

    series: Series
    method: dict[str, Any]
    simulations: tuple[int, ...]
    members: tuple[int, ...]


def chunks(numbers: range, size: int) -> list[tuple[int, ...]]:
    return [tuple(numbers[start : start + size]) for start in range(0, len(numbers), size)]
