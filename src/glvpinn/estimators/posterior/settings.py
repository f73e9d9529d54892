"""What a user can tell the `posterior` estimator."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from glvpinn.core.settings import Ranges, Settings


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


class PosteriorSettings(Settings):
    """One joint Bayesian fit over all subjects."""

    noise: Literal["auto", "additive", "log"] = "auto"
    """The scale of the measurement noise; `auto` takes the one that predicts the data better."""
    interactions: bool = True
    """False fixes every effect of one taxon on another at zero."""
    ranges: Ranges | None = None
    """Uniform priors that replace the learnt one. In the workflow, `generator` gives its own."""
    priors: tuple[Belief, ...] = ()
    """Known signs, zeros and normal priors. Later entries override earlier ones."""
    sampler: Literal["short", "nuts"] = "short"
    """`short` is one brief chain of Hamiltonian Monte Carlo; `nuts` is four long NUTS chains."""
    draws: int | None = Field(None, ge=20, le=100_000)
    """Draws a chain; null chooses by the sampler and the size of the study."""
