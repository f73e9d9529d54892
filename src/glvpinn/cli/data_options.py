"""The DATA argument and the options for reading it, shared by `fit` and `validate`.

@takes_data
def command(data: Data, out: Path) -> None:
    reading = data.read()  # prints what was understood; has .study, .lines and .warnings
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glvpinn.cli.terminal import warn
from glvpinn.core.errors import InputError
from glvpinn.core.settings import parse
from glvpinn.io.options import ReadOptions

if TYPE_CHECKING:
    from glvpinn.io.read import Reading

# Each field of `ReadOptions` under its heading in the help, with what stands for its value.
PANELS = {
    "Design": {
        "perturbations": "FILE",
        "introductions": "FILE",
        "metadata": "FILE",
        "qpcr": "FILE",
        "detection_limit": "X|TAXON=X,…",
        "abundances": "auto|absolute|relative",
    },
    "Selection": {
        "subjects": "A,B",
        "exclude_subjects": "A,B",
        "exclude": "NAME,NAME",
        "top": "N",
        "keep": "TAXON,TAXON",
    },
    "Layout, where it is not recognised": {
        "sheet": "NAME",
        "subject_column": "NAME,NAME",
        "time_column": "NAME",
        "group_column": "NAME",
        "taxon_column": "NAME",
        "value_column": "NAME",
        "total_column": "NAME,NAME",
        "perturbation_columns": "NAME,NAME",
        "decimal": "point|comma",
        "date_order": "dmy|mdy",
    },
}
DATA_HELP = "A CSV, TSV, xlsx or BIOM file, or a folder in the plain or an MDSINE layout."


@dataclass(frozen=True)
class Data:
    path: Path
    options: ReadOptions

    def read(self) -> "Reading":
        """Read the study, and print what was understood."""
        from glvpinn.io.read import read

        reading = read(self.path, self.options)
        typer.echo("\n  ".join(reading.lines))
        warn(reading.warnings)
        return reading


def takes_data(command: Callable[..., None]) -> Callable[..., None]:
    """Spell out the parameter `data` of a Typer command as DATA and the reading options."""

    @wraps(command)
    def spelt_out(data: Path, **arguments: Any) -> None:
        typed = {name: arguments.pop(name) for name in ReadOptions.model_fields}
        command(data=Data(data, _options(typed)), **arguments)

    argument = _parameter("data", Annotated[Path, typer.Argument(metavar="DATA", help=DATA_HELP)])
    own = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for parameter in inspect.signature(command, eval_str=True).parameters.values()
        if parameter.name != "data"
    ]
    shared = [
        _option(name, metavar, panel)
        for panel, fields in PANELS.items()
        for name, metavar in fields.items()
    ]
    signature = inspect.Signature([argument, *own, *shared])
    spelt_out.__signature__ = signature  # type: ignore[attr-defined]
    spelt_out.__annotations__ = {p.name: p.annotation for p in signature.parameters.values()}
    return spelt_out


def _parameter(name: str, annotation: Any, **default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, **default)


def _option(name: str, metavar: str, panel: str) -> inspect.Parameter:
    text = ReadOptions.model_fields[name].description
    option = typer.Option(_flag(name), metavar=metavar, help=text, rich_help_panel=panel)
    # Lists may be given in several parts, which would otherwise replace one another.
    kind = list[str] | None if "," in metavar else str | None
    return _parameter(name, Annotated[kind, option], default=None)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _options(typed: dict[str, Any]) -> ReadOptions:
    values: dict[str, Any] = {
        name: ",".join(value) if isinstance(value, list) else value
        for name, value in typed.items()
        if value
    }
    if "=" in values.get("detection_limit", ""):
        pairs = (part.rpartition("=") for part in values["detection_limit"].split(","))
        values["detection_limit"] = {taxon.strip(): limit for taxon, _, limit in pairs}
    for name, value in values.items():
        try:
            parse(ReadOptions, {name: value})
        except InputError as error:
            cause = str(error).splitlines()[-1 if isinstance(value, dict) else 0].partition(": ")[2]
            raise InputError(f"{_flag(name)}: {cause}.") from None
    return parse(ReadOptions, values)
