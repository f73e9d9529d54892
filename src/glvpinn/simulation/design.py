"""Draw the size of a study, its sampling times and its starts."""

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.seeds import stream
from glvpinn.simulation.generator import Generator


def draw_design(generator: Generator, seed: int) -> Generator:
    """The generator with one value from each of its `design_ranges`."""
    if (ranges := generator.design_ranges) is None:
        return generator
    rng = stream(seed, "design")
    drawn: dict[str, object] = {"design_ranges": None}
    for name in ("species", "replicates", "samples"):
        if bounds := getattr(ranges, name):
            drawn[name] = int(rng.integers(bounds[0], bounds[1] + 1))
    if ranges.spacing:
        drawn["spacing"] = str(rng.choice(ranges.spacing))
    return generator.model_copy(update=drawn)


def draw_times(generator: Generator, seed: int, series: int) -> Floats:
    # Dividing last puts a sample exactly on round times, such as the start of a perturbation.
    times = np.arange(generator.samples) * generator.duration / (generator.samples - 1)
    if generator.spacing != "even":
        rng = stream(seed, "times", series if generator.spacing == "random" else 0)
        times[1:-1] = np.sort(rng.uniform(0, generator.duration, generator.samples - 2))
    return times


def draw_start(generator: Generator, rng: np.random.Generator) -> Floats:
    if generator.initial_scale == "log":
        low, high = np.log(generator.initial)
        return np.exp(rng.uniform(low, high, generator.all_species))
    return rng.uniform(*generator.initial, generator.all_species)
