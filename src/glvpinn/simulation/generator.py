"""The design of a simulated study."""

from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from glvpinn.core.formula import Formula, source_count
from glvpinn.core.settings import Interval, Ranges, Settings, Share, Window


class ExtraTerms(Settings):
    """Terms beyond gLV, each in the per-capita rate of another species and with other sources."""

    form: str
    """Their name."""
    formula: Formula
    """What the coefficient multiplies, as in the library of `grey_box`."""
    count: PositiveInt = 3
    """How many there are."""
    size: Interval
    """The coefficient's size is uniform on this range, and its sign is random."""
    constants: Interval = (1, 1)
    """K and L are uniform on this range."""
    replaces: bool = False
    """Whether the linear effects of a term's sources on its target are set to zero."""
    strength: Interval | None = None
    """Redraw unless this range holds each term's RMS, less its regression on (1, x, u)."""


class Generator(Settings):
    """How communities are drawn, sampled and measured."""

    species: int = Field(ge=1, le=500)
    """Number of taxa."""
    ranges: Ranges
    """Parameters are uniform on these ranges."""
    connectance: Share = 1.0
    """The chance that an off-diagonal interaction is not zero."""
    cross_normal: tuple[float, NonNegativeFloat] | None = None
    """The mean and SD of normal off-diagonal interactions, in place of their uniform range."""
    terms: ExtraTerms | None = None
    """Terms beyond gLV."""
    growth_spread: NonNegativeFloat = 0.0
    """The SD of each replicate's growth rates, as a share of the common ones."""
    duration: PositiveFloat
    """Series run from 0 to this time."""
    samples: int = Field(ge=2, le=100_000)
    """Samples in each series, both ends included."""
    spacing: Literal["even", "random"] = "even"
    """`random` draws the inner sampling times anew for each replicate."""
    perturbations: tuple[Window, ...] = ()
    """Each has a `name`, a `start` and optionally an `end`."""
    replicates: PositiveInt = 1
    """Subjects that share the parameters."""
    initial: Interval
    """Each replicate's initial abundances are uniform on this range; equal bounds fix them."""
    initial_scale: Literal["linear", "log"] = "linear"
    """Whether initial abundances or their logarithms are uniform."""
    test_starts: NonNegativeInt = 0
    """Further series without noise, which no fit sees."""
    noise: NonNegativeFloat
    """SD of the measurement noise."""
    noise_scale: Literal["additive", "log"] = "additive"
    """Whether noise is added to abundances or to their logarithms."""
    ceiling: PositiveFloat
    """Parameters are redrawn if any abundance reaches this."""
    floor: NonNegativeFloat = 0.0
    """They are also redrawn if any sample falls below this."""
    redraw_starts: bool = False
    """Whether the initial abundances are redrawn with them."""

    @field_validator("initial")
    @classmethod
    def _starts_alive(cls, initial: tuple[float, float]) -> tuple[float, float]:
        if initial[0] <= 0:
            raise ValueError(f"abundances must be positive, but the range starts at {initial[0]}")
        return initial

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.initial[1] >= self.ceiling:
            raise ValueError(f"ceiling must exceed the initial abundances ({self.initial[1]})")
        if self.terms:
            needed = max(self.terms.count, 1 + source_count(self.terms.formula))
            if self.species < needed:
                raise ValueError(f"these terms need at least {needed} species")
        for window in self.perturbations:
            if window.start >= self.duration:
                raise ValueError(
                    f"perturbation '{window.name}' must start before the duration ({self.duration})"
                )
        return self
