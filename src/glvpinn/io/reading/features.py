"""Feature tables, whose samples are described elsewhere: MDSINE, MDSINE2 and BIOM."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from glvpinn.core import lookup
from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.words import counted, listing
from glvpinn.io.options import ReadOptions
from glvpinn.io.reading import limits, names
from glvpinn.io.reading.columns import describe
from glvpinn.io.reading.doses import read_doses
from glvpinn.io.reading.grid import Grid, opening, read_grids
from glvpinn.io.reading.numbers import is_number
from glvpinn.io.reading.samples import Samples, Totals
from glvpinn.io.reading.table import Table, check_signs, header_row, measurements_from, share_mark
from glvpinn.io.reading.totals import pooled, read_totals, with_total_columns

Source: TypeAlias = Path | pd.DataFrame
_WHOLE = re.compile(r"\d+(\.0*)?|\d(\.\d+)?[eE]\+?\d\d?")
_MEASUREMENT = re.compile(r"measurement|mass|qpcr|total|load|cfu|copies", re.IGNORECASE)


def read_features(
    counts: Source, metadata: Source, qpcr: Source | None, options: ReadOptions, notes: list[str]
) -> Samples:
    table = _metadata(metadata, options, notes)
    identifier = next(iter(names.matching(table.header, ("sample",))), table.header[0])
    ids = _unique(table, identifier, "sample")
    taxa, columns, values, stated, mark = _counts(counts, set(ids), options, notes)
    place = {sample: position for position, sample in enumerate(_as_in(ids, columns))}
    if extra := sorted(place.keys() - set(ids), key=names.natural):
        notes.append(f"Left out, as {table.source} does not list them: {_samples(extra)}.")
    if absent := [sample for sample in ids if sample not in place]:
        notes.append(f"Left out, as they have no counts: {_samples(absent)}.")
    mdsine = {names.key(label): label for label in table.header}
    used = np.array([sample in place for sample in ids])
    if flag := mdsine.get("isincluded"):
        included = read_doses(table, flag) != 0
        if dropped := [sample for sample, kept in zip(ids, included, strict=True) if not kept]:
            notes.append(f"Left out, as '{flag}' says: {_samples(dropped)}.")
        used &= included
    if not used.any():
        raise InputError(f"{table.source}: none of its samples is both counted and included.")
    own = [mdsine[key] for key in ("isincluded", "perturbid", "exptblock") if key in mdsine]
    samples, rest = describe(table.rows(used), options, notes, taken=[identifier, *own])
    if "measurementid" in mdsine:
        samples = _mdsine_design(samples, table, used, mdsine, taxa)
    if qpcr is not None:
        if (totals := _totals(qpcr, ids, options, notes)) is not None:
            samples = samples.with_totals(Totals(totals.means[used], totals.replicates[used]))
    else:
        samples = with_total_columns(samples, table.rows(used), rest, options, notes)
    names.check_excluded(options.exclude, [*taxa, *table.header])
    rows = [place[sample] for sample, chosen in zip(ids, used, strict=True) if chosen]
    samples = replace(samples, source=_name(counts), sequenced=True, share_mark=mark)
    return replace(samples, taxa=taxa, values=values[rows], limits=stated)


def _name(source: Source) -> str:
    return "The frame" if isinstance(source, pd.DataFrame) else str(source)


def _samples(ids: list[str]) -> str:
    return f"{counted(len(ids), 'sample')} ({listing(ids)})"


def _as_in(ids: Collection[str], labels: Sequence[str]) -> list[str]:
    """`labels`, spelt like the sample IDs that they mean: a spreadsheet turns 07 into 7.0."""

    def meaning(label: str) -> str | float:
        return float(label) if _WHOLE.fullmatch(label) else lookup.loose(label)

    taken = set(labels)
    unmatched = {meaning(sample): sample for sample in ids if sample not in taken}
    known = set(ids)
    return [label if label in known else unmatched.get(meaning(label), label) for label in labels]


def _first_grid(source: Source) -> Grid:
    if (grid := next((grid for grid in read_grids(source) if grid.rows), None)) is None:
        raise InputError(f"{_name(source)} is empty.")
    return grid


def _unique(table: Table, column: str, noun: str) -> list[str]:
    cells = table.filled(column)
    name, count = Counter(cells).most_common(1)[0]
    if count > 1:
        row = cells.index(name, cells.index(name) + 1)
        raise InputError(f"{table.where(row, column)}: the {noun} '{name}' is listed twice.")
    return cells


def _metadata(source: Source, options: ReadOptions, notes: list[str]) -> Table:
    grid = _first_grid(source)
    start = header_row(grid, lambda row: bool(names.matching(row, (*names.SAMPLE, "time", "day"))))
    return measurements_from(grid, start or 0, options.decimal, notes)


def _counts(
    source: Source, ids: set[str], options: ReadOptions, notes: list[str]
) -> tuple[list[str], list[str], Floats, dict[str, float], str]:
    """Taxa, sample IDs, values as (samples, taxa), stated detection limits and any share mark."""
    if isinstance(source, Path) and source.suffix.lower() == ".biom":
        return *_biom(source), {}, ""
    grid = _first_grid(source)
    width = Counter(map(len, grid.rows)).most_common(1)[0][0]
    start = next(
        place
        for place, row in enumerate(grid.rows)
        if len(row) >= width or (len(row) == width - 1 and len(row) > 1 and row[-1] in ids)
    )
    if len(grid.rows[start]) < width:  # R leaves out the corner cell.
        grid.rows[start].insert(0, "")
    table = measurements_from(grid, start, options.decimal, notes)
    listed = dict(zip(table.header, _as_in(ids, table.header), strict=True))
    corner = next((label for label in table.header if listed[label] not in ids), table.header[0])
    labels = _unique(table, corner, "name")
    columns = [c for c in table.header if c != corner and (listed[c] in ids or table.is_numeric(c))]
    across, down = (len(ids.intersection(_as_in(ids, side))) for side in (columns, labels))
    if not columns or not (across or down):
        raise InputError(
            f"{table.source}: neither its columns ({listing(table.header[1:], 3)}) nor its "
            f"rows are the samples of the metadata ({listing(sorted(ids), 3)}). "
            "Use the same sample IDs in both."
        )
    values, stated = map(np.column_stack, zip(*map(table.abundances, columns), strict=True))
    check_signs(table, columns, values)
    taxa, samples = columns, labels
    if across >= down:
        taxa, samples, values, stated = labels, columns, values.T, stated.T
    highest = zip(taxa, stated.max(axis=0).tolist(), strict=True)
    floors = {taxon: limit for taxon, limit in highest if limit}
    return taxa, samples, values, floors, share_mark(table, columns)


def _biom(path: Path) -> tuple[list[str], list[str], Floats]:
    import biom

    with opening(path), path.open("rb"):
        try:
            table = biom.load_table(str(path))
        except Exception as error:  # Its three parsers share no kind of error.
            raise InputError(f"{path} is not a BIOM table ({error}). Export it again.") from None
    limits.check_cells(str(path), table.shape[0] * table.shape[1])
    values = table.matrix_data.toarray().T.astype(float)
    if not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(f"{path} holds negative or infinite values. Export untransformed counts.")
    return list(map(str, table.ids("observation"))), list(map(str, table.ids("sample"))), values


def _totals(
    source: Source, ids: list[str], options: ReadOptions, notes: list[str]
) -> Totals | None:
    """Each sample's total abundance, or None for MDSINE's dummy column of ones."""
    grid = _first_grid(source)
    width = Counter(map(len, grid.rows)).most_common(1)[0][0]
    filled = (n for n, row in enumerate(grid.rows) if len(row) >= width)
    first = next((n for n in filled if any(map(is_number, grid.rows[n]))), 0)
    if first == 0:
        header = [f"column {number + 1}" for number in range(max(map(len, grid.rows)))]
        grid = replace(grid, rows=[header, *grid.rows], lines=[0, *grid.lines])
    above = grid.rows[: max(first, 1)]
    start = header_row(replace(grid, rows=above), lambda row: row[0] not in ids) or 0
    table = measurements_from(replace(grid, written={}), start, options.decimal, notes)
    numeric = [label for label in table.header if label and table.is_numeric(label)]
    texts = [label for label in table.header if label not in numeric]
    labelled = names.matching(table.header, names.SAMPLE)
    labelled += [label for label in texts if set(ids) & set(_as_in(ids, table.text(label)))]
    columns = [label for label in numeric if label not in labelled]
    # Beside measurements with a usual name, other numbers may be days or weights.
    columns = [label for label in columns if _MEASUREMENT.search(label)] or columns
    if not columns:
        raise InputError(f"{table.source} has no column of numbers. Give each sample's total.")
    if labelled:
        measured = read_totals(table, columns, options)
        owners = pd.Index(ids).get_indexer(pd.Index(_as_in(ids, table.filled(labelled[0]))))
        totals = pooled(measured, owners, len(ids), table.source)
    elif len(table) == len(ids):
        totals = read_totals(table, columns, options)
    else:
        raise InputError(
            f"{table.source} has {len(table)} rows without sample IDs, but the metadata has "
            f"{len(ids)} samples. Give one row for each, in the same order, with NA for a gap."
        )
    if (totals.means == 1).all():
        notes.append(f"{table.source} holds only ones, so the counts are not rescaled.")
        return None
    notes.append(f"Total abundance is the mean of {listing(columns)} in {table.source}.")
    return totals


def _mdsine_design(
    samples: Samples, table: Table, used: np.ndarray, columns: dict[str, str], taxa: list[str]
) -> Samples:
    """`perturbID` numbers the perturbations; row i of `intv` is when taxon i is introduced."""
    if "perturbid" in columns:
        numbers = read_doses(table, columns["perturbid"])[used]
        for number in np.unique(numbers[numbers > 0]):
            samples.doses[f"perturbation_{number:g}"] = (numbers == number).astype(float)
    blocks = read_doses(table, columns["exptblock"]) if "exptblock" in columns else used * 1.0
    introductions = {}
    for subject, rows in samples.index.groupby("subject").indices.items():
        column = columns.get(f"intv{blocks[used][rows[0]]:g}", columns.get("intv"))
        points = table.numbers(column) if column else np.empty(0)
        times = np.unique(samples.index.time.iloc[rows])
        for taxon, point in zip(taxa, points, strict=False):
            if point >= 1:
                time = times[int(point) - 1] if point <= len(times) else np.inf
                introductions[subject, taxon] = float(time)
    return replace(samples, introductions=introductions)
