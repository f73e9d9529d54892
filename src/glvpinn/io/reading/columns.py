"""The columns that say which sample a row is, and its time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from glvpinn.core import lookup
from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.words import listing
from glvpinn.io.options import ReadOptions
from glvpinn.io.reading import names
from glvpinn.io.reading.doses import names_treatment, read_doses, treatment_columns
from glvpinn.io.reading.samples import Samples
from glvpinn.io.reading.subjects import find_groups, find_subjects
from glvpinn.io.reading.table import Table
from glvpinn.io.reading.times import (
    Clock,
    check_midnight,
    is_date,
    is_duration,
    is_time,
    read_times,
)
from glvpinn.io.reading.totals import read_totals


def describe(
    table: Table, options: ReadOptions, notes: list[str], taken: Sequence[str] = (), taxon: str = ""
) -> tuple[Samples, list[str]]:
    """Each row's subject, time, doses and total; and the columns that have no such role.

    The caller has other uses for the columns `taken`, among which is a long table's `taxon`.
    """
    named = [*options.exclude, *options.keep, *options.total_column, *options.perturbation_columns]
    reserved = {*taken, *(lookup.find(name, table.header) for name in named)}
    free = [label for label in table.header if label not in reserved and not table.is_census(label)]
    time, times, clock = _times(table, free, options)
    free = [label for label in free if label not in time and names.rank(label, names.TIME) is None]
    subject, subjects = find_subjects(table, free, taken, times, options)
    series: list[Sequence[str]] = [subjects, table.text(taxon)] if taxon else [subjects]
    _check_blocks(table, times, series)
    check_midnight(table, time[0], times, series)
    group, groups = find_groups(table, free, subject, subjects, options)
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
    found, unclear = treatment_columns(table, free, subjects)
    dosed += found
    for label in filter(names_treatment, free):
        if label not in dosed and not table.is_numeric(label) and len(set(table.raw(label))) > 1:
            notes.append(f"'{label}' is not modelled. If it acts on growth, use --perturbations.")
    doses = pd.DataFrame({label: read_doses(table, label) for label in dosed}, index=index.index)
    totals = [table.column(name, "--total-column") for name in options.total_column]
    samples = Samples(table.source, index, replace(clock, staggered=staggered), doses, unclear)
    if totals:
        samples = samples.with_totals(read_totals(table, totals, options))
    used = {*taken, *time, *subject, *group, *dosed, *unclear, *totals}
    return samples, [label for label in table.header if label not in used]


def _check_blocks(table: Table, times: Floats, series: list[Sequence[str]]) -> None:
    """Tables stacked under titles such as 'Mouse 2' would pass for repeated measurements."""
    if not table.breaks:
        return
    blocks = pd.Series(np.searchsorted(table.breaks, table.lines))
    first = blocks.groupby([times, *map(np.array, series)]).transform("min")
    if (again := blocks[blocks > first]).size:
        raise InputError(
            f"{table.source}, row {table.breaks[again.iloc[0] - 1]}: another block begins here, "
            "with the same times again, so it may be another subject. Make one table of the "
            "blocks, with a column 'subject' that has a different name for each subject."
        )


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
