"""A model, and one value of all its unknowns. Everything is in scaled units."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.parameters import Parameters
from glvpinn.inference.courses import MEMORIES
from glvpinn.inference.grid import Grid
from glvpinn.inference.knowledge import CROSS
from glvpinn.inference.levels import Levels
from glvpinn.inference.prior import Hierarchy, Prior
from glvpinn.model.measurement import Measurement, Readings

SEARCH_TAILS = 6.0


class Terms(Protocol):
    """Rates beyond gLV. Their parameters stand in further columns of their targets' rows."""

    curved: Flags  # (taxa, columns): the entries of `theta` in which they are not linear

    def at(self, x: Floats, theta: Floats) -> tuple[Floats, Floats, Floats]:
        """At (points, taxa): the rates, and their slopes by log abundances and by those columns."""

    def along(self, x: Floats, theta: Floats, directions: Floats) -> Floats:
        """(taxa, columns): slopes of each rate's summed change along (points, taxa, taxa) of x."""

    def penalty(self, theta: Floats) -> tuple[Floats, Floats]:
        """Residuals that are to stay small, as (taxa, probes), and their slopes by their rows."""

    def added_to(self, linear: Parameters, theta: Floats) -> Parameters:
        """In the user's units. `theta` may hold draws."""


@dataclass(frozen=True, eq=False)
class Model:
    grid: Grid
    measurement: Measurement
    prior: Prior
    full: bool  # subjects may differ, taxa share disturbances, and an interaction may be zero
    joint: bool  # the filter keeps covariances between taxa
    terms: Terms | None = None

    @property
    def taxa(self) -> int:
        return self.grid.seen.shape[1]

    @property
    def joint_work(self) -> float:
        """Readings × coefficients², which is the cost of one sweep with the joint filter."""
        columns = self.grid.scaled.shape[1] + self.grid.courses.size
        return float(self.grid.seen.sum()) * (self.taxa * columns) ** 2

    @cached_property
    def varied(self) -> bool:
        return self.full and len(self.grid.scaled.study.subjects) > 1

    @cached_property
    def influences(self) -> int:
        return int(self.full and self.taxa > 1)

    @cached_property
    def sparse(self) -> Flags:
        """The entries of `theta` that can be zero."""
        knowledge = self.prior.knowledge
        return (knowledge.group == CROSS) & ~knowledge.bounded & self.full

    @cached_property
    def levels(self) -> Levels:
        names = ["measurement", "shared", "process"]
        names += ["counting"] * (self.measurement.has_counting)
        names += ["drift", "upset"] * bool(self.grid.courses.size) + ["influence"] * self.influences
        names += ["growth_spread", "limitation_spread"] * self.varied
        return Levels(names, self.taxa, self.grid.courses.size)

    @cached_property
    def readings(self) -> Readings:
        grid, scaled = self.grid, self.grid.scaled
        units = scaled.abundance_units
        return Readings(
            grid.seen,
            grid.reading,
            scaled.limits,
            units,
            grid.depth,
            grid.total_variance,
            scaled.rounding,
        )

    def parameters(self, theta: Floats) -> Parameters:
        """In the user's units. `theta` may hold draws."""
        factors = self.grid.scaled.factors
        linear = Parameters.from_matrix(theta[..., : len(factors)] / factors)
        return self.terms.added_to(linear, theta) if self.terms else linear


@dataclass(frozen=True, eq=False)
class State:
    theta: Floats  # (taxa, columns): [μ | M | ε], and then the parameters of any terms
    zeros: Flags  # (taxa, columns): interactions that are off
    hierarchy: Hierarchy
    levels: Floats
    tails: float  # of the errors
    jumps: Floats  # (taxa, steps): of the time courses
    jump_weights: Floats  # (taxa, steps): the inverse of each one's local factor of variance
    memory: int  # of the time courses, as a place in `MEMORIES`
    loadings: Floats  # (taxa, influences)
    # The rest belongs to the subjects.
    offsets: Floats  # (subjects, 2, taxa): of growth, and of log self-limitation
    path: Floats  # (nodes, taxa): log abundances
    influences: Floats  # (nodes, influences)
    sample_offsets: Floats  # (nodes,): the log error that a sample's taxa share
    doubt: Floats  # (nodes, taxa + 1): the variance of each error, where `path` is a mean

    @classmethod
    def first(cls, model: Model) -> Self:
        """No dynamics and much noise, so that the first step is almost a linear regression."""
        knowledge, grid, taxa = model.prior.knowledge, model.grid, model.taxa
        nodes, steps = len(grid.span), grid.courses.size
        return cls(
            theta=np.zeros(knowledge.lower.shape).clip(knowledge.lower, knowledge.upper),
            zeros=np.zeros(knowledge.lower.shape, dtype=bool),
            hierarchy=model.prior.first_guess(),
            levels=model.levels.start,
            tails=SEARCH_TAILS,
            jumps=np.zeros((taxa, steps)),
            jump_weights=np.ones((taxa, steps)),
            memory=len(MEMORIES) - 2,
            loadings=np.zeros((taxa, model.influences)),
            offsets=np.zeros((len(grid.starts) - 1, 2, taxa)),
            path=grid.guess,
            influences=np.zeros((nodes, model.influences)),
            sample_offsets=np.zeros(nodes),
            doubt=np.zeros((nodes, taxa + 1)),
        )

    def moved(self, old: Grid, new: Grid) -> Self:
        """On other nodes, or for other subjects. A new subject starts from its readings."""
        places = {s.name: index for index, s in enumerate(old.scaled.study.subjects)}
        offsets = np.zeros((len(new.starts) - 1, *self.offsets.shape[1:]))
        kept = [self.path, self.influences, self.sample_offsets[:, None], self.doubt]
        known, ends = np.hstack(kept), np.cumsum([part.shape[1] for part in kept])
        nodes = np.pad(new.guess, [(0, 0), (0, ends[-1] - ends[0])])
        for index, subject in enumerate(new.scaled.study.subjects):
            if (place := places.get(subject.name)) is not None:
                offsets[index], times = self.offsets[place], old.times_of(place)
                at = old.starts[place] + np.interp(new.times_of(index), times, range(len(times)))
                share, below = np.modf(at[:, None])
                below = below[:, 0].astype(int)
                above = known[np.minimum(below + 1, len(known) - 1)]
                nodes[new.subject == index] = (1 - share) * known[below] + share * above
        path, influences, shared, doubt = np.hsplit(nodes, ends[:-1])
        return replace(
            self,
            offsets=offsets,
            path=path * new.present,
            influences=influences,
            sample_offsets=shared[:, 0],
            doubt=doubt,
        )
