"""Save a table of results."""

from pathlib import Path

import pandas as pd

from glvpinn.io.files import atomic_file, write_csv


def save_table(table: pd.DataFrame, path: Path, digits: int = 6) -> None:
    """Write `table` whole or not at all, to so many significant digits."""
    floats = table.select_dtypes("floating").map(lambda value: float(f"{value:.{digits}g}"))
    with atomic_file(path, overwrite=True) as scratch:
        write_csv(table.assign(**{name: floats[name].to_numpy() for name in floats}), scratch)
