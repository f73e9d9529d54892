"""What one job of the UDE study does. This module imports no JAX."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from glvpinn.core.settings import Settings
from glvpinn.hybrid.settings import Activation, Initialisation, Training


class Recipe(Training):
    """The training settings, and changes to the case's network."""

    hidden: tuple[PositiveInt, ...] | None = None
    """Widths of the hidden layers; null keeps the case's."""
    activation: Activation | None = None
    """The hidden units' function; null keeps the case's."""
    initialisation: Initialisation | None = None
    """How initial weights are drawn; null keeps the case's."""
    vanishing_flux: bool = False
    """Make each output positive, and zero without the substrate that the case names for it."""
    shared_starts: bool = True
    """Train the same initial networks at every penalty weight."""


class Design(Settings):
    """One data set. A case with measured data needs only `held_out`."""

    interval: PositiveFloat | None = None
    """Time between samples."""
    duration: PositiveFloat | None = None
    """Time of the last sample."""
    noise: NonNegativeFloat | None = None
    """The noise's SD, as a share of each state's maximum."""
    draw: NonNegativeInt | None = None
    """Which realisation of the noise. Draw 0 is the paper's own sample, where that is known."""
    held_out: NonNegativeInt = 0
    """How many of the last samples are kept from training, to score forecasts on."""


class Task(Settings):
    """All that a job's result depends on. Snakemake tracks it as one parameter."""

    case: str
    design: Design
    recipe: Recipe
    weights: tuple[dict[str, float], ...]  # one training for each
    top: int
    keep: int
    seed: int
    code: str
