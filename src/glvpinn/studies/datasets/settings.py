"""A data set in the config."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from glvpinn.core.settings import Settings
from glvpinn.io.options import ReadOptions


class DatasetEntry(Settings):
    """Your own file or folder, or a public set."""

    path: Path | None = None
    """Whatever `glvpinn fit` reads."""
    public: str | None = None
    """A name from `glvpinn datasets list`, which the workflow downloads."""
    options: ReadOptions = ReadOptions()
    """How to read it: the options of `glvpinn fit`, with `_` for `-`."""
    methods: tuple[str | dict[str, Any], ...] = Field(("posterior",), min_length=1)
    """Names, or entries in place. Each is fitted, reported, and validated beside the baselines."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is None) == (self.public is None):
            raise ValueError("give either a path or the name of a public set")
        return self
