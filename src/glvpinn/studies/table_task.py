"""What one table job does."""

from typing import Any

from glvpinn.core.settings import Settings
from glvpinn.studies.task import Series


class Row(Settings):
    """One method on one generator, with nothing left to look up."""

    name: str
    generator_name: str
    swept: dict[str, Any]
    told_ranges: bool
    series: Series
    method: dict[str, Any]  # settings that differ from the defaults, without `members`
    members: int
    simulations: int


class TableTask(Settings):
    """All that a table depends on, beside the contents of the files that it names."""

    rows: tuple[Row, ...]
    files: tuple[tuple[str, ...], ...]  # for each row
    reference: str | None
    paper: dict[str, tuple[float, float, float]]
    code: str
