"""How ensembles of hybrid models are made. This module imports no JAX."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from glvpinn.core.settings import Settings

Members = Annotated[int, Field(ge=2, le=1000)]


class Acceptance(Settings):
    """What every kind of ensemble needs."""

    members: Members = 5
    """The size of the ensemble."""
    threshold: PositiveFloat | None = None
    """A member's loss must be below this. Null means 0.001 for a standard ensemble, and otherwise
    1.5 times the misfit of the best given model, if that is more."""
    tolerance: Annotated[float, Field(ge=1e-10, le=1e-2)] = 1e-6
    """The solver's relative tolerance. A tighter solver confirms every member."""
    least_steps: Annotated[NonNegativeInt, Field(le=2000)] = 0
    """Steps also end at the edges of this many equal parts of each series. With a loose tolerance
    they then seldom change, which smooths the loss of a chaotic system for the line search."""
    max_steps: Annotated[PositiveInt, Field(le=20_000)] = 1000
    """An integration that needs more steps has failed."""


class Standard(Acceptance):
    """Independent starts: Adam on short segments, then L-BFGS on whole series."""

    kind: Literal["standard"] = "standard"
    """Names this kind of ensemble."""
    most_starts: PositiveInt = 40
    """Give up if this many starts yield too few members."""
    segment: Annotated[int, Field(ge=2)] = 5
    """Samples in a segment. Neighbours share one."""
    continuity: NonNegativeFloat = 0.1
    """Weight of the squared gaps between segments."""
    adam_steps: NonNegativeInt = 1000
    """Full-batch Adam steps."""
    learning_rate: PositiveFloat = 0.01
    """Adam's step size."""
    iterations: NonNegativeInt = 500
    """The most L-BFGS iterations."""
    held_out: Annotated[float, Field(ge=0, le=0.5)] = 0.2
    """The share of times kept from training. They count in the loss that decides acceptance."""
    patience: PositiveInt | None = 300
    """Keep the iterate that fits the held-out times best, and stop after this many worse ones.
    Null keeps the last."""


class Routing(Acceptance):
    """The paper's MOD: copies of one model travel in turn, for a fixed number of steps."""

    kind: Literal["routing"] = "routing"
    """Names this kind of ensemble."""
    iterations: PositiveInt = 800
    """Steps of each member."""
    coordinates: PositiveInt = 200
    """How many of the network's parameters move, besides the unknown constants."""
    curvature_times: PositiveInt = 20
    """Random sampling times on which each step's flat directions are found."""
    flatness: PositiveFloat = 0.1
    """A direction is flat below this eigenvalue. It depends on the units of the data."""
    small_rise: PositiveFloat = 0.001
    """A step doubles while the loss rises by less than this share of the threshold."""
    large_rise: PositiveFloat = 0.01
    """A step halves while the loss rises by more than this share of the threshold."""
    longest_step: PositiveFloat = 100
    """The largest multiple of the projected gradient."""
    determinant_after: PositiveInt = 100
    """From this iteration, disagreement is a determinant, given enough members."""
    repair_iterations: NonNegativeInt = 20
    """L-BFGS iterations that follow the 20 gradient steps of a repair."""
    retreats: NonNegativeInt = 10
    """Earlier points from which a failed repair is tried again."""
    restart_before: NonNegativeInt = 200
    """A member that gets stuck before this iteration starts again."""
    restarts: NonNegativeInt = 5
    """How often it may."""
    polish: bool = True
    """Repair every member once more at the end."""


class Joint(Acceptance):
    """MOD with all members moving at once, until their disagreement stops growing."""

    kind: Literal["joint"] = "joint"
    """Names this kind of ensemble."""
    reach: PositiveFloat = 1.0
    """A multiple of the spread to aim for. At 1, the 95% region reaches the vector field's own root
    mean square, or further where the given models already differ by more."""
    least_gain: NonNegativeFloat = 0.02
    """Stop once ten rounds raise the log of the members' SD by less than this."""
    rounds: PositiveInt = 300
    """The most rounds."""


class Laplace(Acceptance):
    """Draws from a normal approximation at one model. Only that one must meet the threshold."""

    kind: Literal["laplace"] = "laplace"
    """Names this kind of ensemble."""
    members: Members = 100
    """The number of draws."""
