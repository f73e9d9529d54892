"""The columns that say whose sample a row is: subject and group."""

from collections.abc import Hashable, Sequence
from functools import cache

import numpy as np
import pandas as pd

from glvpinn.core import lookup
from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.io.options import ReadOptions
from glvpinn.io.reading import names
from glvpinn.io.reading.doses import changes_within, holds_doses, names_treatment
from glvpinn.io.reading.table import Table

ONLY_SUBJECT = "subject_1"


def one_spelling(labels: Sequence[str], context: Sequence[Hashable]) -> list[str]:
    """Merge names that differ only in case, unless they occur in the same context."""
    spellings: dict[str, list[str]] = {}
    for label in dict.fromkeys(labels):
        spellings.setdefault(lookup.loose(label), []).append(label)
    merged: dict[str, str] = {}
    for alike in (alike for alike in spellings.values() if len(alike) > 1):
        seen = [{c for c, name in zip(context, labels, strict=True) if name == a} for a in alike]
        if sum(map(len, seen)) == len(set().union(*seen)):
            merged |= dict.fromkeys(alike, max(alike, key=labels.count))
    return [merged.get(label, label) for label in labels]


def find_subjects(
    table: Table, free: list[str], taken: Sequence[str], times: Floats, options: ReadOptions
) -> tuple[list[str], list[str]]:
    only = [ONLY_SUBJECT] * len(table)

    def spans_times(label: str) -> bool:
        return bool(pd.Series(times).groupby(table.raw(label)).nunique().median() > 1)

    @cache
    def spelt(label: str) -> list[str]:
        cells = _filled_down(table, label, times)
        if names.rank(label, names.GROUP) is not None:
            return one_spelling(cells, range(len(cells)))
        return one_spelling(cells, list(zip(times, *map(table.raw, taken), strict=True)))

    def joined(columns: Sequence[str]) -> list[str]:
        return list(map("/".join, zip(*map(spelt, columns), strict=True))) or only

    def distinct(columns: Sequence[str]) -> int:
        return len(set(zip(times, joined(columns), strict=True)))

    if options.subject_column:
        columns = [table.column(name, "--subject-column") for name in options.subject_column]
        return columns, joined(columns)
    free = [label for label in free if any(table.raw(label))]
    groups = names.matching(free, names.GROUP)
    units = names.matching(free, names.SUBJECT)
    units = units or [label for label in names.matching(free, names.SAMPLE) if spans_times(label)]
    # Beside a mouse or a flask, 'replicate' numbers repeated measurements, not subjects.
    others = [*groups, *units[1:]] if units else [*groups, *names.matching(free, names.REPLICATE)]
    if not units:
        base = [label for label in others if not names_treatment(label)]
        pulses = [
            c for c in free if names_treatment(c) and _phases(table.raw(c), times, joined(base))
        ]
        free, others = ([c for c in labels if c not in pulses] for labels in (free, others))
    columns = units[:1]
    for label in others:
        # Mouse 1 of the controls is not mouse 1 of the treated.
        complete = all(table.raw(label)) or not units
        if complete and distinct([*columns, label]) > distinct(columns):
            columns.append(label)
            spans = pd.Series(times).groupby(np.array(joined(columns))).transform("nunique")
            if units and (spans == 1).any():
                row = int(spans.argmin())
                raise InputError(
                    f"{table.where(row, label)}: '{table.raw(label)[row]}' differs from the other "
                    f"rows of '{joined(units[:1])[row]}'. Correct it, or pass --subject-column."
                )
    # Replicates that were sampled at different times are subjects all the same.
    if not columns:
        columns = [label for label in others if _staggered(table, label, times)][:1]
    columns.sort(key=table.header.index)
    if not columns:
        for label in free:
            # A taxon's readings do not come back once at every time.
            repeats = table.is_numeric(label) and not _numbers_series(table.raw(label), times)
            repeats = repeats and label not in groups
            if not repeats and spans_times(label) and _overlap(table.raw(label), times):
                raise InputError(
                    f"{table.source}: no column has a usual name for the subject. If it is "
                    f"'{label}', pass --subject-column '{label}'. If all rows are of one "
                    f"subject, pass --perturbation-columns '{label}' for a dose, or else "
                    f"--exclude '{label}'."
                )
    return columns, joined(columns)


def _overlap(labels: np.ndarray, times: Floats) -> bool:
    """Whether the labels mark series that run side by side, not phases of one."""
    spans = pd.Series(times, index=labels).drop("", errors="ignore").groupby(level=0)
    return len(spans) > 1 and bool(spans.min().max() < spans.max().min())


def _phases(labels: np.ndarray, times: Floats, subjects: Sequence[str]) -> bool:
    """Whether the labels take turns within subjects, as a treatment that is switched on and off."""
    rows = pd.DataFrame({"subject": subjects, "time": times, "label": labels}).drop_duplicates()
    if rows.duplicated(["subject", "time"]).any():
        return False
    rows = rows.sort_values("time")
    rows["begins"] = rows.label != rows.groupby("subject").label.shift()
    runs = rows.groupby(["subject", "label"]).begins.sum()
    # Series that were sampled in turn change their label at nearly every time.
    lasting = runs.sum() <= len(rows) / 2 or (runs.groupby("subject").min() == 1).all()
    return len(runs) > rows.subject.nunique() and bool(lasting)


def _staggered(table: Table, column: str, times: Floats) -> bool:
    """Whether a column can only mark subjects that share no sampling time."""
    labels = table.raw(column)
    if names.rank(column, names.GROUP) is not None and (
        holds_doses(table, column) or _phases(labels, times, [ONLY_SUBJECT] * len(table))
    ):
        return False
    return _overlap(labels, times)


def _numbers_series(labels: np.ndarray, times: Floats) -> bool:
    rows = len(set(zip(labels, times, strict=True)))
    return len(set(times)) < rows and len(set(labels)) * len(set(times)) < 1.25 * rows


def _filled_down(table: Table, column: str, times: Floats) -> list[str]:
    """A name written once above its series, as merged cells are saved, holds for all of it."""
    cells = table.text(column)
    for row, cell in enumerate(cells):
        if not cell:
            if row == 0 or times[row] < times[row - 1]:
                raise InputError(f"{table.where(row, column)}: the subject is missing. Fill it in.")
            cells[row] = cells[row - 1]
    return cells


def find_groups(
    table: Table, free: list[str], subject: list[str], subjects: list[str], options: ReadOptions
) -> tuple[list[str], list[str]]:
    named = options.group_column and table.column(options.group_column, "--group-column")
    for label in [named] if named else names.matching(free, names.GROUP):
        if not named and names_treatment(label) and changes_within(table, label, subjects):
            continue
        cells = one_spelling(table.text(label), range(len(table)))
        pairs = {pair for pair in zip(subjects, cells, strict=True) if pair[1]}
        group = dict(pairs)
        if len(group) == len(pairs) and (named or [label] != subject):
            return [label], [group.get(name, "") for name in subjects]
        if named:
            raise InputError(
                f"{table.source}, column '{label}' changes within a subject, so it cannot be the "
                "group. Describe what changes with --perturbations."
            )
    return [], [""] * len(table)
