"""Draw a community, integrate it and measure it."""

from dataclasses import dataclass, replace

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.parameters import Parameters, draw_uniform
from glvpinn.core.seeds import stream
from glvpinn.core.solver import solve
from glvpinn.core.study import Perturbation, Study, Subject
from glvpinn.simulation.generator import Generator

MAX_DRAWS = 1000


@dataclass(frozen=True, eq=False)
class Simulation:
    """A study, and the truth behind it, which estimators never get."""

    study: Study
    truth: Parameters
    clean: tuple[Floats, ...]  # each subject's abundances without noise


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
    replicates = range(generator.replicates)
    times = [_sampling_times(generator, stream(seed, "times", r)) for r in replicates]
    starts = [
        stream(seed, "start", r).uniform(*generator.initial, generator.species) for r in replicates
    ]
    rng = stream(seed, "parameters")
    for _ in range(MAX_DRAWS):
        truth = _draw_community(generator, len(names), rng)
        clean = []
        for start, sampled in zip(starts, times, strict=True):
            if (path := solve(truth, start, sampled, windows, names, generator.ceiling)) is None:
                break
            clean.append(path)
        else:
            subjects = tuple(
                Subject(
                    name=f"replicate_{r + 1}",
                    times=times[r],
                    abundances=_measure(clean[r], generator, stream(seed, "noise", r)),
                    introductions=np.full(generator.species, -np.inf),
                    perturbations=windows,
                )
                for r in replicates
            )
            taxa = tuple(f"species_{i + 1}" for i in range(generator.species))
            return Simulation(Study(taxa, subjects, names), truth, tuple(clean))
    raise InputError(
        f"All {MAX_DRAWS} communities drawn reached the ceiling of {generator.ceiling:g}. "
        "Lower ranges.cross_interaction, or raise the ceiling."
    )


def _sampling_times(generator: Generator, rng: np.random.Generator) -> Floats:
    # Dividing last puts a sample exactly on round times, such as the start of a perturbation.
    times = np.arange(generator.samples) * generator.duration / (generator.samples - 1)
    if generator.spacing == "random":
        times[1:-1] = np.sort(rng.uniform(0, generator.duration, generator.samples - 2))
    return times


def _draw_community(
    generator: Generator, perturbations: int, rng: np.random.Generator
) -> Parameters:
    species = generator.species
    drawn = draw_uniform(generator.ranges, species, perturbations, rng)
    linked = (rng.random((species, species)) < generator.connectance) | np.eye(species, dtype=bool)
    return replace(drawn, interactions=np.where(linked, drawn.interactions, 0.0))


def _measure(clean: Floats, generator: Generator, rng: np.random.Generator) -> Floats:
    noise = rng.normal(0, generator.noise, clean.shape)
    return clean * np.exp(noise) if generator.noise_scale == "log" else clean + noise
