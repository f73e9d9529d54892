"""What is fixed, bounded or given a prior before the data are seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.errors import InputError
from glvpinn.core.lookup import look_up
from glvpinn.core.parameters import bounds
from glvpinn.core.settings import Ranges
from glvpinn.core.study import Study
from glvpinn.inference.belief import Belief
from glvpinn.inference.scaling import Scaled

STATED, GROWTH, OWN, CROSS, FIRST_PERTURBATION = -1, 0, 1, 2, 3
# A self-limitation, in e-folds between the closest samples. No faster one would look different.
FASTEST = 8.0
SIGNS = {
    "positive": (0.0, np.inf),
    "negative": (-np.inf, 0.0),
    "zero": (0.0, 0.0),
    "any": (-np.inf, np.inf),
}


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Every array has the shape and the units of `theta`."""

    lower: Floats
    upper: Floats
    group: np.ndarray  # whose learnt prior applies, or STATED
    mean: Floats  # of a stated prior
    precision: Floats
    uniform: Flags  # the prior is flat between the bounds, and these are only its moments

    @property
    def free(self) -> Flags:
        return self.lower < self.upper

    @property
    def bounded(self) -> Flags:
        return np.isfinite(self.lower) | np.isfinite(self.upper)


def fastest_limitation(scaled: Scaled) -> float:
    return -FASTEST / scaled.short_gap


def gather(
    scaled: Scaled,
    ranges: Ranges | None = None,
    beliefs: Sequence[Belief] = (),
    interactions: bool = True,
) -> Knowledge:
    study, factors, shape = scaled.study, scaled.factors, scaled.shape
    taxa, inputs = len(study.taxa), len(study.perturbations)
    columns = [GROWTH, *[CROSS] * taxa, *range(FIRST_PERTURBATION, FIRST_PERTURBATION + inputs)]
    group = np.tile(columns, (taxa, 1))
    np.fill_diagonal(group[:, 1:], OWN)
    cross = group == CROSS
    lower, upper = np.full(shape, -np.inf), np.where(group == OWN, 0.0, np.inf)
    lower[group == OWN] = fastest_limitation(scaled)
    mean, precision = np.zeros(shape), np.ones(shape)
    uniform = np.zeros(shape, dtype=bool)
    if ranges is not None:
        lower, upper = bounds(ranges, taxa, inputs) * factors
        group[:], uniform[:] = STATED, True
        mean, precision = (lower + upper) / 2, 12 / np.where(upper > lower, upper - lower, 1) ** 2
    for number, belief in enumerate(beliefs, start=1):
        where = addressed(belief, study, f"priors, entry {number}")
        if belief.mean is not None and belief.sd is not None:
            mean[where] = belief.mean * factors[where[1]]
            precision[where] = (belief.sd * factors[where[1]]) ** -2
            group[where], uniform[where] = STATED, False
        if belief.sign is not None:
            low, high = SIGNS[belief.sign]
            ranged = uniform[where] & (belief.sign != "zero")
            lower[where] = np.where(ranged, lower[where].clip(low), low)
            upper[where] = np.where(ranged, upper[where].clip(max=high), high)
            if (lower > upper).any():
                raise InputError(
                    f"priors, entry {number}: a {belief.sign} value lies outside `ranges`. "
                    "Widen the range, or drop the sign."
                )
    if not interactions:
        lower[cross] = upper[cross] = 0.0
    group[lower == upper] = STATED
    return Knowledge(lower, upper, group, mean, precision, uniform)


def addressed(belief: Belief, study: Study, where: str) -> tuple[np.ndarray, ...]:
    """The rows and columns of [μ | M | ε] that a belief is about."""

    def pick(name: str | None, names: tuple[str, ...], noun: str) -> Flags:
        meant = None if name is None else look_up(name, names, where, noun)
        return np.array([meant in (None, other) for other in names], dtype=bool)

    taxa = len(study.taxa)
    cells = np.zeros((taxa, 1 + taxa + len(study.perturbations)), dtype=bool)
    if belief.kind == "growth":
        cells[:, 0] = True
    elif belief.kind == "susceptibility":
        cells[:, 1 + taxa :] = pick(belief.source, study.perturbations, "perturbation")
    else:
        cells[:, 1 : 1 + taxa] = pick(belief.source, study.taxa, "taxon")
        if belief.source is None or belief.target is None:
            np.fill_diagonal(cells[:, 1:], False)
    return np.nonzero(cells & pick(belief.target, study.taxa, "taxon")[:, None])
