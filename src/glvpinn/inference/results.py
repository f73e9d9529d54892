"""From draws in scaled units to the records of a fit."""

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Trajectory
from glvpinn.core.noise import Noise
from glvpinn.core.variation import TimeCourse, Variation
from glvpinn.inference.blocks import PERSISTENCE
from glvpinn.inference.courses import MEMORIES
from glvpinn.inference.levels import LEVELS
from glvpinn.inference.state import Model, State

PLOTTED_TIMES = 61


def noise_of(model: Model, states: list[State]) -> Noise:
    scaled, kind, sds = model.grid.scaled, model.measurement.kind, _sds(model, states)
    units = scaled.abundance_units
    censored = (model.grid.seen & (model.grid.reading < scaled.limits)).any()
    limits = scaled.limits * units * (censored and kind != "additive")
    return Noise(
        kind,
        measurement=sds["measurement"] * (units if kind == "additive" else 1),
        floor=limits / 2,
        process=np.sqrt((sds["process"] ** 2 + _mean_upset(model, sds)) / scaled.time_unit),
        shared=np.sqrt(sds["shared"][:, 0] ** 2 + _replicate_part(model)),
        tails=np.array([state.tails for state in states]),
        counting=(
            sds["counting"] ** 2 * (units if kind == "log" else 1)
            if model.measurement.has_counting
            else None
        ),
        limits=limits if kind == "log" else None,
    )


def variation_of(model: Model, states: list[State], paths: Floats) -> Variation:
    courses, unit, sds = model.grid.courses, model.grid.scaled.time_unit, _sds(model, states)
    offsets = np.array([state.offsets for state in states])
    rates = np.array([courses.rates(state.jumps, state.memory).T for state in states])
    rates = (rates + _common_disturbance(model, paths[:, 2].mean(axis=0))) / unit
    memories = np.array([MEMORIES[state.memory] for state in states])
    # That of the process whose typical step has the variance of a jump.
    drift = sds["drift"] * np.sqrt(2 / memories / -np.expm1(-2 / memories))[:, None]
    parts = zip(courses.groups, courses.edges, np.split(rates, courses.firsts[1:], 1), strict=False)
    return Variation(
        growth_offsets=offsets[:, :, 0] / unit,
        limitation_offsets=offsets[:, :, 1],
        growth_spread=sds["growth_spread"] / unit,
        limitation_spread=sds["limitation_spread"],
        courses=tuple(TimeCourse(*part) for part in parts),
        drift=drift / unit**1.5,
        memory=memories * courses.width * unit,
        loadings=np.array([state.loadings for state in states]) / unit,
        persistence=np.full(len(states), PERSISTENCE * unit),
    )


def trajectories_of(model: Model, paths: Floats) -> tuple[Trajectory, ...]:
    """Each subject's noise-free abundances, at its nodes and on parabolas between them."""
    grid, found = model.grid, []
    for index, subject in enumerate(grid.scaled.study.subjects):
        nodes = grid.times_of(index)
        times = np.union1d(nodes, np.linspace(nodes[0], nodes[-1], PLOTTED_TIMES))
        after = grid.starts[index] + nodes.searchsorted(times)
        widths = grid.time[after] - grid.time[after - 1]
        back = np.divide(grid.time[after] - times, widths, 0 * times, where=widths > 0)[:, None]
        logs = (1 - back) * paths[:, 0, after] + back * paths[:, 0, after - 1]
        logs += 4 * back * (1 - back) * paths[:, 1, after]
        x = np.exp(logs) * subject.present_at(times) * grid.scaled.abundance_units
        found.append(Trajectory(times, x.mean(axis=0), x.std(axis=0)))
    return tuple(found)


def _common_disturbance(model: Model, disturbances: Floats) -> Floats:
    """(steps, taxa): the mean rate that several subjects share beyond their course.

    The prior shrinks a course, and a forecast that lacked the rest would drift off the group.
    """
    grid = model.grid
    steps = grid.course_step == np.arange(grid.courses.size)[:, None]
    several = np.array([len(set(grid.subject[step])) > 1 for step in steps], dtype=bool)[:, None]
    return several * (steps @ (disturbances * grid.moving)) / (steps @ grid.exposure).clip(1e-12)


def _sds(model: Model, states: list[State]) -> dict[str, Floats]:
    sds, blocks = np.exp([state.levels for state in states]), model.levels.blocks
    none = np.zeros((len(states), model.taxa))
    return {name: sds[:, blocks[name]] if name in blocks else none for name in LEVELS}


def _mean_upset(model: Model, sds: dict[str, Floats]) -> Floats:
    grid, variances = model.grid, np.pad(sds["upset"] ** 2, [(0, 0), (0, 1)])
    return np.average(variances[:, grid.course_step], axis=1, weights=grid.span)[:, None]


def _replicate_part(model: Model) -> float:
    grid = model.grid
    reads = model.measurement.kind == "reads"
    return float(grid.total_variance[grid.depth > 0].mean()) if reads else 0.0
