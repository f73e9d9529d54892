"""Where commands find a fit, and where they write."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated

import typer

from glvpinn.core.errors import InputError
from glvpinn.io.files import check_free

PROBE_BYTES = 1 << 20

FitFolder = Annotated[
    Path, typer.Argument(metavar="FIT_DIR", help="A folder that `glvpinn fit` wrote.")
]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="Where to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result.")]


def check_output(folder: Path, overwrite: bool, owned: Collection[str]) -> None:
    """Find out before long work whether its result can be written, by writing something."""
    nearest = check_free(folder, overwrite, owned)
    try:
        with TemporaryFile(dir=nearest) as probe:
            probe.write(bytes(PROBE_BYTES))
    except OSError as error:
        raise InputError(
            f"Could not write in {nearest}: {error.strerror}. Choose another place."
        ) from None
