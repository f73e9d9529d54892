"""Draw a community, integrate it and measure it."""

from dataclasses import dataclass

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.parameters import Parameters
from glvpinn.core.seeds import stream
from glvpinn.core.study import Perturbation, Sequencing, Study, Subject, inputs_at
from glvpinn.simulation.community import draw_community, draw_scales, draw_subjects, strengths
from glvpinn.simulation.courses import draw_course
from glvpinn.simulation.design import draw_design, draw_start, draw_times
from glvpinn.simulation.generator import Generator
from glvpinn.simulation.paths import integrate
from glvpinn.simulation.readings import draw_readings

MAX_DRAWS = 1000


@dataclass(frozen=True, eq=False)
class Simulation:
    """A study, and the truth behind it, which estimators never get."""

    study: Study
    truth: Parameters  # of the measured taxa, without what differs between subjects or in time
    clean: tuple[Floats, ...]  # each subject's abundances without noise
    tests: tuple[Subject, ...] = ()  # further series, without noise and with the common growth


def simulate(generator: Generator, seed: int) -> Simulation:
    """One simulation.

    Parameters, starts, times and noise have a stream each. Generators that differ only in their
    design therefore draw the same communities from one seed, and compare in pairs.
    """
    generator = draw_design(generator, seed)
    windows = tuple(
        Perturbation(window.name, window.start, np.inf if window.end is None else window.end)
        for window in generator.perturbations
    )
    names = tuple(dict.fromkeys(window.name for window in windows))
    count, species = generator.replicates, generator.species
    series = range(count + generator.test_starts)
    times = [draw_times(generator, seed, r) for r in series]
    truth, paths = _draw_within_limits(generator, seed, times, windows, names)
    scales = draw_scales(generator, stream(seed, "scales"))
    paths = [path * scales for path in paths]

    def subject(name: str, r: int, abundances: Floats, source: Sequencing | None) -> Subject:
        measured, given = abundances[:, :species], np.full(species, -np.inf)
        return Subject(name, times[r], measured, given, windows, sequencing=source)

    subjects = tuple(
        subject(
            f"replicate_{r + 1}", r, *draw_readings(paths[r], generator, stream(seed, "noise", r))
        )
        for r in range(count)
    )
    tests = tuple(subject(f"test_{r - count + 1}", r, paths[r], None) for r in series[count:])
    taxa = tuple(f"species_{i + 1}" for i in range(species))
    truth = Parameters(
        truth.growth[:species],
        (truth.interactions / scales)[:species, :species],
        truth.susceptibility[:species],
        truth.correction,
    )
    clean = tuple(path[:, :species] for path in paths[:count])
    return Simulation(Study(taxa, subjects, names), truth, clean, tests)


def _draw_within_limits(
    generator: Generator,
    seed: int,
    times: list[Floats],
    windows: tuple[Perturbation, ...],
    names: tuple[str, ...],
) -> tuple[Parameters, list[Floats]]:
    """The first community that keeps to the generator's limits, and its series."""
    count = generator.replicates
    start_streams = [stream(seed, "start", r) for r in range(len(times))]
    rng, course_stream = stream(seed, "parameters"), stream(seed, "course")
    doses = inputs_at(np.concatenate(times[:count]), windows, names)
    for attempt in range(MAX_DRAWS):
        truth = draw_community(generator, len(names), rng)
        if not attempt or generator.redraw_starts:
            starts = np.array([draw_start(generator, each) for each in start_streams])
        varied = draw_subjects(generator, truth, seed)
        course = draw_course(generator, course_stream)
        paths = integrate(generator, varied, course, starts, times, windows, names)
        if paths and _has_its_strength(generator, truth, np.vstack(paths[:count]), doses):
            return truth, paths
    raise InputError(
        f"All {MAX_DRAWS} communities drawn reached the ceiling of {generator.ceiling:g}, or "
        "broke another limit. Lower ranges.cross_interaction, or loosen the limits."
    )


def _has_its_strength(generator: Generator, truth: Parameters, x: Floats, u: Floats) -> bool:
    if not (truth.correction and generator.terms and (limits := generator.terms.strength)):
        return True
    found = strengths(truth.correction, x, u)
    return bool(limits[0] <= found.min() and found.max() <= limits[1])
