"""The rows of a text file, a sheet or a frame, as text, before any header is known."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from glvpinn.core.errors import InputError
from glvpinn.io.reading import limits

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".txt", *WORKBOOKS)
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows that are not blank, without spaces around cells or empty cells at the end."""

    source: str
    rows: list[list[str]]
    lines: list[int]  # the number that an editor or a spreadsheet shows for each row
    separator: str = ""  # empty for a sheet or a frame
    sheet: str = ""
    written: dict[int, int] = field(default_factory=dict)  # each line's cells, empty ones included


def read_grids(source: Path | pd.DataFrame) -> Iterator[Grid]:
    """One grid for a text file or a frame, and one a sheet for a workbook."""
    if isinstance(source, pd.DataFrame):
        yield _from_frame(source)
    elif source.suffix.lower() in WORKBOOKS:
        yield from _from_workbook(source)
    else:
        yield _from_text(source)


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Check that `path` is a file within the limit, and explain a failure to read it."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        _check_megabytes(path, path.stat().st_size)
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None


def _check_megabytes(path: Path, size: int) -> None:
    remedy = "Merge or drop rare taxa first."
    limits.check_size(str(path), size / 1e6, limits.MEGABYTES, "megabytes", remedy)


def _from_text(path: Path) -> Grid:
    with opening(path):
        content = path.read_bytes()
    limits.check_cells(str(path), max(content.count(mark) for mark in b",;\t|\n"))
    limits.check_size(str(path), content.count(b"\n"), limits.ROWS, "rows", "Thin them first.")
    decoded = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=10).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{path} is not a text table. Save it as CSV (UTF-8) or as .xlsx.")
    lines = io.StringIO(text.replace("\ufeff", ""), newline=None).readlines()
    separator = _separator(lines)
    if separator == " ":
        lines = [line.strip() + "\n" for line in lines]
    reader = _split(lines, separator)
    try:
        grid = _tidied(str(path), ((reader.line_num, row) for row in reader), separator)
    except csv.Error as error:
        raise InputError(
            f"{path}, row {reader.line_num}: {error}. Look for an unclosed quotation mark above."
        ) from None
    if grid.rows and grid.rows[-1][-1].count("\n") > 1:
        line = grid.lines[-1] - grid.rows[-1][-1].count("\n")
        raise InputError(f"{path}, row {line}: a quotation mark is never closed. Remove it.")
    return grid


def _split(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str]) -> str:
    """The mark that splits the most rows into the same number of cells."""
    filled = (line for line in lines if line.strip() and not line.startswith("# "))
    head = [re.sub(r'"[^"]*"', "", line) for line in islice(filled, 200)]

    def agreement(mark: str) -> int:
        widths = Counter(line.count(mark) for line in head if mark in line)
        # Rows of unequal length still count, or decimal commas could outvote them.
        return max(widths.values(), default=0) + 2 * widths.total()

    best = max("\t;,|", key=agreement)
    return best if agreement(best) > len(head) or not agreement(" ") > 2 * len(head) else " "


def _from_workbook(path: Path) -> Iterator[Grid]:
    try:
        with opening(path):
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    _check_megabytes(path, sum(part.file_size for part in archive.infolist()))
            book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            limits.check_cells(str(path), sheet.total_height * sheet.total_width)
            rows = (list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False))
            yield _tidied(f"{path}, sheet '{name}'", enumerate(rows, 1), sheet=name)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} cannot be opened as a workbook ({error}). Save it again as .xlsx or CSV."
        ) from None


def _from_frame(frame: pd.DataFrame) -> Grid:
    limits.check_cells("The frame", frame.size)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        unnamed = "date" if frame.index.dtype.kind == "M" else ""
        names = [unnamed if name is None else name for name in frame.index.names]
        repeated = all(name in frame.columns for name in names)
        frame = frame.reset_index(drop=repeated, names=names, allow_duplicates=True)
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    rows = (list(map(_text, row)) for row in [list(frame.columns), *cells])
    return _tidied("The frame", enumerate(rows))


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        text = str(cell).removesuffix(".0")  # A sheet holds mouse 1 as 1.0.
        return f"{text}0" if text[-4:-3] == "." else text  # Not to be taken for thousands.
    if hasattr(cell, "total_seconds"):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return str(cell)


def _tidied(
    source: str, rows: Iterable[tuple[int, Sequence[str]]], separator: str = "", sheet: str = ""
) -> Grid:
    grid = Grid(source, [], [], separator, sheet)
    for line, row in rows:
        cells = list(map(str.strip, row))
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].startswith("```"):
            grid.rows.append(cells)
            grid.lines.append(line)
            grid.written[line] = len(row)
    return grid
