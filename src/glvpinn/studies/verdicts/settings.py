"""The `verdicts` section of the workflow's configuration."""

from typing import Any

from pydantic import Field, PositiveInt

from glvpinn.core.settings import Settings


class VerdictStudy(Settings):
    """Study F: how many signs are false, and how many links found, when data break the model."""

    simulations: PositiveInt = 10
    """Use at most this many of the run's simulations."""
    generators: tuple[str, ...] = ()
    """Named generators."""
    changes: dict[str, Any] = Field({})
    """Changes to every generator."""
    methods: tuple[str, ...] = ()
    """Named methods, which run on every generator."""
    on_some: dict[str, tuple[str, ...]] = Field({})
    """Further methods, each with those of the generators on which it runs."""
