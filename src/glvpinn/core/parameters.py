"""The parameters of a gLV model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from glvpinn.core.arrays import Floats, Indices
from glvpinn.core.correction import Correction
from glvpinn.core.glv import per_capita_rate
from glvpinn.core.settings import Ranges


@dataclass(frozen=True, eq=False)
class Parameters:
    """μ, M and ε, or anything of their shape, such as their SDs. Leading axes hold draws."""

    growth: Floats  # (..., taxa)
    interactions: Floats  # (..., target taxon, source taxon)
    susceptibility: Floats  # (..., taxa, perturbations)
    correction: Correction | None = None  # what a model beyond gLV adds

    @property
    def blocks(self) -> tuple[Floats, Floats, Floats]:
        return self.growth, self.interactions, self.susceptibility

    def rate(self, x: Any, u: Any, xp: Any = np) -> Any:
        """See `per_capita_rate`: points are columns. `xp` is `numpy` or `jax.numpy`."""
        linear = per_capita_rate(x, u, *self.blocks)
        if self.correction is None:
            return linear
        return self.correction.rate(x, u, xp) + (0 if self.correction.alone else linear)

    def map(self, function: Callable[[Floats], Floats]) -> Self:
        """With `function` applied to the leading axes of every array."""
        growth, interactions, susceptibility = map(function, self.blocks)
        correction = self.correction and self.correction.map(function)
        return type(self)(growth, interactions, susceptibility, correction)

    def at(self, draws: Any) -> Self:
        """The draws that a NumPy index picks."""
        return self.map(lambda block: block[draws])

    def reordered(self, taxa: Indices, perturbations: Indices) -> Self:
        """Each argument lists the old positions in their new order."""
        return replace(
            self,
            growth=self.growth[..., taxa],
            interactions=self.interactions[..., taxa[:, None], taxa],
            susceptibility=self.susceptibility[..., taxa[:, None], perturbations],
            correction=self.correction and self.correction.reordered(taxa, perturbations),
        )

    def as_matrix(self) -> Floats:
        """[μ | M | ε], with one row a target taxon."""
        return np.concatenate([self.growth[..., None], *self.blocks[1:]], axis=-1)

    def flat(self) -> Floats:
        """All of μ, then of M by rows, then of ε: the order of parameters.csv."""
        return np.concatenate([block.ravel() for block in self.blocks])

    @classmethod
    def from_matrix(cls, matrix: Floats) -> Self:
        taxa = matrix.shape[-2]
        return cls(matrix[..., 0], matrix[..., 1 : taxa + 1], matrix[..., taxa + 1 :])

    def in_units(self, time: float, abundances: Floats, doses: Floats | float = 1.0) -> Self:
        """Convert parameters fitted to t / `time`, x / `abundances` and u / `doses` back.

        Only μ, M and ε: the constants of a correction have units that depend on its formulas.
        """
        return type(self)(
            self.growth / time,
            self.interactions / (time * abundances),
            self.susceptibility / (time * doses),
        )


def by_block(matrix: np.ndarray) -> np.ndarray:
    """Anything laid out as [μ | M | ε], in the order of parameters.csv."""
    return Parameters.from_matrix(matrix).flat()


def bounds(ranges: Ranges, taxa: int, perturbations: int) -> Floats:
    """The lower and upper bound of every parameter, each laid out as by `as_matrix`."""
    own, cross = ranges.self_interaction, ranges.cross_interaction
    return np.stack(
        [
            Parameters(
                np.full(taxa, ranges.growth[side]),
                np.where(np.eye(taxa, dtype=bool), own[side], cross[side]),
                np.full((taxa, perturbations), ranges.susceptibility[side]),
            ).as_matrix()
            for side in (0, 1)
        ]
    )


def draw_uniform(
    ranges: Ranges, taxa: int, perturbations: int, rng: np.random.Generator
) -> Parameters:
    lower, upper = bounds(ranges, taxa, perturbations)
    return Parameters.from_matrix(rng.uniform(lower, upper))
