"""The columns that say which sample a row is: subject, group, time, doses and total."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.words import listing
from glvpinn.io.options import ReadOptions
from glvpinn.io.reading import names
from glvpinn.io.reading.numbers import FLAGS
from glvpinn.io.reading.samples import Samples
from glvpinn.io.reading.table import Table
from glvpinn.io.reading.times import (
    Clock,
    check_midnight,
    is_date,
    is_duration,
    is_time,
    read_times,
)
from glvpinn.io.reading.totals import mean_total

ONLY_SUBJECT = "subject_1"
DOSE_LEVELS = 6  # more values than this, and a column such as 'drug resistant' is a taxon


def describe(
    table: Table, options: ReadOptions, notes: list[str], taken: Sequence[str] = (), taxon: str = ""
) -> tuple[Samples, list[str]]:
    """Each row's subject, time, doses and total; and the columns that have no such role.

    The caller has other uses for the columns `taken`, among which is a long table's `taxon`.
    """
    named = [*options.exclude, *options.keep, *options.total_column, *options.perturbation_columns]
    reserved = {*taken, *(names.find(name, table.header) for name in named)}
    free = [label for label in table.header if label not in reserved and not table.is_census(label)]
    time, times, clock = _times(table, free, options)
    free = [label for label in free if label not in time and names.rank(label, names.TIME) is None]
    subject, subjects = _subjects(table, free, taken, times, options)
    series: list[Sequence[str]] = [subjects, table.text(taxon)] if taxon else [subjects]
    check_midnight(table, time[0], times, series)
    group, groups = _groups(table, free, subject, subjects, options)
    index = pd.DataFrame({"subject": subjects, "group": groups, "time": times})
    dated = clock.origin is not None
    staggered = dated and index.groupby("subject").time.min().nunique() > 1
    said = [f"time is {_quoted(time)}"]
    if clock.origin is not None:
        said[0] += f", in days since {clock.origin:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    elif is_duration(table.raw(time[0])[0]):
        said[0] += ", in hours"
    said.append(f"the subject is {_quoted(subject)}" if subject else "all rows are one subject")
    said += [f"the group is {_quoted(group)}"] if group else []
    notes.append(f"Columns: {'; '.join(said)}.")
    free = [label for label in free if label not in (*subject, *group)]
    dosed = [table.column(name, "--perturbation-columns") for name in options.perturbation_columns]
    for label in filter(names.PERTURBATION.search, free):
        levels = set(table.raw(label))
        if table.is_flag(label) or (1 < len(levels) <= DOSE_LEVELS and levels & {"0", "0.0"}):
            dosed.append(label)
        elif not table.is_numeric(label) and len(levels) > 1:
            notes.append(f"'{label}' is not modelled. If it acts on growth, use --perturbations.")
    doses = pd.DataFrame({label: read_doses(table, label) for label in dosed}, index=index.index)
    totals = [table.column(name, "--total-column") for name in options.total_column]
    if totals:
        index["total"] = mean_total(table, totals, options)
    samples = Samples(table.source, index, replace(clock, staggered=staggered), doses)
    used = {*taken, *time, *subject, *group, *dosed, *totals}
    return samples, [label for label in table.header if label not in used]


def read_doses(table: Table, column: str) -> Floats:
    return np.nan_to_num(table.numbers(column, lambda cell: FLAGS.get(cell.casefold())))


def one_spelling(labels: Sequence[str], context: Sequence[Hashable]) -> list[str]:
    """Merge names that differ only in case, unless they occur in the same context."""
    spellings: dict[str, list[str]] = {}
    for label in dict.fromkeys(labels):
        spellings.setdefault(names.loose(label), []).append(label)
    merged: dict[str, str] = {}
    for alike in (alike for alike in spellings.values() if len(alike) > 1):
        seen = [{c for c, name in zip(context, labels, strict=True) if name == a} for a in alike]
        if sum(map(len, seen)) == len(set().union(*seen)):
            merged |= dict.fromkeys(alike, max(alike, key=labels.count))
    return [merged.get(label, label) for label in labels]


def _quoted(columns: Sequence[str]) -> str:
    return " with ".join(f"'{column}'" for column in columns)


def _times(table: Table, free: list[str], options: ReadOptions) -> tuple[list[str], Floats, Clock]:
    clock = Clock(options.date_order)
    if options.time_column:
        found = [table.column(options.time_column, "--time-column")]
    else:
        found = names.matching(free, names.TIME)
        found = [label for label in found if len(label) > 1] or found  # T may be a taxon.
        found = [label for label in found if any(map(is_time, table.raw(label)))] or found
    if not found:
        raise InputError(
            f"{table.source} has no column of times among {listing(table.header, 12)}. "
            "Call it 'time', or name it with --time-column."
        )
    dated = [label for label in found if any(map(is_date, table.raw(label)[:20]))]
    elapsed = [label for label in found if label not in dated]
    used = (elapsed or dated)[:1]
    times: Floats
    if dated and elapsed and all(map(is_duration, table.raw(elapsed[0]))):
        used = [dated[0], elapsed[0]]
        days, clock = read_times(table, dated[0], clock)
        times = days + read_times(table, elapsed[0], Clock())[0] / 24
    else:
        times, clock = read_times(table, used[0], clock)
    if (gaps := np.flatnonzero(np.isnan(times))).size:
        raise InputError(
            f"{table.where(gaps[0], used[-1])}: the time is missing. Fill it in, or delete the row."
        )
    for other in elapsed[1:]:
        rival = read_times(table, other, Clock())[0]
        # 'Day' beside 'Hour', or 'Year' beside 'Month', may each be only a part of the time.
        if (np.diff(rival[np.lexsort((-rival, times))]) < 0).any():
            raise InputError(
                f"{table.source}: '{used[0]}' and '{other}' could both be the time, and they "
                "disagree. Name the right one with --time-column."
            )
    return used, times, clock


def _subjects(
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
    columns = columns or [label for label in others if _overlap(table.raw(label), times)][:1]
    columns.sort(key=table.header.index)
    if not columns:
        for label in free:
            # A taxon's readings do not come back once at every time.
            repeats = table.is_numeric(label) and not _numbers_series(table.raw(label), times)
            if not repeats and spans_times(label) and _overlap(table.raw(label), times):
                raise InputError(
                    f"{table.source}: no column has a usual name for the subject. If it is "
                    f"'{label}', pass --subject-column '{label}'. If all rows are of one "
                    f"subject, pass --exclude '{label}'."
                )
    return columns, joined(columns)


def _overlap(labels: np.ndarray, times: Floats) -> bool:
    """Whether the labels mark series that run side by side, not phases of one."""
    spans = pd.Series(times, index=labels).drop("", errors="ignore").groupby(level=0)
    return len(spans) > 1 and bool(spans.min().max() < spans.max().min())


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


def _groups(
    table: Table, free: list[str], subject: list[str], subjects: list[str], options: ReadOptions
) -> tuple[list[str], list[str]]:
    named = options.group_column and table.column(options.group_column, "--group-column")
    for label in [named] if named else names.matching(free, names.GROUP):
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
