"""Results are written whole or not at all, and never over an earlier one unasked."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from glvpinn.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# What a spreadsheet would run. Counting earlier apostrophes in makes the escape reversible.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def check_free(path: Path, overwrite: bool, owned: Collection[str]) -> Path:
    """Refuse an output folder that holds an earlier result, which is any of the files `owned`.

    Returns the nearest folder that exists: `path`, or the one in which it will be made.
    """
    with _writing(path):
        places = (path, *path.absolute().parents)
        nearest = next(place for place in places if place.exists() or place.is_symlink())
        if not nearest.is_dir():
            kind = "a file" if nearest.exists() else "a broken link"
            raise InputError(f"{nearest} is {kind}, not a folder. Choose another place.")
        if not os.access(nearest, os.W_OK):
            raise InputError(f"You may not write to {nearest}. Choose another place.")
        _refuse([path / name for name in sorted(owned)], overwrite)
        return nearest


@contextmanager
def atomic_file(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """A scratch path, which becomes `path` when the block ends without an error."""
    with _writing(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        _refuse([path], overwrite)
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".partial-") as scratch:
            yield Path(scratch, path.name)
            _refuse([path], overwrite)
            Path(scratch, path.name).replace(path)


@contextmanager
def atomic_folder(path: Path, overwrite: bool, owned: Collection[str]) -> Iterator[Path]:
    """A scratch folder, whose files move to `path` when the block ends without an error.

    Overwriting replaces files of the same name and removes the rest of `owned`, so that two
    results never mix. Anything else in the folder is the user's, and stays.
    """
    check_free(path, overwrite, owned)
    with _writing(path):
        home = path if path.is_dir() else path.parent
        home.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=home, prefix=".partial-") as scratch:
            new = Path(scratch, "new")
            new.mkdir()
            yield new
            if not path.exists():
                new.rename(path)
                return
            written = sorted(entry.name for entry in new.iterdir())
            earlier = [path / name for name in sorted({*written, *owned})]
            _refuse(earlier, overwrite)
            for file in earlier:
                file.unlink(missing_ok=True)
            for name in written:
                (new / name).rename(path / name)


def write_csv(table: "pd.DataFrame", path: Path) -> None:
    """Write `table` without its index, and with text that no spreadsheet takes for a formula."""
    safe = table.copy()
    for position, kind in enumerate(table.dtypes):
        if kind.kind not in "biuf":
            safe.isetitem(position, table.iloc[:, position].map(escape_cell))
    safe.rename(columns=escape_cell).to_csv(path, index=False, lineterminator="\n")


def escape_cell(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def unescape_cell(cell: str) -> str:
    """The text that `write_csv` was given."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _refuse(files: list[Path], overwrite: bool) -> None:
    if not overwrite and (taken := [file for file in files if file.exists()]):
        others = ", ".join(file.name for file in taken[1:])
        remedy = f"replace or remove it and {others}" if others else "replace or remove it"
        raise InputError(
            f"{taken[0]} exists already. Choose another place, or pass --overwrite to {remedy}."
        )


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Could not write {path}: {error.strerror or error}.") from error
