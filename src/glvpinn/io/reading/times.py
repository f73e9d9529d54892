"""Times written as numbers, labels such as 'Day 3', durations or dates."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.io.reading import names
from glvpinn.io.reading.numbers import MISSING, NotANumber, is_number
from glvpinn.io.reading.table import Table

_UNIT = r"(t|tp|time|d|days?|h|hrs?|hours?|w|wks?|weeks?|min|minutes?|months?|y|years?)"
_LABELLED = re.compile(rf"(?:{_UNIT}[ _]*)?(-?\d+(?:[.,]\d+)?)(?:[ _]*{_UNIT})?", re.I)
_DURATION = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_FULL_DATE = re.compile(r"\d{4}[/.-]\d\d?|\d.*[a-z]{3}.*\d|[a-z]{3}.*\d{4}|^\d{8}$", re.I)


@dataclass(frozen=True)
class Clock:
    """How the data tell time, so that perturbations and introductions can be read alike."""

    date_order: str | None = None
    origin: pd.Timestamp | None = None  # set where the data have dates
    unit: str = ""  # as in the data's labels, such as 'day'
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
            clock = replace(clock, origin=origin, date_order=order)
            values |= dict(zip(dates, (stamps - origin) / pd.Timedelta(days=1), strict=True))
        else:
            for cell in rest:
                values[cell], clock = _elapsed(cell, table, clock)
    except _BadTime as error:
        raise fault(*error.args) from None
    return np.array([values[cell] for cell in cells], dtype=float), clock


class _BadTime(Exception):
    """The cell, and the rest of a sentence about it."""


def _elapsed(cell: str, table: Table, clock: Clock) -> tuple[float, Clock]:
    if duration := _DURATION.fullmatch(cell):
        hours, minutes, seconds = (float(part or 0) for part in duration.groups())
        return hours + minutes / 60 + seconds / 3600, clock
    number = cell
    if labelled := _LABELLED.fullmatch(cell):
        number = labelled[2]
        unit = (labelled[3] or labelled[1] or "t").casefold()
        if not unit.startswith("t"):
            if clock.unit and not clock.unit.startswith(unit[: 2 if unit[0] == "m" else 1]):
                raise _BadTime(cell, f"is in another unit than '{clock.unit}'. Use one unit.")
            clock = replace(clock, unit=unit)
    try:
        return table.style.parse(number), clock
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
