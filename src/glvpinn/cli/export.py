"""`glvpinn export`: a saved fit in another tool's format."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from glvpinn.cli.output_options import FitFolder, Overwrite


class Format(StrEnum):
    sbml = "sbml"
    graphml = "graphml"
    netcdf = "netcdf"


def export(
    folder: FitFolder,
    format: Annotated[
        Format, typer.Option(case_sensitive=False, help="The model, the network or the draws.")
    ],
    # Text, because a Path forgets the slash at the end of a folder's name.
    out: Annotated[
        str | None,
        typer.Option(metavar="FILE|DIR/", help="Where to write; by default into FIT_DIR."),
    ] = None,
    subject: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose start and schedule SBML holds.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a fit as SBML, GraphML or netCDF."""
    from glvpinn.io.export import export_fit
    from glvpinn.io.saved import EXPORTS, load_fit

    fit = load_fit(folder)
    path = Path(out or folder)
    if path.is_dir() or (out and out.endswith(("/", os.sep))):
        path /= EXPORTS[format]
    export_fit(fit, path, format, subject, overwrite)
    typer.echo(f"Wrote {path}.")
