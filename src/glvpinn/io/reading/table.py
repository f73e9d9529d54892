"""A table with a header, which can say where each of its cells stands in the file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from glvpinn.core import lookup
from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.errors import InputError
from glvpinn.core.words import listing
from glvpinn.io.files import unescape_cell
from glvpinn.io.reading import limits, names
from glvpinn.io.reading.grid import Grid
from glvpinn.io.reading.numbers import FLAGS, MISSING, NotANumber, NumberStyle, is_number

HEAD = 200  # rows in which a header is looked for
MEANS = frozenset({"mean", "average", "avg", "median"})
SPREADS = frozenset(
    {
        "sd",
        "std",
        "stdev",
        "stddev",
        "standarddeviation",
        "se",
        "sem",
        "standarderror",
        "cv",
        "n",
        "min",
        "max",
    }
)
SUMMARIES = MEANS | {"total", "totals", "grandtotal", "sum"}
_UNSEEN = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b]")
_UNDETECTED = re.compile(r"n\.?d\.?|bdl|bld|bloq|not detected|undetected|<?\s*(lod|loq|dl)", re.I)


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    header: list[str]
    cells: NDArray[np.object_]  # (rows, columns) of text
    lines: NDArray[np.int_]
    style: NumberStyle
    turned: bool = False  # the file's columns are this table's rows
    breaks: tuple[int, ...] = ()  # the lines of titles and repeated headers among the rows
    units: dict[str, str] = field(default_factory=dict)  # from a row below the header

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {label: position for position, label in enumerate(self.header)}

    def where(self, row: int, column: str) -> str:
        if self.turned:
            return f"{self.source}, row '{column}', column {self.lines[row]}"
        return f"{self.source}, row {self.lines[row]}, column '{column}'"

    def column(self, name: str, option: str) -> str:
        """The header's spelling of a name that the user gave to `option`."""
        return lookup.look_up(name, self.header, f"{self.source}, {option}", "column")

    def with_unit(self, column: str) -> str:
        return f"{column} ({unit})" if (unit := self.units.get(column)) else column

    def raw(self, column: str) -> NDArray[np.object_]:
        return self.cells[:, self.positions[column]]

    def text(self, column: str) -> list[str]:
        clean = {cell: _label(cell) for cell in set(self.raw(column))}
        return [clean[cell] for cell in self.raw(column)]

    def filled(self, column: str) -> list[str]:
        """The text of a column that allows no empty cell."""
        if "" in (cells := self.text(column)):
            raise InputError(f"{self.where(cells.index(''), column)} is empty. Fill it in.")
        return cells

    def rows(self, chosen: Flags) -> Self:
        return replace(self, cells=self.cells[chosen], lines=self.lines[chosen])

    def is_numeric(self, column: str) -> bool:
        return any(map(is_number, dict.fromkeys(self.raw(column))))

    def is_census(self, column: str) -> bool:
        """Whether a column such as 'host' counts organisms, and does not name subjects."""
        living = names.rank(column, names.LIVING) is not None and self.is_numeric(column)
        return living and len(set(self.raw(column))) > len(self) / 2

    def is_flag(self, column: str) -> bool:
        """Whether the column holds both 0 and 1, or yes and no, and nothing else."""
        cells = {cell.casefold() for cell in set(self.raw(column))} - MISSING
        states = {FLAGS.get(cell, re.sub(r"[.,]0+$", "", cell)) for cell in cells}
        return states in ({0, 1}, {"0", "1"})

    def numbers(self, column: str, special: Callable[[str], float | None] | None = None) -> Floats:
        """NaN marks a gap. `special` gives a value to words that stand for one."""
        cells = self.raw(column)
        style = self.style.for_column(cells)
        if (values := style.parse_plain(cells.tolist())) is not None:
            return values
        known = {}
        for row, cell in enumerate(cells):
            if cell not in known:
                try:
                    value = special(cell) if special else None
                    known[cell] = style.parse(cell) if value is None else value
                except NotANumber as error:
                    raise InputError(f"{self.where(row, column)}: '{cell[:60]}' {error}") from None
        return np.array([known[cell] for cell in cells], dtype=float)

    def abundances(self, column: str, lenient: bool = False) -> tuple[Floats, Floats]:
        """Readings, with 0 for one below detection, and the limit where a cell states it.

        `lenient` takes any other text for a gap.
        """
        stated: dict[str, float] = {}

        def undetected(cell: str) -> float | None:
            if cell[:1].isdigit() and not lenient:
                return None
            if _UNDETECTED.fullmatch(cell):
                return 0.0
            if cell.startswith(("<", "≤")):
                stated[cell] = self.style.parse(cell.lstrip("<≤= "))
                return 0.0
            return np.nan if lenient and not is_number(cell) else None

        values = self.numbers(column, undetected)
        if not stated:
            return values, np.zeros(len(values))
        return values, np.nan_to_num([stated.get(cell, 0.0) for cell in self.raw(column)])


def header_row(grid: Grid, fits: Callable[[list[str]], bool]) -> int | None:
    """The widest row near the top that `fits`; titles above it are narrower."""
    found = [place for place, row in enumerate(grid.rows[:HEAD]) if fits(row)]
    return max(found, key=lambda place: sum(map(bool, grid.rows[place])), default=None)


def turned(grid: Grid, width: int) -> Grid:
    """Rows become columns. Titles and comments, which fill few cells, are left behind."""
    rows = [row for row in grid.rows if sum(map(bool, row)) > min(2, width - 1)]
    rows = [row for row in rows if not row[0].startswith("# ")]
    width = max(map(len, rows), default=0)
    limits.check_cells(grid.source, width * len(rows))
    columns = zip(*(row + [""] * (width - len(row)) for row in rows), strict=True)
    filled = {line: list(cells) for line, cells in enumerate(columns, 1) if any(cells)}
    return replace(grid, rows=list(filled.values()), lines=list(filled))


def table_from(
    grid: Grid, start: int, decimal: str | None, notes: list[str], is_turned: bool = False
) -> Table:
    """The table whose header is row `start` of `grid`."""
    header = grid.rows[start]
    body = dict(zip(grid.lines[start + 1 :], grid.rows[start + 1 :], strict=True))
    summaries, comments = _summary_lines(header, body), _comment_lines(grid.source, header, body)
    rows, lines, skipped, breaks = [], [], [], []
    for line, row in body.items():
        if row == header:
            breaks.append(line)
        elif line in comments:
            skipped += [str(line)] if any(map(is_number, row)) else []
        elif line in summaries or _is_remark(row, len(header)):
            skipped.append(str(line))
            if line not in summaries and not row[0].startswith("#"):
                breaks.append(line)
        elif len(row) > len(header):
            raise InputError(
                f"{grid.source}, row {line} has {len(row)} cells, but the header (row "
                f"{grid.lines[start]}) names {len(header)}. Name every column, and put quotation "
                "marks around cells that hold the separator."
            )
        else:
            rows.append(row)
            lines.append(line)
    if not rows:
        raise InputError(f"{grid.source} has a header but no rows of data below it.")
    if skipped:
        notes.append(f"{grid.source}: skipped remarks or totals in row {listing(skipped)}.")
    limits.check_cells(grid.source, len(rows) * len(header))
    cells = np.array([row + [""] * (len(header) - len(row)) for row in rows], dtype=object)
    used = [place for place, label in enumerate(header) if label or any(cells[:, place])]
    labels = [_label(header[place]) for place in used]
    _check_labels(grid, start, labels)
    style = NumberStyle.of("\n".join(map("\n".join, rows)), grid.separator, decimal)
    return Table(
        grid.source, labels, cells[:, used], np.array(lines), style, is_turned, tuple(breaks)
    )


def measurements_from(grid: Grid, start: int, decimal: str | None, notes: list[str]) -> Table:
    """`table_from`, without a row of units, and refusing rows that have lost a cell."""
    table = table_from(grid, start, decimal, notes)
    gaps = any(cell and cell.casefold() in MISSING - {"-"} for cell in table.cells[0])
    numeric = [any(map(is_number, row)) for row in table.cells[:3]]
    if numeric == [False, True, True] and not gaps:
        notes.append(f"{grid.source}: skipped the units in row {table.lines[0]}.")
        units = dict(zip(table.header, table.cells[0], strict=True))
        table = replace(table.rows(np.arange(len(table)) > 0), units=units)
    numbered = range(len(table.header), 0, -1)
    needed = next((place for place in numbered if table.is_numeric(table.header[place - 1])), 0)
    for line in table.lines.tolist():
        if (written := grid.written.get(line, needed)) < needed:
            raise InputError(
                f"{grid.source}, row {line} has only {written} of {len(table.header)} cells, so "
                "it is not clear which are missing. Keep the separators around an empty cell."
            )
    return table


def check_signs(table: Table, columns: Sequence[str], values: Floats) -> None:
    """Noise takes a reading a little below zero; logarithms and codes for a gap go far below."""
    largest = np.nanmax(values, initial=0)
    wrong = (values < -0.5 * largest) | np.isin(values, (-99, -999, -9999))
    if wrong.any():
        row, place = np.argwhere(wrong)[0]
        raise InputError(
            f"{table.where(row, columns[place])}: {values[row, place]:g} is too far below zero "
            "for an abundance. Leave a missing value empty, undo any logarithm, or leave the "
            "column out with --exclude."
        )


def check_unlogged(table: Table, columns: Sequence[str]) -> None:
    for column in columns:
        # Alone, LN is as likely the short name of a strain.
        if column != "LN" and names.LOGARITHM.search(table.with_unit(column)):
            raise InputError(
                f"{table.source}: '{table.with_unit(column)}' is marked as a logarithm, and the "
                "model needs the abundances themselves. Undo the logarithm, or leave the column "
                "out with --exclude. If it is none, rename it or pass --abundances absolute."
            )


def _label(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _UNSEEN.sub("", unescape_cell(cell))).split())


def _summary_lines(header: list[str], body: dict[int, list[str]]) -> set[int]:
    """Rows that have Mean or SD for a subject. Without a mean, SD may be somebody's initials."""
    found: set[int] = set()
    for place, label in enumerate(header):
        if place == 0 or names.matching([label], names.WHO):
            words = {line: names.key(row[place]) for line, row in body.items() if row[place:]}
            if (present := set(words.values()) - {"", names.key(label)}) & MEANS:
                # Where there is nothing but summaries, the means are the data.
                dropped = SPREADS | SUMMARIES if present - SPREADS - SUMMARIES else SPREADS
                found |= {line for line, word in words.items() if word in dropped}
    return found


def _comment_lines(source: str, header: list[str], body: dict[int, list[str]]) -> set[int]:
    """Rows that begin as comments do, except for those of a subject such as mouse '# 2'."""
    marked = {line for line, row in body.items() if row[0].startswith(("# ", "#q2:", "##"))}
    if not marked or not names.matching(header[:1], names.WHO):
        return marked
    numbers = {row[0] for row in body.values() if row[0].isdigit()}
    for line in sorted(marked):
        cell, *rest = body[line]
        if (
            (number := cell[1:].strip()).isdigit()
            and number not in numbers
            and any(map(is_number, rest))
        ):
            if numbers:
                raise InputError(
                    f"{source}, row {line}: '{cell}' may be a subject, or a row that is commented "
                    "out. Remove the #, or delete the row."
                )
            marked.remove(line)
    return marked


def _is_remark(row: list[str], width: int) -> bool:
    """A footnote, a comment, or a total with nothing else to identify it."""
    first = row[0] or next(filter(None, row))
    if first.startswith("#") and not any(map(is_number, row)):
        return True
    if len(row) - row.count("") == 1:
        return width > 1 and not is_number(first) and (width > 2 or " " in first)
    return first.casefold().replace(" ", "").rstrip(":") in SUMMARIES


def _check_labels(grid: Grid, start: int, labels: Sequence[str]) -> None:
    where = f"{grid.source}, row {grid.lines[start]}"
    # pandas and R leave the first column, their row names, without a heading.
    if "" in labels[1:]:
        before = labels[labels.index("", 1) - 1]
        raise InputError(f"{where}: the column after '{before}' has no name. Name or delete it.")
    label, count = Counter(labels).most_common(1)[0]
    if count > 1:
        raise InputError(f"{where}: '{label}' is the name of {count} columns. Rename or add them.")


def share_mark(table: Table, columns: Sequence[str]) -> str:
    """A cell or a heading that marks the values as shares, if every column has one."""

    def mark(column: str) -> str:
        signed = (cell for cell in table.raw(column) if cell.endswith("%"))
        return next(signed, table.with_unit(column))

    marked = all(names.PROPORTION.search(mark(column)) for column in columns)
    return mark(columns[0]) if marked else ""
