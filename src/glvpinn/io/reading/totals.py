"""Each sample's total abundance, from columns or rows such as qPCR."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from glvpinn.core.arrays import Floats, Indices
from glvpinn.core.errors import InputError
from glvpinn.core.words import listing
from glvpinn.io.options import ReadOptions
from glvpinn.io.reading import limits, names
from glvpinn.io.reading.samples import Samples, Totals
from glvpinn.io.reading.table import Table, check_unlogged


def is_total(label: str) -> bool:
    return bool(names.TOTAL.fullmatch(names.key(label)))


def total_columns(table: Table, columns: Sequence[str]) -> list[str]:
    return [column for column in columns if is_total(column) and table.is_numeric(column)]


def read_totals(table: Table, columns: Sequence[str], options: ReadOptions) -> Totals:
    """Each row's total abundance, of which `columns` are replicate measurements."""
    if options.abundances != "absolute":
        check_unlogged(table, columns)
    replicates = np.column_stack([table.abundances(column)[0] for column in columns])
    if (negative := np.argwhere(replicates < 0)).size:
        row, place = negative[0]
        raise InputError(
            f"{table.where(row, columns[place])}: a total cannot be negative. "
            "Leave the cell empty if it was not measured."
        )
    return _measured(replicates)


def _measured(readings: Floats) -> Totals:
    replicates = np.where(readings > 0, readings, np.nan)
    return Totals(pd.DataFrame(replicates).mean(axis=1).to_numpy(), replicates)


def pooled(totals: Totals, owners: Indices, count: int, source: str) -> Totals:
    """The totals of `count` samples, from rows that each belong to one of them, or to -1."""
    rows = pd.Series(totals.means).groupby(owners)
    means = rows.mean().reindex(range(count)).to_numpy()
    owned = owners >= 0
    repeats = rows.cumcount().to_numpy()[owned]
    shape = (count, int(repeats.max(initial=0)) + 1, totals.replicates.shape[1])
    limits.check_cells(source, int(np.prod(shape)))
    replicates = np.full(shape, np.nan)
    replicates[owners[owned], repeats] = totals.replicates[owned]
    found = _measured(replicates.reshape(count, -1))
    # Rows count equally. Where some have gaps, scaling keeps both that mean and the scatter.
    factors = np.where(np.isclose(means, found.means, 1e-12, 0), 1, means / found.means)
    return Totals(means, found.replicates * factors[:, None])


def with_total_columns(
    samples: Samples, table: Table, columns: Sequence[str], options: ReadOptions, notes: list[str]
) -> Samples:
    """`samples` with the totals among `columns`, unless it has totals already."""
    if "total" in samples.index or not (found := total_columns(table, columns)):
        return samples
    return _with_total(samples, read_totals(table, found, options), found, notes)


def with_total_rows(samples: Samples, rows: Sequence[str], notes: list[str]) -> Samples:
    """Likewise for a long table, which lists the totals `rows` among its taxa."""
    if "total" in samples.index or not rows:
        return samples
    moments = samples.index.groupby(["subject", "time"]).ngroup().to_numpy()
    measured = _measured(samples.columns(rows).values)
    means, replicates = pooled(measured, moments, moments.max() + 1, samples.source)
    return _with_total(samples, Totals(means[moments], replicates[moments]), rows, notes)


def _with_total(
    samples: Samples, totals: Totals, labels: Sequence[str], notes: list[str]
) -> Samples:
    notes.append(f"Total abundance is read from {listing(labels)}.")
    return samples.with_totals(totals)
