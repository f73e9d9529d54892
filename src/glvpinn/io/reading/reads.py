"""The reads, depths and totals that `write_study` puts beside data.csv.

data.csv alone decides the abundances. These files are used only if they give the same ones.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from glvpinn.core import lookup
from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.study import Sequencing, Study, Subject
from glvpinn.io.options import ReadOptions
from glvpinn.io.reading import names
from glvpinn.io.reading.grid import read_grids
from glvpinn.io.reading.sources import READS, SEQUENCING, Sources
from glvpinn.io.reading.table import Table, header_row, measurements_from
from glvpinn.io.reading.times import Clock, read_times
from glvpinn.io.reading.totals import read_totals

TOLERANCE = 1e-4  # relative: a spreadsheet may save only six digits
Moment = tuple[str, str]  # a subject and a time


def check_not_reads(sources: Sources, options: ReadOptions) -> None:
    """Read on their own, the reads would pass for cell counts."""
    named = sources.data.stem.lower() == READS and SEQUENCING in sources.companions
    if named and options.abundances == "auto":
        raise InputError(
            f"{sources.data} holds the reads behind data.csv, without their totals. Give the "
            f"folder, {sources.data.parent}, instead."
        )


def with_reads(
    study: Study, sources: Sources, options: ReadOptions, notes: list[str], warnings: list[str]
) -> Study:
    """`study` with the sequencing that the files beside its data describe, if they fit it."""
    files = [file for role in (READS, SEQUENCING) for file in sources.companions.get(role, ())]
    if not files or options.abundances == "relative" or study.subjects[0].sequencing:
        return study
    if not sources.is_layout:
        notes.append(f"{files[0]} is not used, as the data file is not named data.")
        return study
    try:
        if lacking := {READS, SEQUENCING} - sources.companions.keys():
            raise InputError(f"There is no {lacking.pop()}.csv beside {files[0]}.")
        stored = _Stored.read(sources.only(READS), sources.only(SEQUENCING), study.taxa, options)
        sequenced = study.with_subjects(map(stored.added_to, study.subjects))
    except InputError as error:
        warnings.append(
            f"The reads are not used, only the abundances in {sources.data}. {error} If the data "
            f"were changed on purpose, delete {' and '.join(file.name for file in files)}."
        )
        return study
    notes.append(f"The reads, depths and totals are read from {files[0]} and {files[1].name}.")
    return sequenced


@dataclass(frozen=True, eq=False)
class _Stored:
    """Both files, in the order of the table of reads."""

    table: Table
    columns: list[str]  # one a taxon of the study
    rows: dict[Moment, list[int]]
    abundances: Floats  # (rows, taxa), as the files give them
    sequencing: Sequencing

    @classmethod
    def read(cls, reads: Path, depths: Path, taxa: tuple[str, ...], options: ReadOptions) -> Self:
        (table, rows), (other, other_rows) = _table(reads, options), _table(depths, options)
        order = np.zeros(len(table), dtype=int)
        kept = {}
        for moment, own in rows.items():
            # A sample that was deleted from data.csv may be left in either file.
            if len(other_rows.get(moment, ())) == len(own):
                order[own], kept[moment] = other_rows[moment], own
        totals = [label for label in other.header if names.key(label).startswith("total")]
        if not totals:
            raise InputError(f"{other.source} has no column total_1.")
        means, replicates = read_totals(other, sorted(totals, key=names.natural), options)
        depth = other.numbers(lookup.look_up("depth", other.header, other.source, "column"))
        if (wrong := np.flatnonzero(~((depth > 0) & (means > 0)))).size:
            raise InputError(f"{other.source}, row {other.lines[wrong[0]]} lacks a depth or total.")
        columns = [lookup.look_up(taxon, table.header, table.source, "taxon") for taxon in taxa]
        counts = np.column_stack([table.numbers(column) for column in columns])
        abundances = counts * (means / depth)[order, None]
        return cls(table, columns, kept, abundances, Sequencing(depth, replicates).samples(order))

    def added_to(self, subject: Subject) -> Subject:
        chosen: list[int] = []
        left: dict[Moment, list[int]] = {}
        for time, readings in zip(subject.times, subject.readings, strict=True):
            moment = _moment(subject.name, time)
            # Repeated measurements are told apart by their values, as one may have been deleted.
            rows = left.setdefault(moment, list(self.rows.get(moment, ())))
            if not rows:
                raise InputError(
                    f"The sample of {subject.name} at time {time:g} is not listed alike in "
                    f"{self.table.source} and its table of depths."
                )
            agree = np.isclose(self.abundances[rows], readings, TOLERANCE, 0) | np.isnan(readings)
            best = int(agree.sum(axis=1).argmax())
            if not agree[best, taxon := int(agree[best].argmin())]:
                raise InputError(
                    f"{self.table.where(rows[best], self.columns[taxon])} gives the abundance "
                    f"{self.abundances[rows[best], taxon]:g}, not {readings[taxon]:g}."
                )
            chosen.append(rows.pop(best))
        return replace(subject, sequencing=self.sequencing.samples(np.array(chosen)))


def _table(file: Path, options: ReadOptions) -> tuple[Table, dict[Moment, list[int]]]:
    """The table, and its rows for each subject and time."""

    def is_header(row: list[str]) -> bool:
        return bool(names.matching(row, names.SUBJECT) and names.matching(row, names.TIME))

    for grid in read_grids(file):
        if (start := header_row(grid, is_header)) is not None:
            table = measurements_from(grid, start, options.decimal, [])
            subjects = table.filled(names.matching(table.header, names.SUBJECT)[0])
            column = names.matching(table.header, names.TIME)[0]
            times, _ = read_times(table, column, Clock(options.date_order))
            if (gaps := np.flatnonzero(np.isnan(times))).size:
                raise InputError(f"{table.where(gaps[0], column)}: the time is missing.")
            rows = defaultdict(list)
            for row, moment in enumerate(map(_moment, subjects, times)):
                rows[moment].append(row)
            return table, dict(rows)
    raise InputError(f"{file} has no header with the columns subject and time.")


def _moment(subject: str, time: float) -> Moment:
    return lookup.loose(subject), f"{time + 0.0:.6g}"  # Adding turns -0 into 0.
