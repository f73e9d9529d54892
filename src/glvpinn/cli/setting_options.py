"""The seed and changes to settings, for every command that fits or simulates."""

from pathlib import Path
from typing import Annotated, Any

import typer

from glvpinn.core.errors import InputError

Seed = Annotated[
    int,
    typer.Option("--seed", min=0, metavar="N", help="Equal seeds give equal results."),
]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change one setting; dots reach nested keys. May be repeated.",
    ),
]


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
