"""The options that choose a method and its settings, shared by `fit` and `validate`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from glvpinn.core.errors import InputError

if TYPE_CHECKING:
    from glvpinn.estimators.method import Method

DEFAULT_METHOD = "posterior"
PANEL = "Method"


class NoiseKind(StrEnum):
    auto = "auto"
    additive = "additive"
    log = "log"


MethodName = Annotated[
    str,
    typer.Option(
        "--method", metavar="NAME", help="One of `glvpinn methods`.", rich_help_panel=PANEL
    ),
]
Seed = Annotated[
    int,
    typer.Option("--seed", min=0, metavar="N", help="Equal seeds give equal results."),
]
NoiseScale = Annotated[
    NoiseKind | None,
    typer.Option(
        "--noise",
        case_sensitive=False,
        help="Whether noise adds to abundances or to their logarithms. The default, auto, picks.",
        rich_help_panel=PANEL,
    ),
]
SettingsFile = Annotated[
    Path | None,
    typer.Option(
        "--settings",
        metavar="FILE",
        help="YAML with settings or priors to change. `glvpinn methods NAME` lists the keys.",
        rich_help_panel=PANEL,
    ),
]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change one setting; dots reach nested keys. May be repeated.",
    ),
]


def chosen_method(
    name: str, noise: NoiseKind | None, settings_file: Path | None, changes: list[str] | None
) -> "Method":
    """The named method, changed by the file, then by `--set`, then by `--noise`."""
    from glvpinn.api import choose_method

    return choose_method(
        name, noise.value if noise else None, changed_settings(settings_file, changes)
    )


def changed_settings(file: Path | None, changes: list[str] | None) -> dict[str, Any]:
    """The mapping in a YAML file, with each KEY=VALUE merged over it."""
    from glvpinn.core.catalogue import merged

    settings = {} if file is None else _yaml(file.read_bytes(), str(file)) or {}
    if not isinstance(settings, dict):
        raise InputError(f"{file}: write one setting a line, as 'key: value'.")
    for change in changes or ():
        path, equals, text = change.partition("=")
        if not equals or not path.strip():
            raise InputError(f"--set {change}: write KEY=VALUE, as in --set members=5.")
        value = _yaml(text, f"--set {change}")
        for key in reversed(path.split(".")):
            value = {key.strip(): value}
        settings = merged(settings, value)
    return settings


def _yaml(text: str | bytes, where: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{where} is not valid YAML: {error}") from None
