"""Tables that hold their own subjects and times: wide, long, or with samples as columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from glvpinn.core import lookup
from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.words import listing
from glvpinn.io.options import ReadOptions
from glvpinn.io.reading import limits, names
from glvpinn.io.reading.columns import describe
from glvpinn.io.reading.doses import read_doses
from glvpinn.io.reading.grid import Grid
from glvpinn.io.reading.numbers import MISSING
from glvpinn.io.reading.samples import Samples
from glvpinn.io.reading.subjects import one_spelling
from glvpinn.io.reading.table import (
    Table,
    check_signs,
    check_unlogged,
    header_row,
    measurements_from,
    share_mark,
    table_from,
    turned,
)
from glvpinn.io.reading.times import is_time
from glvpinn.io.reading.totals import is_total, total_columns, with_total_columns, with_total_rows

_LABELS = (*names.NOT_A_TAXON, *names.WHO)


def find_series(grid: Grid, options: ReadOptions, notes: list[str]) -> Table | None:
    """The table in `grid`, arranged so that it has a column of times."""

    def names_time(cell: str) -> bool:
        if options.time_column:
            return lookup.loose(cell) == lookup.loose(options.time_column)
        return not cell[:1].isdigit() and names.rank(cell, names.TIME) is not None

    def lists_times(row: list[str]) -> bool:
        return sum(map(is_time, row[:200])) > max(1, len(row[:200]) / 2)

    def is_header(row: list[str]) -> bool:
        if len(row) < 2:
            return False
        by_taxon = names.matching(row[:4], names.TAXON) and lists_times(row)
        # The headings of an OTU table are sample IDs, even if they are numbers.
        return bool(by_taxon and not row[0].startswith("#")) or any(map(names_time, row))

    if (start := header_row(grid, is_header)) is None:
        return None
    header = grid.rows[start]
    if not any(map(names_time, header)):
        return _melted(measurements_from(grid, start, options.decimal, notes))
    # Taxa may be numbered, but then the first column holds times, not their names.
    below = [row[0] for row in grid.rows[start + 1 : start + 20]]
    if names_time(header[0]) and lists_times(header) and sum(map(is_time, below)) <= len(below) / 2:
        notes.append("Samples are columns.")
        return table_from(turned(grid, len(header)), 0, options.decimal, notes, is_turned=True)
    return measurements_from(grid, start, options.decimal, notes)


def has_subjects(grid: Grid) -> bool:
    """Whether a row near the top is the header of a table that names its own subjects."""

    def fits(row: list[str]) -> bool:
        timed = names.matching(row, ("id",)) and names.matching(row, names.TIME)
        return bool(timed or names.matching(row, (*names.SUBJECT, *names.REPLICATE)))

    return any(len(row) > 2 and fits(row) for row in grid.rows[:10])


def read_series(table: Table, options: ReadOptions, notes: list[str]) -> Samples:
    if options.taxon_column:
        taxon = [table.column(options.taxon_column, "--taxon-column")]
    else:
        unexcluded = [c for c in table.header if not lookup.find(c, options.exclude)]
        taxon = [c for c in names.matching(unexcluded, names.TAXON) if _lists_taxa(table, c)]
    if taxon:
        return _long(table, taxon[0], options, notes)
    if options.value_column:
        raise InputError(f"{table.source}: name the column of taxa too, with --taxon-column.")
    return _wide(table, options, notes)


def _lists_taxa(table: Table, column: str) -> bool:
    """'Strain' may be the mice's, and 'species 1' a taxon; a long table has one value column."""
    others = [label for label in table.header if label != column]
    if names.matching(others, names.VALUE) and not table.is_numeric(column):
        return True
    roles = (*_LABELS, *names.TAXON)
    unknown = [c for c in others if c and not names.matching([c], roles)]
    unknown = [c for c in unknown if names.rank(c, names.TIME) is None and table.is_numeric(c)]
    if table.is_numeric(column):
        return len(unknown) == 1 and bool(names.matching(unknown, names.VALUE))
    return len(unknown) == 1 or names.key(column) in ("taxon", "taxa", "species", "otu", "asv")


def _wide(table: Table, options: ReadOptions, notes: list[str]) -> Samples:
    limits.check_size(table.source, len(table), limits.SAMPLES, "samples", "Thin them first.")
    samples, rest = describe(table, options, notes)
    excluded = {table.column(name, "--exclude") for name in options.exclude}
    kept = {lookup.find(name, rest) for name in options.keep}
    totals = total_columns(table, [c for c in rest if c not in excluded | kept])
    columns, left_out = {}, []
    for label in rest:
        if label in excluded:
            # Its reads belong to the sample's total, and it may show that shares sum to one.
            if _may_be_taxon(table, label):
                columns[label] = table.abundances(label, lenient=True)
        elif label in kept or (label not in totals and _may_be_taxon(table, label)):
            columns[label] = table.abundances(label)
        elif label and label not in totals:
            left_out.append(label)
    guessed = {c: values for c, (values, _) in columns.items() if c not in excluded | kept}
    for label in _settings_among(guessed, samples):
        del columns[label]
        if table.is_flag(label):
            samples.doses[label] = read_doses(table, label)
        else:
            left_out.append(label)
    if not columns.keys() - excluded:  # One culture, measured as OD or biomass.
        alone = [c for c in names.matching(left_out, names.VALUE) if table.is_numeric(c)] + totals
        columns, totals = {label: table.abundances(label) for label in alone}, []
        left_out = [label for label in left_out if label not in alone]
    samples = with_total_columns(samples, table, totals, options, notes)
    _note_left_out(left_out, notes)
    if not columns.keys() - excluded:
        raise InputError(
            f"{table.source} has no column of abundances among {listing(table.header, 12)}. "
            "Give each taxon a column of numbers, or use the columns subject, time, taxon, value."
        )
    values = np.column_stack([values for values, _ in columns.values()])
    taxa = list(columns)
    check_signs(table, taxa, np.where([taxon in excluded for taxon in taxa], 0, values))
    stated = {taxon: float(limit.max()) for taxon, (_, limit) in columns.items() if limit.any()}
    wanted = [taxon for taxon in taxa if taxon not in excluded]
    if options.abundances != "absolute":
        check_unlogged(table, wanted)
    mark = share_mark(table, wanted)
    return replace(samples, taxa=taxa, values=values, limits=stated, share_mark=mark)


def _may_be_taxon(table: Table, label: str) -> bool:
    if table.is_census(label):
        return True
    if not label or re.fullmatch(r"Unnamed: \d+", label) or names.rank(label, _LABELS) is not None:
        return False
    if names.rank(label, names.TIME) is not None and len(label) > 1:
        return False
    if names.is_covariate(label):
        return False
    return table.is_numeric(label) or any(cell.startswith("<") for cell in table.raw(label))


def _settings_among(columns: dict[str, Floats], samples: Samples) -> list[str]:
    """Columns that were set, not measured: switches, and values that are fixed for a subject."""
    if len(columns) < 2 or len(samples.index) < 4:
        return []
    values = np.column_stack(list(columns.values()))
    # Among counts, a rare taxon too has only zeros and ones.
    switches = np.isin(values, (0, 1)).all(axis=0) & (values % 1 > 0).any()
    subjects = pd.DataFrame(values).groupby(samples.index.subject)
    fixed = ((subjects.max() == subjects.min()).all() & (subjects.count().max() > 2)).to_numpy()
    found = (switches | fixed) & values.any(axis=0)
    return [] if found.all() else list(compress(columns, found))


def _long(table: Table, taxon: str, options: ReadOptions, notes: list[str]) -> Samples:
    value = _value_column(table, taxon, options)
    notes.append(f"A long table: taxa are in '{taxon}', and abundances in '{value}'.")
    listed = list(dict.fromkeys(table.text(taxon)))
    # --total-column may name rows here.
    named = [name for name in options.total_column if lookup.find(name, listed)]
    columns = tuple(name for name in options.total_column if name not in named)
    by_column = options.model_copy(update={"total_column": columns})
    rows, rest = describe(table, by_column, notes, taken=(taxon, value), taxon=taxon)
    rest = [label for label in rest if not lookup.find(label, options.exclude)]
    rows = with_total_columns(rows, table, rest, options, notes)
    readings, stated = table.abundances(value)
    check_signs(table, [value], readings[:, None])
    keys = rows.index[["subject", "time"]].copy()
    moment = keys.groupby(["subject", "time"], sort=False).ngroup()
    switches = [label for label in rest if _is_switch(table, label, moment)]
    for label in switches:
        rows.doses[label] = read_doses(table, label)
    if unread := [c for c in rest if c and c not in switches and not is_total(c)]:
        notes.append(f"Ignored the columns {listing(unread)}.")
    keys["taxon"] = one_spelling(table.filled(taxon), moment.tolist())
    # Repeated measurements of a taxon go to separate samples, in the order of the file.
    keys["repeat"] = keys.groupby([moment, keys.taxon]).cumcount()
    sample = keys.groupby([moment, keys.repeat], sort=False).ngroup().to_numpy()
    column, taxa = pd.factorize(keys.taxon)
    limits.check_cells(table.source, (sample.max() + 1) * len(taxa))
    values = np.full((sample.max() + 1, len(taxa)), np.nan)
    values[sample, column] = readings
    highest = pd.Series(stated).groupby(keys.taxon).max()
    samples = replace(
        rows.rows(np.unique(sample, return_index=True)[1]),
        taxa=list(taxa),
        values=values,
        limits=highest[highest > 0].to_dict(),
        sequenced=names.key(value).startswith("read"),
        share_mark=share_mark(table, [value]),
    )
    names.check_excluded(options.exclude, [*samples.taxa, *table.header])
    totals, others = _rows_beside_taxa(samples.taxa, named, options)
    _note_left_out(others, notes)
    chosen = [name for name in samples.taxa if name not in (*totals, *others)]
    if options.abundances != "absolute":
        check_unlogged(
            table, [value, *(n for n in (*chosen, *totals) if not lookup.find(n, options.exclude))]
        )
    samples = with_total_rows(samples, totals, notes)
    # In shuffled rows, the order in which taxa first appear means nothing.
    shuffled = (keys.groupby(["subject", "taxon"]).time.diff() < 0).any()
    return samples.columns(sorted(chosen, key=names.natural) if shuffled else chosen)


def _is_switch(table: Table, column: str, moment: pd.Series) -> bool:
    """A flag that differs between the taxa of one sample says something about readings instead."""
    if not (table.is_flag(column) and _may_be_taxon(table, column)):
        return False
    return bool(pd.Series(read_doses(table, column)).groupby(moment).nunique().max() == 1)


def _rows_beside_taxa(
    listed: list[str], named: list[str], options: ReadOptions
) -> tuple[list[str], list[str]]:
    """The totals among the names in a long table, and the other names that are not taxa."""
    free = [name for name in listed if not lookup.find(name, options.keep)]
    totals = [name for name in free if is_total(name) and not lookup.find(name, options.exclude)]
    totals = [name for name in listed if lookup.find(name, named)] or totals
    others = [name for name in free if is_total(name) or names.is_covariate(name)]
    others = [name for name in others if name not in totals]
    if len(totals) + len(others) < len(listed):
        return totals, others
    # Nothing else is left: one culture measured as OD, or taxa that are each measured by qPCR.
    return [], [
        name for name in others if len(listed) > 1 and not names.matching([name], names.VALUE)
    ]


def _note_left_out(labels: Sequence[str], notes: list[str]) -> None:
    if labels:
        notes.append(f"Not taken for taxa (--keep overrules this): {listing(labels, 12)}.")


def _value_column(table: Table, taxon: str, options: ReadOptions) -> str:
    if options.value_column:
        return table.column(options.value_column, "--value-column")
    named = [*options.exclude, *options.total_column, *options.perturbation_columns]
    named += [*options.subject_column, options.time_column or "", taxon]
    free = [label for label in table.header if not lookup.find(label, named)]
    found = names.matching(free, names.VALUE) or [c for c in free if _may_be_taxon(table, c)]
    found = [label for label in found if label not in total_columns(table, found)] or found
    if len(found) != 1:
        raise InputError(
            f"{table.source}: '{taxon}' names the taxa, but it is not clear which of "
            f"{listing(found or free, 12)} holds their abundances. Name it with "
            f"--value-column or, if each taxon has its own column, pass --exclude '{taxon}'."
        )
    return found[0]


def _melted(table: Table) -> Table:
    """A table with one row a taxon and one column a time, in long form."""
    times = [label for label in table.header if is_time(label)]
    labels = [label for label in table.header if label not in times and label not in MISSING]
    for label in times:
        table.abundances(label)  # A bad cell is reported under its own column.
    cells = np.column_stack(
        [
            *(np.tile(table.raw(label), len(times)) for label in labels),
            np.repeat(np.array(times, dtype=object), len(table)),
            np.concatenate([table.raw(label) for label in times]),
        ]
    )
    lines = np.tile(table.lines, len(times))
    return replace(table, header=[*labels, "time", "value"], cells=cells, lines=lines)
