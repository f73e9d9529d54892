"""What moves a subject's growth besides the common gLV parameters.

Everything is in the user's units, and leading axes pair with the draws of the parameters.
"""

from dataclasses import dataclass, replace
from typing import Self

from glvpinn.core.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class TimeCourse:
    """What the subjects of some groups go through together, as steps in each taxon's growth."""

    groups: tuple[str, ...]
    edges: Floats  # (steps + 1,): times
    rates: Floats  # (draws, steps, taxa): added to μ between two edges


@dataclass(frozen=True, eq=False)
class Variation:
    """A subject's μ is the common one plus its offset, and its M_ii is times exp(its offset).

    Beyond its last edge, a time course goes on as an Ornstein–Uhlenbeck process about zero.
    Unmeasured influences are such processes too, of unit variance and new for each subject.
    """

    growth_offsets: Floats  # (draws, subjects, taxa)
    limitation_offsets: Floats  # (draws, subjects, taxa)
    growth_spread: Floats  # (draws, taxa): the SD of a new subject's offsets
    limitation_spread: Floats  # (draws, taxa)
    courses: tuple[TimeCourse, ...]
    drift: Floats  # (draws, taxa): the SD that a course gains per square root of time
    memory: Floats  # (draws,): the time in which a course relaxes by a factor of e
    loadings: Floats  # (draws, taxa, influences): the effect of each on growth
    persistence: Floats  # (draws,): the time in which an influence relaxes by a factor of e

    def reordered(self, taxa: Indices, subjects: Indices) -> Self:
        return replace(
            self,
            growth_offsets=self.growth_offsets[:, subjects[:, None], taxa],
            limitation_offsets=self.limitation_offsets[:, subjects[:, None], taxa],
            growth_spread=self.growth_spread[:, taxa],
            limitation_spread=self.limitation_spread[:, taxa],
            courses=tuple(replace(c, rates=c.rates[..., taxa]) for c in self.courses),
            drift=self.drift[:, taxa],
            loadings=self.loadings[:, taxa],
        )
