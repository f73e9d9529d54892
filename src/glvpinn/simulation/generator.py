"""The design of a simulated study."""

from typing import Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from glvpinn.core.formula import Formula, source_count
from glvpinn.core.settings import Interval, Ranges, Settings, Share, Window
from glvpinn.simulation.faults import (
    Batch,
    DesignRanges,
    Environment,
    Reads,
    RelativeLinks,
    SubjectDifferences,
    Unmeasured,
)

# Dumps name the files of fits. These appear in one only when set, so that they rename no others.
OPTIONAL = (
    "links",
    "decades",
    "design_ranges",
    "subject_differences",
    "environment",
    "batch",
    "reads",
    "unmeasured",
)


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
    links: RelativeLinks | None = None
    """Off-diagonal interactions as shares of self-limitation, in place of their uniform range."""
    decades: float | None = Field(None, gt=0, le=12)
    """Taxa shrink by factors that span so many decades. Ranges and limits hold before that."""
    terms: ExtraTerms | None = None
    """Terms beyond gLV."""
    growth_spread: NonNegativeFloat = 0.0
    """The SD of each replicate's growth rates, as a share of the common ones."""
    duration: PositiveFloat
    """Series run from 0 to this time."""
    samples: int = Field(ge=2, le=100_000)
    """Samples in each series, both ends included."""
    spacing: Literal["even", "random", "shared_random"] = "even"
    """`random` draws the inner sampling times for each replicate, `shared_random` once for all."""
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
    design_ranges: DesignRanges | None = None
    """Sizes and spacings that each simulation draws."""
    subject_differences: SubjectDifferences | None = None
    """Growth rates and capacities that differ between subjects."""
    environment: Environment | None = None
    """Steps and drift in growth that all subjects share."""
    batch: Batch | None = None
    """A lag and a death phase."""
    reads: Reads | None = None
    """Abundances from reads and a noisy total."""
    unmeasured: Unmeasured | None = None
    """Taxa that are not measured."""

    @property
    def all_species(self) -> int:
        """The unmeasured ones come last."""
        return self.species + (self.unmeasured.count if self.unmeasured else 0)

    @model_serializer(mode="wrap")
    def _without_unset_options(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {k: v for k, v in dump(self).items() if v is not None or k not in OPTIONAL}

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
            drawn = self.design_ranges.species if self.design_ranges else None
            if (drawn[0] if drawn else self.species) < needed:
                raise ValueError(f"these terms need at least {needed} species")
            if self.decades or self.unmeasured:
                raise ValueError("terms cannot be combined with decades or unmeasured. Drop one.")
        if self.reads and self.noise_scale != "log":
            raise ValueError("reads need positive abundances. Set noise_scale to log.")
        if self.links and self.cross_normal:
            raise ValueError("links and cross_normal both set the interactions. Drop one.")
        if self.links and (self.ranges.growth[0] <= 0 or self.ranges.self_interaction[1] >= 0):
            raise ValueError("links need capacities: positive growth, negative self_interaction")
        for window in self.perturbations:
            if window.start >= self.duration:
                raise ValueError(
                    f"perturbation '{window.name}' must start before the duration ({self.duration})"
                )
        return self
