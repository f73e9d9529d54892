"""A fit in the formats of other tools. Each format loads its library only when it is asked for."""

from pathlib import Path

from glvpinn.core.errors import InputError, suggest
from glvpinn.core.fit import Fit
from glvpinn.io.files import atomic_file
from glvpinn.io.saved import EXPORTS


def export_fit(
    fit: Fit, path: Path, format: str, subject: str | None = None, overwrite: bool = False
) -> None:
    """`subject` chooses the start and the schedule of an SBML model."""
    if format not in EXPORTS:
        raise InputError(f"There is no format '{format}'. {suggest(format, EXPORTS)}")
    if subject is not None and format != "sbml":
        raise InputError(f"Only sbml takes a subject: {format} holds what all subjects share.")
    fit.require_estimates("export")
    if format == "sbml":
        from glvpinn.io.export.sbml import as_sbml

        contents = as_sbml(fit, subject)
    elif format == "graphml":
        from glvpinn.io.export.graphml import as_graphml

        contents = as_graphml(fit)
    else:
        from glvpinn.io.export.netcdf import as_netcdf

        contents = as_netcdf(fit)
    with atomic_file(path, overwrite) as scratch:
        scratch.write_bytes(contents)
