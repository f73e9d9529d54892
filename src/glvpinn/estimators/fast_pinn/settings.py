"""The settings of `fast_pinn`."""

from typing import Literal

from pydantic import Field

from glvpinn.core.settings import Ranges, Settings


class FastPinnSettings(Settings):
    """One small network a subject, all trained together with one set of μ, M and ε."""

    noise: Literal["auto", "additive", "log"] = "auto"
    """The scale of the measurement noise; `auto` takes the one with the larger evidence."""
    ranges: Ranges | None = None
    """Normal priors with these ranges' moments. In the workflow, `generator` gives its own."""
    units: int = Field(24, ge=2, le=200)
    """About how many hidden units each network has, beside those at perturbation edges."""
    draws: int = Field(2000, ge=20, le=100_000)
    """Draws from the Laplace approximation."""
