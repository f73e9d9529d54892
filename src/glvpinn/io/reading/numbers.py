"""Numbers as spreadsheets and people write them."""

import math
import re
from dataclasses import dataclass
from typing import Self

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "missing", "?", "."}
    | {"-", "--", "–", "—"}
)
FLAGS = {"true": 1.0, "yes": 1.0, "on": 1.0, "false": 0.0, "no": 0.0, "off": 0.0}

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

    @classmethod
    def of(cls, cells: str, separator: str, decimal: str | None) -> Self:
        """Judge from the other numbers among `cells`, which stand one a line."""
        if decimal:
            return cls(decimal == "point" or not separator, decimal == "comma")
        point = "." in cells and bool(_POINT.search(cells))
        comma = "," in cells and bool(_COMMA.search(cells))
        if point != comma:
            return cls(point or not separator, comma)
        european = separator == ";" and not point
        return cls(None if european else True, True if european else None)

    def parse(self, cell: str) -> float:
        """The number in `cell`, or NaN where it marks a gap."""
        if cell.casefold() in MISSING:
            return math.nan
        text = _POWER.sub("e", _SPACING.sub("", cell.replace("−", "-")))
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
        if not _NUMBER.fullmatch(text) or not abs(number := float(text)) < 1e100:
            raise NotANumber("is not a usable number. Correct it, or leave the cell empty.")
        return number


def is_number(cell: str) -> bool:
    try:
        return not math.isnan(NumberStyle(True, True).parse(cell))
    except NotANumber:
        return False
