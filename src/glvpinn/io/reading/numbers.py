"""Numbers as spreadsheets and people write them."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from glvpinn.core.arrays import Floats

LARGEST = 1e100
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "missing", "?", "."}
    | {"-", "--", "–", "—"}
)
FLAGS = {"true": 1.0, "yes": 1.0, "on": 1.0, "false": 0.0, "no": 0.0, "off": 0.0}

_ASCII = str.maketrans("−\uff0e\uff0c\uff0d", "-.,-")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])(?:\d{2,3}\1)*\d{3}(?!\1)(?:[.,]\d*)?")
_SPACING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))|\s*%$|^'")
_POWER = re.compile(r"\s*[x×*]\s*10\^")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def _proof(mark: str, other: str) -> re.Pattern[str]:
    """Lines that can only be a number with the decimal mark `mark`."""
    fraction = rf"(?![1-9]\d{{0,2}}[{mark}]\d{{3}}%?$)\d*[{mark}]\d+(?:[eE][+-]?\d+)?"
    grouped = rf"\d{{1,3}}(?:[{other}]\d{{3}})+(?:[{other}]\d{{3}}|[{mark}]\d+)"
    return re.compile(rf"^[+-]?(?:{fraction}|{grouped})%?$", re.MULTILINE)


_POINT, _COMMA = _proof(".", ","), _proof(",", ".")


class NotANumber(ValueError):
    """The message continues a sentence that begins with the cell's text."""


@dataclass(frozen=True)
class NumberStyle:
    """How a table means 1.234 and 1,234: as a fraction, as thousands, or (None) either."""

    point_is_decimal: bool | None = True
    comma_is_decimal: bool | None = None
    assumed: bool = False  # nothing in the table shows what its points mean

    @classmethod
    def of(cls, cells: str, separator: str, decimal: str | None) -> Self:
        """Judge from the other numbers among `cells`, which stand one a line."""
        if decimal:
            return cls(decimal == "point", decimal == "comma")
        point = "." in cells and bool(_POINT.search(cells))
        comma = "," in cells and bool(_COMMA.search(cells))
        if point != comma:
            return cls(point, comma)
        european = separator == ";" and not point
        return (
            cls(None, True)
            if european
            else cls(assumed=separator == "\t" and "." in cells and not point)
        )

    def for_column(self, cells: Iterable[str]) -> Self:
        """Among whole numbers such as 834, a reading of 3.368 may well be thousands."""
        if self.assumed and {len(cell) for cell in cells if cell.isdigit()} & {2, 3}:
            return replace(self, point_is_decimal=None)
        return self

    def parse_plain(self, cells: list[str]) -> Floats | None:
        """The fast way through a column of ordinary numbers and gaps, or None for any other."""
        if not self.point_is_decimal and "." in "".join(cells):
            return None
        if self.comma_is_decimal:
            cells = [cell.replace(",", ".") for cell in cells]
        try:
            values = np.array([math.nan if cell in ("", "NA") else float(cell) for cell in cells])
        except ValueError:
            return None
        return None if (np.abs(values) >= LARGEST).any() else values

    def parse(self, cell: str) -> float:
        """The number in `cell`, or NaN where it marks a gap."""
        if cell.casefold() in MISSING:
            return math.nan
        text = _POWER.sub("e", _SPACING.sub("", cell.translate(_ASCII)))
        text = re.sub(r"^10\^", "1e", text)
        if either := _EITHER.fullmatch(text):
            decimal = self.point_is_decimal if either[1] == "." else self.comma_is_decimal
            if decimal is None:
                raise NotANumber(
                    "may have a decimal mark or a thousands separator. "
                    "Pass --decimal point or --decimal comma."
                )
            text = text if decimal else text.replace(either[1], "")
        elif grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        text = text.replace(",", ".")
        if not _NUMBER.fullmatch(text) or not abs(number := float(text)) < LARGEST:
            raise NotANumber("is not a usable number. Correct it, or leave the cell empty.")
        return number


def is_number(cell: str) -> bool:
    try:
        return not math.isnan(NumberStyle(True, True).parse(cell))
    except NotANumber:
        return False
