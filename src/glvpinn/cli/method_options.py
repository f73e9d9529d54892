"""The options that choose a method and its settings, shared by `fit` and `validate`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from glvpinn.cli.setting_options import changed_settings
from glvpinn.core.errors import InputError

if TYPE_CHECKING:
    from glvpinn.estimators.method import Method

DEFAULT_METHOD = "posterior"
PANEL = "Method"


class NoiseKind(StrEnum):
    auto = "auto"
    additive = "additive"
    log = "log"
    reads = "reads"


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
        help="Noise on abundances, on their logarithms, or of sequencing reads. auto picks.",
        rich_help_panel=PANEL,
    ),
]
FalseSignRate = Annotated[
    float | None,
    typer.Option(
        "--false-sign-rate",
        metavar="SHARE",
        help="The share of signed interactions that may be false; 0.05 by default.",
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
    name: str,
    noise: NoiseKind | None,
    settings_file: Path | None,
    changes: list[str] | None,
    false_sign_rate: float | None = None,
) -> "Method":
    """The named method, changed by the file, then by `--set`, then by the other options."""
    from glvpinn.api import choose_method

    settings = changed_settings(settings_file, changes)
    if false_sign_rate is not None:
        if "false_sign_rate" not in choose_method(name, None, settings).as_entry():
            raise InputError(
                f"--false-sign-rate: the method '{name}' has no such setting. Leave it out."
            )
        settings["false_sign_rate"] = false_sign_rate
    return choose_method(name, noise.value if noise else None, settings)
