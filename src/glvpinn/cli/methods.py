"""`glvpinn methods`: the named methods, and the settings of each."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, get_args

import typer

from glvpinn.cli.terminal import show_table
from glvpinn.core.settings import Settings


def methods(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Show this method's settings.")
    ] = None,
) -> None:
    """List the methods, or show the settings of one."""
    from glvpinn.estimators.interface import load_estimator
    from glvpinn.estimators.method import method_catalogue, named_method

    if name is not None:
        method = named_method(name)
        for settings in (method.wrapping, method.settings):
            values = settings.model_dump(mode="json")
            for key, field in type(settings).model_fields.items():
                typer.secho(f"# {field.description}", dim=True)
                for line in _nested_keys(field.annotation, "#   "):
                    typer.secho(line, dim=True)
                typer.echo(f"{key}: {json.dumps(values[key])}")
        return
    rows = []
    for listed, entry in method_catalogue().entries.items():
        if "extends" in entry:
            changes = ", ".join(_change(*pair) for pair in entry.items() if pair[0] != "extends")
            rows.append((listed, entry["extends"] + (f" with {changes}" if changes else "")))
        else:
            summary = load_estimator(entry["estimator"]).settings.__doc__ or ""
            rows.append((listed, summary.splitlines()[0]))
    show_table(("Method", "What it is"), rows)
    typer.echo("`glvpinn methods NAME` prints a method's settings, as a file for --settings.")


def _change(key: str, value: Any) -> str:
    return (
        f"other {key}" if isinstance(value, dict) else f"{key}={json.dumps(value)}".replace('"', "")
    )


def _nested_keys(annotation: Any, indent: str) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        for key, field in annotation.model_fields.items():
            yield f"{indent}{key}: {field.description}"
            yield from _nested_keys(field.annotation, indent + "  ")
    for part in get_args(annotation):
        yield from _nested_keys(part, indent)
