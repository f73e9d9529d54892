"""The options that choose a method and its settings, shared by `fit` and `validate`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from glvpinn.cli.setting_options import changed_settings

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


def chosen_method(
    name: str, noise: NoiseKind | None, settings_file: Path | None, changes: list[str] | None
) -> "Method":
    """The named method, changed by the file, then by `--set`, then by `--noise`."""
    from glvpinn.api import choose_method

    return choose_method(
        name, noise.value if noise else None, changed_settings(settings_file, changes)
    )
