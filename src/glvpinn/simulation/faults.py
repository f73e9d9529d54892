"""Settings for the ways in which real studies depart from the plain model.

Each simulation draws its own value from every range here, uniformly.
"""

from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from glvpinn.core.settings import Interval, Settings, Share


def _within(lowest: float, highest: float = float("inf")) -> AfterValidator:
    def check(bounds: tuple[float, float]) -> tuple[float, float]:
        if bounds[0] > bounds[1]:
            raise ValueError(f"write the lower bound first: [{bounds[1]}, {bounds[0]}]")
        if bounds[0] < lowest:
            raise ValueError(f"the lower bound must be at least {lowest}, but it is {bounds[0]}")
        if bounds[1] > highest:
            raise ValueError(f"the upper bound must be at most {highest}, but it is {bounds[1]}")
        return bounds

    return AfterValidator(check)


Sizes = Annotated[Interval, _within(0)]
Shares = Annotated[Interval, _within(0, 1)]
Drift = Literal["trend", "walk", "season"]


class DesignRanges(Settings):
    """A design that differs between simulations. Each range replaces the generator's value."""

    species: Annotated[tuple[int, int], _within(1, 500)] | None = None
    """The fewest and the most taxa."""
    replicates: Annotated[tuple[int, int], _within(1)] | None = None
    """The fewest and the most subjects."""
    samples: Annotated[tuple[int, int], _within(2, 100_000)] | None = None
    """The fewest and the most samples in a series."""
    spacing: tuple[Literal["even", "random", "shared_random"], ...] = ()
    """The spacings to draw from."""


class SubjectDifferences(Settings):
    """Each subject has its own growth rates and capacities. Cross-interactions stay common."""

    growth: Sizes = (0.2, 0.25)
    """The SD of log growth rates between subjects."""
    capacity: Sizes = (0.2, 0.25)
    """The SD of log capacities between subjects."""
    common: Shares = (0, 0.5)
    """The share of each variance that acts alike on all taxa of a subject."""


class Environment(Settings):
    """Unrecorded changes in each taxon's growth rate, which are the same in all subjects."""

    steps: Annotated[tuple[int, int], _within(0)] = (1, 3)
    """The fewest and the most sudden changes, which fall in the middle 70% of the study."""
    step_size: Sizes = (0.2, 0.35)
    """The SD of all steps' joint effect on a taxon, as a share of its growth rate."""
    drifts: tuple[Drift, ...] = Field(("trend", "walk", "season"), min_length=1)
    """The forms of slow change, of which a simulation draws one."""
    drift_size: Sizes = (0.08, 0.15)
    """The SD of a taxon's drift over time, as a share of its growth rate."""


class Batch(Settings):
    """A lag after inoculation, and a death phase. Times are shares of the duration."""

    lag: Shares = (0.03, 0.2)
    """When a taxon is half awake. Each taxon has its own lag."""
    lag_slows: tuple[Literal["growth", "everything"], ...] = Field(
        ("growth", "everything"), min_length=1
    )
    """Whether the lag slows only μ or the whole per-capita rate. A simulation draws one."""
    death_start: Shares = (0.55, 0.8)
    """When half the death rate is reached. Taxa differ from it with an SD of 0.03."""
    death_rate: Sizes = (0.4, 1.3)
    """Each taxon's death rate, as a share of its growth rate."""
    transition: Annotated[Shares, _within(0.001)] = (0.02, 0.15)
    """How long each of the two changes takes to go from 12% to 88%."""


class Reads(Settings):
    """Shares from sequencing, times a measured total. `noise` acts before the reads are drawn."""

    depth: PositiveInt = 20_000
    """The median number of reads in a sample."""
    depth_spread: NonNegativeFloat = 0.3
    """The SD of log depth between samples."""
    concentration: PositiveFloat | None = None
    """Reads are Dirichlet-multinomial with parameters of this × share; null is multinomial."""
    total_noise: NonNegativeFloat = 0.6
    """The SD of the logarithm of each measurement of the total, as by qPCR."""
    total_replicates: PositiveInt = 1
    """Measurements of the total in each sample."""


class Unmeasured(Settings):
    """Further taxa, which take part in the community but are in neither the data nor the truth."""

    count: PositiveInt = 1
    """How many there are, beyond `species`."""
    targets: NonNegativeInt = 2
    """Each acts on at least this many measured taxa, whatever the connectance."""


class RelativeLinks(Settings):
    """Cross-interactions on the taxa's own scales, in place of their uniform range."""

    size: Sizes = (0.2, 0.6)
    """A source's effect at its capacity, as a share of the target's self-limitation at its own."""
    positive: Share = 0.5
    """The chance that a link is positive."""
