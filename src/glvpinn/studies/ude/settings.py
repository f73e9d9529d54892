"""The `ude` section of the workflow's configuration. This module imports no JAX."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from glvpinn.core.settings import Name, Settings
from glvpinn.studies.ude.task import Recipe

# YAML reads 1e-5 as text, so a number is tried first.
Label = Annotated[float | str, Field(union_mode="left_to_right")]
Weights = Annotated[tuple[NonNegativeFloat, ...], Field(min_length=1)]


class Sweep(Settings):
    """Every combination of the lists below is one setting, trained from many starts."""

    case: str
    """`michaelis_menten`, `inhibition`, `glucose`, or your own `Case` as `file.py:variable`."""
    table: Name
    """Its rows go to tables/ude_<table>.csv."""
    recipes: tuple[Name, ...] = Field(min_length=1)
    """How to train, from `recipes`."""
    changes: dict[str, Any] = Field({})
    """Settings that replace those of each recipe, in this sweep only."""
    weights: dict[str, Weights] = Field({})
    """For each of the case's penalties, the weights to try."""
    interval: tuple[PositiveFloat, ...] = ()
    """Times between samples, for a case that simulates its data."""
    duration: tuple[PositiveFloat, ...] = ()
    """Times of the last sample."""
    noise: tuple[NonNegativeFloat, ...] = ()
    """SDs of the noise, as shares of each state's maximum."""
    draw: tuple[NonNegativeInt, ...] = ()
    """Realisations of the noise. Draw 0 is the paper's own sample, where that is known."""
    held_out: NonNegativeInt = 0
    """How many of the last samples are kept from training, to score forecasts on."""
    keep: PositiveInt | None = None
    """How many of the best networks are saved; `top` by default."""


class UdeFigure(Settings):
    """A figure of the settings that match `where`. It is left out if none of them is run."""

    kind: Literal["forecast", "errors", "durations", "curves", "areas", "grid"]
    """Quartile bands of the top starts; the errors of all starts; the mean error by
    duration; the top starts' curves; their areas; all curves by weights."""
    table: Name
    """The table whose settings it shows."""
    where: tuple[dict[str, tuple[Label, ...]], ...] = ({},)
    """Alternatives, each of which lists the allowed values of some of the table's columns."""
    until: PositiveFloat | None = None
    """The end of the time axis; by default, the last sample."""
    start: dict[str, float] = Field({})
    """For `forecast`: start the trained models, and the truth, from these states."""
    units: dict[str, str] = Field({})
    """Units for the axes, by their labels, as in `{Time: min, S: mM}`."""


class UdeStudy(Settings):
    """The study of regularised universal differential equations."""

    run: tuple[Name, ...] = ()
    """The sweeps to run. A setting that an earlier one covers is trained once."""
    whole_grid: bool = False
    """Also run the sweeps listed under `rest_of_grid`."""
    rest_of_grid: tuple[Name, ...] = ()
    """The paper's settings that no figure needs."""
    top: PositiveInt = 25
    """Bands and summaries use this many starts, those with the lowest objective."""
    settings_per_job: PositiveInt = 6
    """Penalty weights in one job, which share their compilation. It changes no result."""
    recipes: dict[Name, Recipe] = Field({})
    """Ways to train, by name."""
    sweeps: dict[Name, Sweep] = Field({})
    """Sets of settings, by name."""
    figures: dict[Name, UdeFigure | None] = Field({})
    """Each becomes figures/ude_<name>.png and .pdf; null drops one."""
