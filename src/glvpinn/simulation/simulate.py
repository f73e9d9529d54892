"""Draw a community, integrate it and measure it."""

from dataclasses import dataclass, replace

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.parameters import Parameters
from glvpinn.core.seeds import stream
from glvpinn.core.solver import solve
from glvpinn.core.study import Perturbation, Study, Subject, inputs_at
from glvpinn.simulation.community import draw_community, strengths
from glvpinn.simulation.generator import Generator

MAX_DRAWS = 1000


@dataclass(frozen=True, eq=False)
class Simulation:
    """A study, and the truth behind it, which estimators never get."""

    study: Study
    truth: Parameters
    clean: tuple[Floats, ...]  # each subject's abundances without noise
    tests: tuple[Subject, ...] = ()  # further series, without noise and with the common growth


def simulate(generator: Generator, seed: int) -> Simulation:
    """One simulation.

    Parameters, starts, times and noise have a stream each. Generators that differ only in their
    design therefore draw the same communities from one seed, and compare in pairs.
    """
    windows = tuple(
        Perturbation(window.name, window.start, np.inf if window.end is None else window.end)
        for window in generator.perturbations
    )
    names = tuple(dict.fromkeys(window.name for window in windows))
    count, species = generator.replicates, generator.species
    series = range(count + generator.test_starts)
    times = [_sampling_times(generator, stream(seed, "times", r)) for r in series]
    start_streams = [stream(seed, "start", r) for r in series]
    paces = np.ones((len(series), species))
    paces[:count] += stream(seed, "growth").normal(0, generator.growth_spread, (count, species))
    rng = stream(seed, "parameters")
    for attempt in range(MAX_DRAWS):
        truth = draw_community(generator, len(names), rng)
        if not attempt or generator.redraw_starts:
            starts = np.array([_start(generator, each) for each in start_streams])
        varied = replace(truth, growth=truth.growth * paces)
        if (clean := _paths(generator, varied, starts, times, windows, names)) is None:
            continue
        doses = inputs_at(np.concatenate(times[:count]), windows, names)
        if _has_its_strength(generator, truth, np.vstack(clean[:count]), doses):
            break
    else:
        raise InputError(
            f"All {MAX_DRAWS} communities drawn reached the ceiling of {generator.ceiling:g}, or "
            "broke another limit. Lower ranges.cross_interaction, or loosen the limits."
        )

    def subject(name: str, r: int, abundances: Floats) -> Subject:
        return Subject(name, times[r], abundances, np.full(species, -np.inf), windows)

    subjects = tuple(
        subject(f"replicate_{r + 1}", r, _measure(clean[r], generator, stream(seed, "noise", r)))
        for r in range(count)
    )
    tests = tuple(subject(f"test_{r - count + 1}", r, clean[r]) for r in series[count:])
    taxa = tuple(f"species_{i + 1}" for i in range(species))
    return Simulation(Study(taxa, subjects, names), truth, tuple(clean[:count]), tests)


def _paths(
    generator: Generator,
    varied: Parameters,
    starts: Floats,
    times: list[Floats],
    windows: tuple[Perturbation, ...],
    names: tuple[str, ...],
) -> list[Floats] | None:
    """All series in one integration, or None if any leaves the limits."""
    moments = np.unique(np.concatenate(times))
    if (paths := solve(varied, starts, moments, windows, names, generator.ceiling)) is None:
        return None
    clean = [paths[moments.searchsorted(own), r] for r, own in enumerate(times)]
    return clean if min(path.min() for path in clean) >= generator.floor else None


def _has_its_strength(generator: Generator, truth: Parameters, x: Floats, u: Floats) -> bool:
    if not (truth.correction and generator.terms and (limits := generator.terms.strength)):
        return True
    found = strengths(truth.correction, x, u)
    return bool(limits[0] <= found.min() and found.max() <= limits[1])


def _start(generator: Generator, rng: np.random.Generator) -> Floats:
    if generator.initial_scale == "log":
        low, high = np.log(generator.initial)
        return np.exp(rng.uniform(low, high, generator.species))
    return rng.uniform(*generator.initial, generator.species)


def _sampling_times(generator: Generator, rng: np.random.Generator) -> Floats:
    # Dividing last puts a sample exactly on round times, such as the start of a perturbation.
    times = np.arange(generator.samples) * generator.duration / (generator.samples - 1)
    if generator.spacing == "random":
        times[1:-1] = np.sort(rng.uniform(0, generator.duration, generator.samples - 2))
    return times


def _measure(clean: Floats, generator: Generator, rng: np.random.Generator) -> Floats:
    noise = rng.normal(0, generator.noise, clean.shape)
    return clean * np.exp(noise) if generator.noise_scale == "log" else clean + noise
