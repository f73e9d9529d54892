"""Typed, frozen settings, and errors that name the key and the remedy."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from glvpinn.core.errors import InputError, suggest


class Settings(BaseModel):
    """Base of all settings. A field's docstring becomes its line in the reference."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        validate_default=True,
        coerce_numbers_to_str=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            for key in values:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return values

    @field_validator("*", mode="before")
    @classmethod
    def _numbers_as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        # pydantic would read `steps: yes` as one step.
        annotation = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and annotation in (int, float):
            raise ValueError(f"expected a number, got {value}")
        # YAML reads `2e4` as text.
        if (
            annotation is int
            and isinstance(value, str)
            and re.fullmatch(r"\d+(\.\d+)?e\+?\d", value)
        ):
            return float(value)
        return value


S = TypeVar("S", bound=BaseModel)


def parse(kind: type[S], values: Any, where: str = "") -> S:
    """Validate `values`, which stand under the key `where`."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            key = ".".join(str(part) for part in (where, *problem["loc"]) if part != "")
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["type"] not in ("value_error", "missing"):
                cause += f", but it is {problem['input']!r}"
            lines.append(f"{key}: {cause}" if key else cause)
        raise InputError("\n".join(lines)) from None


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"write the lower bound first: [{bounds[1]}, {bounds[0]}]")
    return bounds


Interval = Annotated[tuple[float, float], AfterValidator(_ordered)]
# What becomes part of a file's name, or a Snakemake target.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Share = Annotated[float, Field(ge=0, le=1)]


class Ranges(Settings):
    """Lower and upper bounds for each block of gLV parameters."""

    growth: Interval
    """Growth rates μ."""
    self_interaction: Interval
    """The diagonal of M."""
    cross_interaction: Interval
    """The rest of M."""
    susceptibility: Interval
    """Effects ε of the perturbations."""


class Window(Settings):
    """When a perturbation acts."""

    name: str = Field(min_length=1)
    """Windows of one name share their susceptibilities."""
    start: float
    """The first time at which it acts."""
    end: float | None = None
    """The time at which it stops; null leaves it on."""

    @model_validator(mode="after")
    def _ends_after_start(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise ValueError(f"the end, {self.end:g}, must come after the start, {self.start:g}")
        return self
