"""Times written as numbers, labels such as 'Day 3', durations or dates."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.io.reading import names
from glvpinn.io.reading.numbers import MISSING, NotANumber, is_number
from glvpinn.io.reading.table import Table

_UNIT = r"(t|tp|time|d|days?|h|hrs?|hours?|w|wks?|weeks?|min|minutes?|months?|y|years?)"
_LABELLED = re.compile(rf"(?:{_UNIT}(?:[ _]*|-(?=-)))?(-?\d+(?:[.,]\d+)?)(?:[ _]*{_UNIT})?", re.I)
_HYPHENATED = re.compile(rf"{_UNIT}-", re.I)
_HEADING_UNIT = re.compile(
    r"(?:time(?:in)?|start|end)?"
    r"(s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|hpi|d|days?|dpi|wks?|weeks?|months?|years?)"
)
_UNITS = ("seconds", "minutes", "hours", "days", "weeks", "months", "years")
_DURATION = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_FULL_DATE = re.compile(r"\d{4}[/.-]\d\d?|\d.*[a-z]{3}.*\d|[a-z]{3}.*\d{4}|^\d{8}$", re.I)


@dataclass(frozen=True)
class Clock:
    """How the data tell time, so that perturbations and introductions can be read alike."""

    date_order: str | None = None
    origin: pd.Timestamp | None = None  # set where the data have dates
    unit: str = ""  # one of _UNITS, where the data state it
    hyphen: Literal["separator", "minus", "unknown"] | None = None  # in 'Day-1'; the data decide
    staggered: bool = False  # dated subjects begin on different days


def is_time(cell: str) -> bool:
    return is_number(cell) or bool(_LABELLED.fullmatch(cell) or is_duration(cell) or is_date(cell))


def is_duration(cell: str) -> bool:
    return bool(_DURATION.fullmatch(cell))


def is_date(cell: str) -> bool:
    if len(cell) > 60 or is_number(cell):
        return False
    return bool(_DAY_OR_MONTH_FIRST.match(cell) or _FULL_DATE.search(cell))


def read_times(
    table: Table, column: str, clock: Clock, words: dict[str, float] | None = None
) -> tuple[Floats, Clock]:
    """Times, with NaN for a gap; dates become days since the clock's origin, durations hours."""
    cells = table.text(column)
    known = dict.fromkeys(MISSING, np.nan) | (words or {})
    values = {cell: known[cell.casefold()] for cell in set(cells) if cell.casefold() in known}
    rest = [cell for cell in dict.fromkeys(cells) if cell not in values]

    def fault(cell: str, cause: str) -> InputError:
        return InputError(f"{table.where(cells.index(cell), column)}: '{cell[:60]}' {cause}")

    compact = "date" in names.key(column) or clock.origin is not None
    dates = [c for c in rest if is_date(c) or (compact and re.fullmatch(r"(19|20)\d{6}", c))]
    if dates and len(dates) < len(rest):
        others = sorted(set(rest) - set(dates), key=rest.index)
        odd = dates[0] if len(dates) < len(others) else others[0]
        raise fault(odd, "is unlike the other times. Use dates throughout, or numbers.")
    try:
        if dates:
            stamps, order = _dates(dates, clock.date_order)
            origin = stamps.min() if clock.origin is None else clock.origin
            clock = replace(clock, origin=origin, date_order=order, unit="days", hyphen="unknown")
            values |= dict(zip(dates, (stamps - origin) / pd.Timedelta(days=1), strict=True))
        else:
            clock = replace(clock, hyphen=clock.hyphen or _hyphen(rest))
            values |= {cell: _elapsed(cell, table, clock) for cell in rest}
            clock = _with_unit(clock, rest, table.with_unit(column))
    except _BadTime as error:
        raise fault(*error.args) from None
    return np.array([values[cell] for cell in cells], dtype=float), clock


def check_midnight(table: Table, column: str, hours: Floats, series: list[Sequence[str]]) -> None:
    """Refuse times of day that step back within a series: that may be the next day."""
    if hours.max() >= 24 or not all(map(is_duration, table.raw(column))):
        return
    for _, own in pd.Series(hours).groupby(list(map(np.array, series))):
        steps, levels = np.diff(own), np.unique(own)
        backwards = (steps <= 0).all() and len(levels) > 2
        # Counted from 0:00, with the longest pause across midnight: the order does not matter.
        elapsed = levels[0] == 0 and 24 - levels[-1] > np.diff(levels).max(initial=0)
        if (steps < 0).any() and not (backwards or elapsed):
            row = own.index[np.argmax(steps < 0) + 1]
            raise InputError(
                f"{table.where(row, column)}: '{table.raw(column)[row]}' follows a later time, "
                "so it may be on the next day. Add a column of dates, or count on past midnight, "
                "as in 26:00. If all times are of one day, sort the rows by time."
            )


class _BadTime(Exception):
    """The cell, and the rest of a sentence about it."""


def _hyphen(cells: Sequence[str]) -> Literal["separator", "minus", "unknown"]:
    """Day-0, Day-1, Day-2 count upwards; beside Day0 and Day1, Day-1 is the day before."""
    joined = [cell for cell in cells if _HYPHENATED.match(cell)]
    if not joined:
        return "unknown"
    zero = any(cell.endswith("-0") for cell in joined)
    return "separator" if zero or len(joined) == len(cells) else "minus"


def _with_unit(clock: Clock, cells: Sequence[str], heading: str) -> Clock:
    """The unit that cells state, or else their heading, must be the clock's if that has one."""
    stated = {cell: unit for cell in cells if (unit := _unit_of_cell(cell))}
    if cells and not stated and (unit := _unit_of_heading(heading)):
        stated = {cells[0]: unit}
    for cell, unit in stated.items():
        if clock.unit and unit != clock.unit:
            cause = f"is in {unit}, another unit than the data's {clock.unit}. Use one unit."
            raise _BadTime(cell, cause)
        if not clock.unit:
            clock = replace(clock, unit=unit)
    return clock


def _unit_of_cell(cell: str) -> str:
    if labelled := _LABELLED.fullmatch(cell):
        return _unit(labelled[3] or labelled[1] or "")
    return "hours" if is_duration(cell) else ""


def _unit_of_heading(heading: str) -> str:
    # In 'Day of sampling (h)', the brackets know best.
    words = re.findall("[a-z]+", f"{heading.partition('(')[2]} {heading}".casefold())
    return next((_unit(found[1]) for found in map(_HEADING_UNIT.fullmatch, words) if found), "")


def _unit(word: str) -> str:
    start = word.casefold()[: 2 if word.startswith(("m", "M")) else 1]
    return next((unit for unit in _UNITS if start and unit.startswith(start)), "")


def _elapsed(cell: str, table: Table, clock: Clock) -> float:
    if duration := _DURATION.fullmatch(cell):
        hours, minutes, seconds = (float(part or 0) for part in duration.groups())
        return hours + minutes / 60 + seconds / 3600
    number = cell
    if labelled := _LABELLED.fullmatch(cell):
        number = labelled[2]
        if _HYPHENATED.fullmatch(cell[: labelled.start(2) + 1]) and number != "-0":
            if clock.hyphen == "unknown":
                raise _BadTime(cell, f"may mean {number[1:]} or {number}. Write only the number.")
            number = number[1:] if clock.hyphen == "separator" else number
    try:
        return table.style.parse(number) + 0.0  # not -0.0
    except NotANumber as error:
        cause = "is not a time. Write a number, or a date such as 2024-03-31."
        raise _BadTime(cell, str(error) if is_number(number) else cause) from None


def _dates(cells: Sequence[str], order: str | None) -> tuple[pd.DatetimeIndex, str | None]:
    unclear = [found for cell in cells if (found := _DAY_OR_MONTH_FIRST.match(cell))]
    if unclear and order is None:
        # Dotted dates are written day first wherever they are used.
        if any(int(found[1]) > 12 or found[2] == "." for found in unclear):
            order = "dmy"
        elif any(int(found[3]) > 12 for found in unclear):
            order = "mdy"
        elif both := [found.string for found in unclear if int(found[1]) != int(found[3])]:
            cause = "may have the day or the month first. Pass --date-order dmy or mdy."
            raise _BadTime(both[0], cause)
    # pandas would swap day and month in a cell that does not fit, so they are put in ISO order.
    iso = r"\4-\3-\1" if order == "dmy" else r"\4-\1-\3"
    spelt = {found.string: _with_century(found, iso) for found in unclear}
    with warnings.catch_warnings(action="ignore"):
        stamps = pd.to_datetime(
            [spelt.get(cell, cell) for cell in cells], format="mixed", utc=True, errors="coerce"
        )
    wrong = [found.string for found in unclear if int(found[3 if order == "dmy" else 1]) > 12]
    wrong += [cell for cell, stamp in zip(cells, stamps, strict=True) if not stamp.year > 1600]
    if wrong:
        raise _BadTime(wrong[0], "is not a date like the others. Write it as in 2024-03-31.")
    return stamps, order


def _with_century(found: re.Match[str], template: str) -> str:
    century = "" if len(found[4]) == 4 else "19" if int(found[4]) >= 69 else "20"
    return century + found.expand(template) + found.string[found.end() :]
