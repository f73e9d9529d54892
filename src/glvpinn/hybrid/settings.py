"""How a hybrid model is trained. This module imports no JAX."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from glvpinn.core.settings import Settings

Activation = Literal["gaussian", "tanh", "gelu"]
Initialisation = Literal["glorot", "fan_in", "small_normal"]


class Training(Settings):
    """The optimisation of many starts: Adam, then a second-order method, then a check."""

    starts: Annotated[PositiveInt, Field(le=10_000)] = 20
    """Networks trained from independent initial weights."""
    scaled: bool = True
    """Measure the network's inputs and outputs, and the residuals, in units of the data's size."""
    weight_decay: NonNegativeFloat = 1e-3
    """Weight of the sum of the network's squared weights. Biases are free."""
    horizons: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = (0.125, 0.25, 0.5)
    """Each start is trained a second time, first on these shares of the data without penalties,
    and keeps the better result. This frees solutions that are trapped out of phase."""
    horizon_iterations: NonNegativeInt = 30
    """The most iterations of `finish` on each of those horizons."""
    adam_steps: NonNegativeInt = 200
    """Full-batch Adam steps, divided equally among the horizons and the whole series."""
    learning_rate: PositiveFloat = 0.01
    """Adam's step size."""
    finish: Literal["bfgs", "bfgs_wolfe", "gauss_newton"] = "bfgs_wolfe"
    """What follows Adam: BFGS that only backtracks, BFGS that also lengthens its steps until
    the slope flattens, or damped Gauss–Newton."""
    iterations: NonNegativeInt = 1000
    """The most iterations of that method."""
    objective_tolerance: NonNegativeFloat = 1e-6
    """A start has converged after two successive relative changes of its objective this small."""
    parameter_tolerance: NonNegativeFloat = 1e-6
    """It has also converged once no parameter moves by more than this."""
    tolerance: Annotated[float, Field(ge=1e-10, le=1e-2)] = 1e-6
    """The solver's relative tolerance in training."""
    max_steps: Annotated[PositiveInt, Field(le=20_000)] = 1000
    """An integration that needs more steps has failed. This bounds the cost of every start."""
    agreement: PositiveFloat = 0.01
    """How closely, relative to its size, a second solver must confirm the final objective."""
    refine: bool = True
    """Resume the starts that are not confirmed, once, at a hundredth of the tolerance."""
