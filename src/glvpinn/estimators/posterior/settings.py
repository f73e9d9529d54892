"""What a user can tell the `posterior` estimator."""

from typing import Literal

from pydantic import Field

from glvpinn.core.settings import Ranges, Settings
from glvpinn.inference.belief import Belief


class PosteriorSettings(Settings):
    """One joint Bayesian fit over all subjects."""

    model: Literal["full", "plain"] = "full"
    """`plain` has no subject differences, time courses, unmeasured influences or exact zeros."""
    noise: Literal["auto", "additive", "log", "reads"] = "auto"
    """The measurement model; `auto` takes reads as reads, and else the one that fits better."""
    false_sign_rate: float = Field(0.05, gt=0, le=0.5)
    """The share of the signed interactions that may be false."""
    interactions: bool = True
    """False fixes every effect of one taxon on another at zero."""
    ranges: Ranges | None = None
    """Uniform priors that replace the learnt one. In the workflow, `generator` gives its own."""
    priors: tuple[Belief, ...] = ()
    """Known signs, zeros and normal priors. Later entries override earlier ones."""
    sampler: Literal["short", "long", "nuts"] = "short"
    """`short` is one brief chain, and `long` is four long ones. `nuts` means `long`."""
    draws: int | None = Field(None, ge=20, le=100_000)
    """Draws a chain; with null, the sampler chooses, and `short` goes on if it must."""
