"""The `missing_terms` section of the workflow's configuration."""

from typing import Any

from pydantic import Field, PositiveInt

from glvpinn.core.settings import Settings
from glvpinn.studies.task import Task

TOLD = "told_terms"


class MissingStudy(Settings):
    """Study D: forecasts from unseen starts, in communities that are not exactly gLV."""

    simulations: PositiveInt = 30
    """Use at most this many of the run's simulations."""
    generators: tuple[str, ...] = ()
    """Named generators that have `test_starts`."""
    tiers: dict[str, dict[str, Any] | None] = Field({})
    """Changes to every generator, by the tier's name; null drops one."""
    methods: tuple[str, ...] = ()
    """Named methods. `told_terms` is `grey_box` given the true terms but not their sizes."""
    only: dict[str, tuple[str, ...]] = Field({})
    """For some generators, the only methods to run."""


class MissingTask(Task):
    told: bool = False
