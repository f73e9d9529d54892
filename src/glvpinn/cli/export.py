"""`glvpinn export`: a saved fit in another tool's format."""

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
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write; by default into FIT_DIR.")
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
    path = out or folder
    if path.is_dir():
        path /= EXPORTS[format]
    export_fit(fit, path, format, subject, overwrite)
    typer.echo(f"Wrote {path}.")
