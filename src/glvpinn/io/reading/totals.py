"""Each sample's total abundance, from columns or rows such as qPCR."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.words import listing
from glvpinn.io.options import ReadOptions
from glvpinn.io.reading import names
from glvpinn.io.reading.samples import Samples
from glvpinn.io.reading.table import Table, check_unlogged


def is_total(label: str) -> bool:
    return bool(names.TOTAL.fullmatch(names.key(label)))


def total_columns(table: Table, columns: Sequence[str]) -> list[str]:
    return [column for column in columns if is_total(column) and table.is_numeric(column)]


def mean_total(table: Table, columns: Sequence[str], options: ReadOptions) -> Floats:
    """The mean of replicate measurements of total abundance, or NaN where there is none."""
    if options.abundances != "absolute":
        check_unlogged(table, columns)
    replicates = np.column_stack([table.abundances(column)[0] for column in columns])
    if (negative := np.argwhere(replicates < 0)).size:
        row, place = negative[0]
        raise InputError(
            f"{table.where(row, columns[place])}: a total cannot be negative. "
            "Leave the cell empty if it was not measured."
        )
    return pd.DataFrame(np.where(replicates > 0, replicates, np.nan)).mean(axis=1).to_numpy()


def with_total_columns(
    samples: Samples, table: Table, columns: Sequence[str], options: ReadOptions, notes: list[str]
) -> Samples:
    """`samples` with the totals among `columns`, unless it has totals already."""
    if "total" in samples.index or not (found := total_columns(table, columns)):
        return samples
    return _with_total(samples, mean_total(table, found, options), found, notes)


def with_total_rows(samples: Samples, rows: Sequence[str], notes: list[str]) -> Samples:
    """Likewise for a long table, which lists the totals `rows` among its taxa."""
    if "total" in samples.index or not rows:
        return samples
    readings = pd.DataFrame(samples.columns(rows).values)
    moments = [samples.index.subject, samples.index.time]
    totals = readings[readings > 0].mean(axis=1).groupby(moments).transform("mean")
    return _with_total(samples, totals.to_numpy(), rows, notes)


def _with_total(
    samples: Samples, totals: Floats, labels: Sequence[str], notes: list[str]
) -> Samples:
    notes.append(f"Total abundance is read from {listing(labels)}.")
    return replace(samples, index=samples.index.assign(total=totals))
