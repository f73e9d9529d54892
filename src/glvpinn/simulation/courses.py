"""Changes in time that all subjects go through, and that no study records."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import expit

from glvpinn.core.arrays import Floats
from glvpinn.simulation.faults import Batch, Drift, Environment
from glvpinn.simulation.generator import Generator

Curve = Callable[[float], Floats]  # from the share of the study that has passed to (taxa,)
KNOTS = np.linspace(0, 1, 41)


@dataclass(frozen=True)
class TimeCourse:
    """The per-capita rate becomes pace × (the gLV rate + μ × the sum of the shifts)."""

    shifts: tuple[Curve, ...] = ()
    pace: Curve | None = None

    def rate(self, progress: float, glv_rate: Floats, growth: Floats) -> Floats:
        rate = glv_rate + growth * sum(shift(progress) for shift in self.shifts)
        return rate * self.pace(progress) if self.pace else rate


def draw_course(generator: Generator, rng: np.random.Generator) -> TimeCourse | None:
    course = None
    if generator.batch:
        course = _batch(generator.batch, generator.all_species, rng)
    if generator.environment:
        shift = _environment(generator.environment, generator.all_species, rng)
        course = (
            TimeCourse((*course.shifts, shift), course.pace) if course else TimeCourse((shift,))
        )
    return course


def _batch(batch: Batch, taxa: int, rng: np.random.Generator) -> TimeCourse:
    lags = rng.uniform(*batch.lag, taxa)
    deaths = rng.uniform(*batch.death_start) + rng.normal(0, 0.03, taxa)
    rates = rng.uniform(*batch.death_rate, taxa)
    waking, dying = rng.uniform(*batch.transition, 2) / 4

    def awake(progress: float) -> Floats:
        return np.asarray(expit((progress - lags) / waking))

    def death(progress: float) -> Floats:
        return np.asarray(-rates * expit((progress - deaths) / dying))

    if rng.choice(batch.lag_slows) == "everything":
        return TimeCourse((death,), awake)
    return TimeCourse((death, lambda progress: awake(progress) - 1))


def _environment(environment: Environment, taxa: int, rng: np.random.Generator) -> Curve:
    count = int(rng.integers(*environment.steps, endpoint=True))
    moments = rng.uniform(0.15, 0.85, count)
    size = rng.uniform(*environment.step_size) / np.sqrt(max(count, 1))
    steps = rng.normal(0, size, (count, taxa))
    drift = _drift(environment.drifts[rng.integers(len(environment.drifts))], taxa, rng)
    drift = (drift - drift.mean(axis=0)) / np.sqrt(drift.var(axis=0).mean())
    smooth = CubicSpline(KNOTS, rng.uniform(*environment.drift_size) * drift)
    return lambda progress: (progress >= moments) @ steps + smooth(progress)


def _drift(form: Drift, taxa: int, rng: np.random.Generator) -> Floats:
    """(knots, taxa), of any size."""
    if form == "walk":
        return rng.normal(size=(len(KNOTS), taxa)).cumsum(axis=0)
    if form == "trend":
        return np.outer(KNOTS ** rng.uniform(0.7, 2), rng.normal(size=taxa))
    angles = 2 * np.pi * rng.uniform(1, 3) * KNOTS
    return np.column_stack([np.sin(angles), np.cos(angles)]) @ rng.normal(size=(2, taxa))
