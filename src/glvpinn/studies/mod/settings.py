"""The `mod` section of the workflow's configuration. This module imports no JAX."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, PositiveInt, Tag

from glvpinn.core.settings import Name, Settings
from glvpinn.hybrid.ensembles.settings import Joint, Laplace, Routing, Standard

SystemName = Literal["lotka_volterra", "damped_oscillator", "lorenz", "apoptosis"]
Scenario = Literal["full", "partial_known", "partial_unknown"]
Method = Annotated[
    Annotated[Standard, Tag("standard")]
    | Annotated[Routing, Tag("routing")]
    | Annotated[Joint, Tag("joint")]
    | Annotated[Laplace, Tag("laplace")],
    Discriminator(
        lambda method: (
            method.get("kind") if isinstance(method, dict) else getattr(method, "kind", None)
        ),
        custom_error_type="kind",
        custom_error_message="give a `kind` of standard, routing, joint or laplace",
    ),
]


class ModSystem(Settings):
    """How one system's ensembles differ from the common settings."""

    every: dict[str, Any] = Field({})
    """Settings for all its ensembles."""
    ensembles: dict[Name, dict[str, Any]] = Field({})
    """Settings for single ensembles, by name."""
    partial: dict[Name, dict[str, Any]] = Field({})
    """The same, in the partial scenarios only."""


class ModStudy(Settings):
    """The study of MOD ensembles."""

    scenarios: tuple[Scenario, ...] = ("full", "partial_unknown")
    """How much of the equations is known. Apoptosis always runs as `partial_unknown`."""
    pairs: PositiveInt = 10
    """Standard ensembles for each system and scenario. Each gives rise to one of every other."""
    pairs_per_job: PositiveInt = 10
    """How many of them share one job and its compilation. It changes no result."""
    hidden: tuple[PositiveInt, ...] = Field((32, 32), min_length=1)
    """Widths of the networks' hidden layers."""
    test_points: PositiveInt = 50_000
    """Random states at which vector fields are scored."""
    test_starts: PositiveInt = 100
    """Random starts from which trajectories are scored."""
    ensembles: dict[Name, Method | None] = Field({})
    """The ensembles, by name; null drops one. The others start from the one named `standard`."""
    systems: dict[SystemName, ModSystem | None] = Field({})
    """The systems to run; null drops one."""
    changes: dict[Name, dict[str, Any]] = Field({})
    """For each ensemble, settings that replace those of every system."""


class ModTask(Settings):
    """All that a job's result depends on."""

    system: SystemName
    scenario: Scenario
    hidden: tuple[int, ...]
    seed: int
    pairs: tuple[int, ...]
    standard: Standard
    method: Method
    source: str | None  # the job that holds the standard ensembles, unless this is it
