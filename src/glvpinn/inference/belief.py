"""What a user can state about parameters."""

from typing import Literal, Self

from pydantic import PositiveFloat, model_validator

from glvpinn.core.settings import Settings


class Belief(Settings):
    """What is known of one or more parameters, in the units of the data."""

    kind: Literal["growth", "interaction", "susceptibility"]
    """Which block of parameters it is about."""
    target: str | None = None
    """The affected taxon; null means every taxon."""
    source: str | None = None
    """The acting taxon or perturbation; null means all of them but the target itself."""
    sign: Literal["positive", "negative", "zero", "any"] | None = None
    """A known sign, or a known zero. `any` lets a taxon's effect on itself be positive."""
    mean: float | None = None
    """The mean of a normal prior, which replaces the learnt one."""
    sd: PositiveFloat | None = None
    """The SD of that prior."""

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if (self.mean is None) != (self.sd is None):
            raise ValueError("give both a mean and an sd, or neither")
        if self.sign is None and self.mean is None:
            raise ValueError("give a sign, or a mean and an sd")
        if self.sign == "zero" and self.mean is not None:
            raise ValueError("a known zero takes no mean or sd")
        if self.kind == "growth" and self.source is not None:
            raise ValueError("a growth rate has no source; name its taxon as the target")
        return self
