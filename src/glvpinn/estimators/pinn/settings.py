"""The settings of a PINN. Each is independent of the others; methods.yaml combines them."""

from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from glvpinn.core.settings import Ranges, Settings, Share


class PinnSettings(Settings):
    """A swish network from time to abundances, trained together with μ, M and ε."""

    layers: int = Field(ge=1, le=32)
    """Hidden layers."""
    width: int = Field(ge=1, le=4096)
    """Units in each hidden layer."""
    frequencies: tuple[PositiveFloat, ...]
    """The network's inputs are t, and sin(f·t) for each f here."""
    dropout: float = Field(0.0, ge=0, lt=1)
    """Share of hidden units dropped, in training and in prediction."""
    dropout_passes: int = Field(100, ge=2, le=10_000)
    """Stochastic passes behind the bands of a dropout network."""
    rescale: bool = True
    """Work in units in which the study lasts 10 and every taxon's RMS abundance is 20."""

    start: Literal["random", "spline"] = "random"
    """Starting μ, M and ε: uniform on `start_ranges`, or from spline gradient matching."""
    start_ranges: Ranges
    """Ranges of a random start."""
    interaction_scale: PositiveFloat = 1.0
    """The optimiser holds M times this."""
    susceptibility_scale: PositiveFloat = 1.0
    """The optimiser holds ε times this."""
    sign_constraints: bool = False
    """Keep μ positive and the diagonal of M negative, through a softplus."""

    physics_weight: NonNegativeFloat
    """λ_pde, the weight of the gLV residual."""
    network_l2: NonNegativeFloat = 0.0
    """Weight of the sum of squared network weights, biases aside."""
    parameter_l2: NonNegativeFloat = 0.0
    """Weight of the sum of squares of the unscaled μ, M and ε."""
    interaction_l1: NonNegativeFloat = 0.0
    """Weight of the sum of the absolute off-diagonal entries of the unscaled M."""
    anchor_weight: NonNegativeFloat = 0.0
    """Weight of the auxiliary misfit at the anchors."""
    anchor_positions: tuple[Share, ...] = Field((0.0, 0.5), min_length=1)
    """The anchors are the samples nearest to these shares of the series' length."""

    steps: PositiveInt
    """Adam steps, each on all points."""
    learning_rate: PositiveFloat
    """Adam's learning rate, held constant."""
    data_only_share: float = Field(0.0, ge=0, lt=1)
    """Share of the steps, at the start, with the physics term off."""
    ramp_share: Share = 0.0
    """Share of the steps, after those, over which its weight rises linearly from zero."""
    added_points: NonNegativeInt = 0
    """Collocation points to add where the residual is largest."""
    candidate_points: int = Field(1000, ge=2, le=1_000_000)
    """Evenly spaced times from which they are picked."""
    add_points_after: Share = 0.5
    """Share of the steps after which they are added."""
    lbfgs_steps: NonNegativeInt = 0
    """The most L-BFGS steps after Adam, in float64 and without dropout."""
    trainer: Literal["compiled", "deepxde"] = "compiled"
    """Adam in one compiled loop, or in stock `deepxde.Model.train`."""
    precision: Literal["float32", "float64"] = "float32"
    """Floating-point type of the network."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.added_points > self.candidate_points:
            raise ValueError(
                f"added_points ({self.added_points}) must not exceed "
                f"candidate_points ({self.candidate_points})"
            )
        if self.data_only_share + self.ramp_share > 1:
            raise ValueError("data_only_share and ramp_share must add up to at most 1")
        return self
