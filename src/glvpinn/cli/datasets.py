"""`glvpinn datasets`: public time series to try the methods on."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from glvpinn.cli.output_options import Overwrite
from glvpinn.io.datasets import DATASETS, find_dataset, get_dataset

app = typer.Typer(help="List or download public data sets.", no_args_is_help=True)


@app.command("list")
def list_datasets() -> None:
    """Show the public data sets, and whom to cite."""
    for dataset in DATASETS.values():
        typer.echo(f"{dataset.name:<16}{dataset.summary}\n{'':<16}{dataset.citation}")


@app.command()
def get(
    name: Annotated[str, typer.Argument(metavar="NAME", help="One of `glvpinn datasets list`.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write; by default ./NAME.")
    ] = None,
    mirror: Annotated[
        str | None,
        typer.Option(
            metavar="URL|DIR",
            envvar="GLVPINN_DATA_MIRROR",
            help="Take the source's files from here, under NAME/.",
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Download a data set, verify its checksums, and write it in the plain form."""
    dataset = find_dataset(name)
    folder = out or Path(dataset.name)
    get_dataset(name, folder, mirror, overwrite)
    typer.echo(dataset.credit)
    typer.echo(f"Wrote {folder}. Next: glvpinn fit {shlex.quote(str(folder))} --out fit")
