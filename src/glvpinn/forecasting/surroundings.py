"""What a fit's variation adds to one subject: offsets, a time course and unmeasured influences.

Each part has a random stream of its own, which the abundances do not touch. So two designs with
the same times and seed meet the same surroundings.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from glvpinn.core.arrays import Floats, Indices, spaced
from glvpinn.core.parameters import Parameters
from glvpinn.core.seeds import stream
from glvpinn.core.study import Study, Subject
from glvpinn.core.variation import TimeCourse, Variation
from glvpinn.forecasting.wandering import Wandering

PIECE = 0.5  # of the community's fastest time scale; it loses at most 2% of the variance
MOST_PIECES = 1000


def is_uncertain(variation: Variation | None) -> bool:
    if variation is None:
        return False
    sizes = (variation.growth_spread, variation.limitation_spread, variation.drift)
    return len(variation.drift) > 1 or any(size.any() for size in (*sizes, variation.loadings))


def with_offsets(
    variation: Variation, study: Study, design: Subject, parameters: Parameters, seed: int
) -> Parameters:
    """One of the study's subjects keeps its own offsets, and any other draws new ones."""
    rows = spaced(len(parameters.growth), len(variation.drift))
    names = [subject.name for subject in study.subjects]
    if design.name in names:
        own = rows, names.index(design.name)
        growth, limitation = variation.growth_offsets[own], variation.limitation_offsets[own]
    else:
        spreads = [variation.growth_spread[rows], variation.limitation_spread[rows]]
        growth, limitation = stream(seed, "offsets").normal(0, spreads)
    interactions, taxa = parameters.interactions.copy(), np.arange(len(study.taxa))
    interactions[:, taxa, taxa] *= np.exp(limitation)
    return replace(parameters, growth=parameters.growth + growth, interactions=interactions)


class Surroundings:
    """What is added to growth as time passes. Ask for the pieces between `knots` in order."""

    def __init__(
        self, variation: Variation, study: Study, design: Subject, draws: Parameters, seed: int
    ) -> None:
        rows = spaced(len(draws.growth), len(variation.drift))
        rng = stream(seed, "course")
        courses = [course for course in variation.courses if course.rates.size]
        courses = [course for course in courses if design.group in course.groups][:1] or courses
        choice = rng.integers(max(len(courses), 1), size=len(rows))
        self.courses = [
            (choice == k, _Course(course, variation, rows[choice == k], rng))
            for k, course in enumerate(courses)
        ]
        self.loadings = variation.loadings[rows]
        self.influences = None
        if self.loadings.any():
            rng, memory = stream(seed, "influences"), variation.persistence[rows, None]
            start = rng.standard_normal((len(rows), self.loadings.shape[-1]))
            self.influences = Wandering(start, np.sqrt(2 / memory), memory, rng)
        # Within its edges, a course is constant between them and needs no further knots.
        ends = [course.edges[-1] for course in courses]
        calm_until = -np.inf if self.influences else min(ends, default=np.inf)
        times = design.times
        knots = np.unique(np.concatenate([times, *(course.edges for course in courses)]))
        knots = knots[(knots >= times[0]) & (knots <= times[-1])]
        longest = max(PIECE / _pace(draws, study), (times[-1] - times[0]) / MOST_PIECES)
        between = [
            np.linspace(start, end, int(np.ceil((end - start) / longest)) + 1)
            for start, end in pairwise(knots)
            if end > calm_until
        ]
        self.knots: Floats = np.unique(np.concatenate([knots, *between]))

    def over(self, start: float, end: float) -> Floats:
        """(draws, taxa): the mean over a stretch of time with no knot inside."""
        added = np.zeros(self.loadings.shape[:2])
        for chosen, course in self.courses:
            added[chosen] = course.over(start, end)
        if self.influences is not None:
            added += np.matvec(self.loadings, self.influences.advance(end - start))
        return added


class _Course:
    """Some draws of a time course, which wander on from its last edge."""

    def __init__(
        self, course: TimeCourse, variation: Variation, rows: Indices, rng: np.random.Generator
    ) -> None:
        self.course, self.rows, self.clock = course, rows, float(course.edges[-1])
        last, memory = course.rates[rows, -1], variation.memory[rows, None]
        self.beyond = Wandering(last, variation.drift[rows], memory, rng)

    def over(self, start: float, end: float) -> Floats:
        edges = self.course.edges
        if start < edges[-1]:
            return self.course.rates[self.rows, max(int(edges.searchsorted(start, "right")) - 1, 0)]
        if start > self.clock:  # The design starts well after the data end.
            self.beyond.advance(start - self.clock)
        self.clock = end
        return self.beyond.advance(end - start)


def _pace(draws: Parameters, study: Study) -> float:
    """The fastest rate at which a taxon usually grows or returns to its level."""
    limitation = np.diagonal(draws.interactions, axis1=1, axis2=2) * study.robust_abundances
    return max(float(np.median(np.abs([draws.growth, limitation]), axis=1).max()), 1e-100)
