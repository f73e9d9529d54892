"""The workflow's configuration."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt, field_validator

from glvpinn.core.settings import Name, Settings
from glvpinn.studies.datasets.settings import DatasetEntry
from glvpinn.studies.missing.settings import MissingStudy
from glvpinn.studies.mod.settings import ModStudy
from glvpinn.studies.ude.settings import UdeStudy
from glvpinn.studies.verdicts.settings import VerdictStudy

Choice = str | dict[str, Any]


class Table(Settings):
    """Methods compared on the same simulations. A `no_data` row is always added."""

    study: Name
    """The target that makes this table, as in `snakemake study_a`."""
    methods: tuple[Choice, ...] = ()
    """Names, or entries in place with `extends`, a `name` and optionally their own `generator`."""
    generators: tuple[Choice, ...] = Field(("single",), min_length=1)
    """Names, or entries in place with `extends` and a `name`. Every method runs on each."""
    reference: str | None = None
    """The row against which improvement is measured."""
    simulations: PositiveInt | None = None
    """Use at most this many of the run's simulations."""
    stream: Name = "study"
    """Tables on another stream get simulations of their own."""
    hold_out_every: int | None = Field(None, ge=2)
    """Hide every so-manyth sample from the fits, and rank the rows by their error there."""
    paper: dict[str, tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]] = Field({})
    """The published RMSE of μ, M and ε for each row, shown beside ours."""


class Figure(Settings):
    """A figure drawn from one saved table."""

    kind: Literal["rmse", "improvement", "sweep", "bands", "calibration", "error_against_time"]
    """What it shows."""
    table: Name
    """The table, whose study the figure joins."""
    limit: str | None = None
    """For `error_against_time`: the method whose error is drawn as the limit."""


class WorkflowConfig(Settings):
    """The top level of a config file."""

    run: Name
    """Results go to results/<run>."""
    seed: int = Field(ge=0)
    """Every other seed derives from this one."""
    simulations: int = Field(ge=1, le=10_000)
    """Simulations in each row."""
    most_simulations: dict[str, PositiveInt] = Field({})
    """A lower number for slow estimators, as in `{pinn: 10}`."""
    block_size: PositiveInt
    """Simulations in one job. It changes no result."""
    members_per_job: PositiveInt
    """Ensemble members in one job. It changes no result."""
    studies: tuple[Name, ...] | None = Field(None, min_length=1)
    """The studies that `all` and `publish` cover; null means every one."""
    publish_to: Path
    """Where `publish` copies the results."""
    methods: dict[Name, dict[str, Any]] = Field({})
    """New methods, or changes to shipped ones. New ones that no table lists join `ablations`."""
    generators: dict[Name, dict[str, Any]] = Field({})
    """New generators, or changes to the shipped ones."""
    on_simulations: dict[str, dict[str, Any]] = Field({})
    """For each estimator, settings that its methods get on simulated data, unless they say else."""
    tables: dict[Name, Table | None]
    """Each becomes tables/<name>.csv; null drops one, with its figures."""
    figures: dict[Name, Figure | None]
    """Each becomes figures/<name>.png and .pdf; null drops one."""
    datasets: dict[Name, DatasetEntry | None] = Field({})
    """Measured data, each with the methods to fit and validate on it."""
    mirror: str | None = None
    """A URL or a folder to take the public data sets from, in place of their sources."""
    missing_terms: MissingStudy = MissingStudy()
    """Study D."""
    verdicts: VerdictStudy = VerdictStudy()
    """Study F."""
    ude: UdeStudy = UdeStudy()
    """The study of universal differential equations, whose defaults are in config/ude.yaml."""
    mod: ModStudy = ModStudy()
    """The study of MOD ensembles, whose defaults are in config/mod.yaml."""

    @field_validator("methods", "generators", "datasets", mode="before")
    @classmethod
    def _may_be_left_empty(cls, entries: Any) -> Any:
        return {} if entries is None else entries
