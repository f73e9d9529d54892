"""Columns that record a perturbation beside the abundances."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from glvpinn.core import lookup
from glvpinn.core.arrays import Floats
from glvpinn.io.reading import names
from glvpinn.io.reading.numbers import FLAGS, MISSING, is_number
from glvpinn.io.reading.table import Table

DOSE_LEVELS = 6  # more values than this, and a column such as 'drug resistant' is a taxon
NEVER_A_TAXON = ("dose", "drug", "diet", "antibiotic", "abx", "treatment", "condition")


def names_treatment(label: str) -> bool:
    return bool(names.PERTURBATION.search(label) or names.matching([label], NEVER_A_TAXON))


def read_doses(table: Table, column: str) -> Floats:
    return np.nan_to_num(table.numbers(column, lambda cell: FLAGS.get(cell.casefold())))


def holds_doses(table: Table, column: str) -> bool:
    """Whether a column is off in some rows, as 0, no or a gap, and has a few levels in others."""
    cells = [cell for cell in table.raw(column) if cell.casefold() not in MISSING]
    levels = set(cells)
    if len(levels) > DOSE_LEVELS or not all(is_number(c) or c.casefold() in FLAGS for c in levels):
        return False
    doses = read_doses(table, column)
    # Readings have gaps too, but do not repeat.
    off = (doses == 0).sum() > len(table) - len(cells) or len(levels) <= max(1, len(cells) / 2)
    return bool(off and doses.any() and not doses.all())


def changes_within(table: Table, column: str, subjects: Sequence[str]) -> bool:
    """An empty cell counts as a level, except below a value that is written once."""
    cells = pd.Series([lookup.loose(cell) for cell in table.text(column)])
    changing = cells.groupby(np.array(subjects)).nunique().max() > 1
    return bool(changing) and not _written_once(table, column, subjects)


def _written_once(table: Table, column: str, subjects: Sequence[str]) -> bool:
    """Whether only subjects' first rows are filled, which is how merged cells are saved."""
    later = pd.Series(subjects).duplicated().to_numpy()
    return not any(table.raw(column)[later])


def treatment_columns(
    table: Table, columns: Sequence[str], subjects: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The columns of doses, and those of a treatment that changes but is not written as doses."""
    dosed, unclear = [], []
    for label in filter(names_treatment, columns):
        doses, plain = holds_doses(table, label), names.matching([label], NEVER_A_TAXON)
        if plain and table.is_numeric(label):
            read_doses(table, label)  # A bad cell is reported by its row.
        if _written_once(table, label, subjects):
            # A dose at the start, or one that holds throughout.
            if doses or (plain and table.is_numeric(label)):
                unclear.append(label)
        elif doses:
            dosed.append(label)
        elif (plain or not table.is_numeric(label)) and changes_within(table, label, subjects):
            unclear.append(label)
    return dosed, unclear
