"""The design of a simulated study."""

from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from glvpinn.core.settings import Interval, Ranges, Settings, Share


class Window(Settings):
    """When a perturbation acts."""

    name: str = Field(min_length=1)
    """Windows of one name share their susceptibilities."""
    start: float
    """The first time at which it acts."""
    end: float | None = None
    """The time at which it stops; null leaves it on."""

    @model_validator(mode="after")
    def _ends_after_start(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError(f"end must come after start ({self.start}), but it is {self.end}")
        return self


class Generator(Settings):
    """How communities are drawn, sampled and measured."""

    species: int = Field(ge=1, le=500)
    """Number of taxa."""
    ranges: Ranges
    """Parameters are uniform on these ranges."""
    connectance: Share = 1.0
    """The chance that an off-diagonal interaction is not zero."""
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
    noise: NonNegativeFloat
    """SD of the measurement noise."""
    noise_scale: Literal["additive", "log"] = "additive"
    """Whether noise is added to abundances or to their logarithms."""
    ceiling: PositiveFloat
    """Parameters are redrawn if any abundance reaches this."""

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
        for window in self.perturbations:
            if window.start >= self.duration:
                raise ValueError(
                    f"perturbation '{window.name}' must start before the duration ({self.duration})"
                )
        return self
