"""Perturbations, introductions and detection limits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from glvpinn.core import lookup
from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.study import Perturbation
from glvpinn.core.words import listing
from glvpinn.io.options import ReadOptions
from glvpinn.io.reading import limits, names
from glvpinn.io.reading.grid import Grid, read_grids
from glvpinn.io.reading.samples import Samples
from glvpinn.io.reading.subjects import one_spelling
from glvpinn.io.reading.table import Table, header_row, table_from
from glvpinn.io.reading.times import read_times

Source: TypeAlias = Path | pd.DataFrame | Grid
Windows = list[tuple[str, Perturbation]]  # each with its subject

NAME = ("name", "perturbation", "treatment", "drug", "intervention", "event", "label")
START = ("start", "starttime", "startday", "startdate", "begin", "from", "on", "tstart")
END = ("end", "endtime", "endday", "enddate", "stop", "finish", "to", "until", "off", "tend")
DOSE = ("dose", "strength", "level", "amount")
OPEN_END = dict.fromkeys(("inf", "infinity", "never", "end", "ongoing"), np.inf)
ARRIVAL = {"never": np.inf, "inf": np.inf, "start": -np.inf, "-inf": -np.inf}


def read_perturbations(
    source: Source, samples: Samples, options: ReadOptions, notes: list[str]
) -> Windows:
    required = {"name": NAME, "start": START}
    optional = {"end": END, "subject": names.WHO, "dose": DOSE}
    table, columns = _table(source, required, optional, options, notes)
    if table is None:
        return []
    starts = _times(table, columns["start"], samples, {}, required=True)
    ends, doses = np.full(len(table), np.inf), np.ones(len(table))
    if "end" in columns:
        ends = _times(table, columns["end"], samples, OPEN_END)
        ends[np.isnan(ends)] = np.inf
    if "dose" in columns:
        doses = np.nan_to_num(table.numbers(columns["dose"]), nan=1.0)
    windows = []
    labels = one_spelling(table.filled(columns["name"]), range(len(table)))
    for row, (name, subjects) in enumerate(zip(labels, _who(table, columns, samples), strict=True)):
        if ends[row] <= starts[row]:
            raise InputError(
                f"{table.where(row, columns['end'])}: '{name}' must end after its start. It acts "
                "from the start up to the end, so one day's dose on day 3 has start 3 and end 4."
            )
        window = Perturbation(name, float(starts[row]), float(ends[row]), float(doses[row]))
        windows += [(subject, window) for subject in subjects]
    remedy = "Give the windows of one treatment the same name."
    limits.check_size(table.source, len(set(labels)), limits.PERTURBATIONS, "perturbations", remedy)
    return list(dict.fromkeys(windows))


def flagged_windows(samples: Samples) -> Windows:
    """A dose recorded at a sample acts until the next sample."""
    windows = []
    for name in samples.doses:
        doses = samples.doses[name].groupby([samples.index.subject, samples.index.time]).max()
        for subject, series in doses.groupby(level=0):
            steps = series.droplevel(0).items()
            runs = [(next(run)[0], dose) for dose, run in groupby(steps, key=lambda step: step[1])]
            ends = [start for start, _ in runs[1:]] + [np.inf]
            windows += [
                (subject, Perturbation(name, float(start), float(end), float(dose)))
                for (start, dose), end in zip(runs, ends, strict=True)
                if dose
            ]
    return windows


def read_introductions(
    source: Source, samples: Samples, options: ReadOptions, notes: list[str]
) -> dict[tuple[str, str], float]:
    required = {"taxon": names.TAXON, "time": (*names.TIME, *START, "introduced", "introduction")}
    table, columns = _table(source, required, {"subject": names.WHO}, options, notes)
    if table is None:
        return {}
    times = _times(table, columns["time"], samples, ARRIVAL, required=True)
    given: dict[tuple[str, str], float] = {}
    everyone: dict[tuple[str, str], float] = {}
    for row, (taxon, subjects) in enumerate(
        zip(_taxa(table, columns["taxon"], samples), _who(table, columns, samples), strict=True)
    ):
        # A row for one subject makes an exception to a row for several.
        entries = given if len(subjects) == 1 else everyone
        for subject in subjects:
            if entries.setdefault((subject, taxon), float(times[row])) != times[row]:
                raise InputError(
                    f"{table.where(row, columns['time'])}: '{taxon}' has another time in subject "
                    f"'{subject}' further up. Keep only its first introduction."
                )
    return everyone | given


def read_limits(
    source: Source, samples: Samples, options: ReadOptions, notes: list[str]
) -> dict[str, float]:
    required = {"taxon": names.TAXON, "limit": ("limit", "detectionlimit", "lod")}
    table, columns = _table(source, required, {}, options, notes)
    if table is None:
        return {}
    values = table.numbers(columns["limit"])
    if (wrong := np.flatnonzero(~(values >= 0))).size:
        raise InputError(f"{table.where(wrong[0], columns['limit'])}: write a number, 0 or more.")
    return dict(zip(_taxa(table, columns["taxon"], samples), values.tolist(), strict=True))


def _table(
    source: Source,
    required: Mapping[str, Sequence[str]],
    optional: Mapping[str, Sequence[str]],
    options: ReadOptions,
    notes: list[str],
) -> tuple[Table | None, dict[str, str]]:
    """The table, or None if it is only a header, and its column for each role."""

    def roles(header: Sequence[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for role, vocabulary in {**required, **optional}.items():
            labels = [label for label in header if label not in found.values()]
            if matches := names.matching(labels, vocabulary):
                found[role] = matches[0]
        return found

    grids = [source] if isinstance(source, Grid) else list(read_grids(source))
    for grid in grids:
        start = header_row(grid, lambda row: required.keys() <= roles(row).keys())
        if start == len(grid.rows) - 1:
            return None, {}
        if start is not None:
            table = table_from(grid, start, options.decimal, notes)
            columns = roles(table.header)
            unread = [label for label in table.header if label and label not in columns.values()]
            if "subject" in columns:
                unread = [label for label in unread if not names.matching([label], names.WHO)]
            unread = [c for c in unread if not names.matching([c], ("note", "comment", "remark"))]
            # A misspelt 'end' or 'subject' would otherwise mean for ever, or everyone.
            if unread and (lacking := {"end", "subject"} & optional.keys() - columns.keys()):
                raise InputError(
                    f"{table.source}: the column '{unread[0]}' is not understood. Call it "
                    f"{' or '.join(sorted(lacking))} if it is that, or else 'note'."
                )
            if unread:
                notes.append(f"{table.source}: ignored the columns {listing(unread)}.")
            return table, columns
    first = listing(grids[0].rows[0]) if grids[0].rows else "nothing"
    raise InputError(
        f"{grids[0].source} needs a header with the columns {', '.join(required)}"
        + (f", and optionally {', '.join(optional)}" if optional else "")
        + f". Its first row holds {first}."
    )


def _times(
    table: Table, column: str, samples: Samples, words: dict[str, float], required: bool = False
) -> Floats:
    clock = samples.clock
    times, own = read_times(table, column, clock, words)
    if required and (gaps := np.flatnonzero(np.isnan(times))).size:
        also = ", or 'never'" if "never" in words else ""
        raise InputError(f"{table.where(gaps[0], column)} is empty. Write a time{also}.")
    if (finite := np.flatnonzero(np.isfinite(times))).size:
        where = table.where(finite[0], column)
        if clock.origin is None and own.origin is not None:
            raise InputError(f"{where} is a date, but the data's times are numbers. Use numbers.")
        dated = read_times(table, column, replace(own, origin=None), words)[1].origin is not None
        if clock.staggered and not dated:
            raise InputError(
                f"{where} is a number, but the subjects begin on different dates, so it is not "
                "clear from when it counts. Write dates."
            )
    return times


def _taxa(table: Table, column: str, samples: Samples) -> list[str]:
    cells = table.filled(column)
    found = {
        cell: lookup.look_up(cell, samples.taxa, table.where(cells.index(cell), column), "taxon")
        for cell in dict.fromkeys(cells)
    }
    return [found[cell] for cell in cells]


def _who(table: Table, columns: dict[str, str], samples: Samples) -> list[list[str]]:
    """The subjects of each row: one, a list, a group, or all where the cell is empty."""
    chosen = [samples.subjects] * len(table)
    taken = {label for role, label in columns.items() if role != "subject"}
    # A subject or a group may be called ALL.
    anyone = {"", "all", "*"} - {
        name.casefold() for name in {*samples.subjects, *samples.index.group} if name
    }
    undecided = np.ones(len(table), dtype=bool)
    # Where the subject is left open, a group beside it decides.
    for column in names.matching([c for c in table.header if c not in taken], names.WHO):
        named = undecided & [cell.casefold() not in anyone for cell in table.text(column)]
        for row, found in zip(
            np.flatnonzero(named), _named(table.rows(named), column, samples), strict=True
        ):
            chosen[row] = found
        undecided &= ~named
    return chosen


def _named(table: Table, column: str, samples: Samples) -> list[list[str]]:
    subjects = samples.subjects
    groups = samples.index.groupby("group").subject.unique().map(list).to_dict()
    singles = {subject: [subject] for subject in subjects}
    by_group = bool(names.matching([column], names.GROUP))
    known = singles | groups if by_group else groups | singles
    choices = [name for name in known if name]
    cells = table.text(column)
    for row, cell in enumerate(cells):
        if cell not in known:
            parts = [cell] if lookup.find(cell, choices) else cell.replace(";", ",").split(",")
            where = table.where(row, column)
            found = [lookup.look_up(part.strip(), choices, where, "subject") for part in parts]
            known[cell] = [subject for name in found for subject in known[name]]
    return [known[cell] for cell in cells]
