"""Measure a subject's true abundances."""

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.study import Sequencing
from glvpinn.simulation.generator import Generator


def draw_readings(
    clean: Floats, generator: Generator, rng: np.random.Generator
) -> tuple[Floats, Sequencing | None]:
    """Unmeasured taxa belong in `clean`, since they take up reads and add to the total."""
    noise = rng.normal(0, generator.noise, clean.shape)
    noisy = clean * np.exp(noise) if generator.noise_scale == "log" else clean + noise
    if (reads := generator.reads) is None:
        return noisy, None
    shares = noisy / noisy.sum(axis=1, keepdims=True)
    if reads.concentration:
        shares = np.array([rng.dirichlet(reads.concentration * row) for row in shares])
    depths = np.round(reads.depth * rng.lognormal(0, reads.depth_spread, len(clean))).clip(1)
    counts = rng.multinomial(depths.astype(int), shares)
    errors = rng.lognormal(0, reads.total_noise, (len(clean), reads.total_replicates))
    totals = clean.sum(axis=1, keepdims=True) * errors
    return counts * (totals.mean(axis=1) / depths)[:, None], Sequencing(depths, totals)
