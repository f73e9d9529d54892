"""How to read a study. Import-light, because config checks and `--help` load it."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PositiveFloat, PositiveInt

from glvpinn.core.settings import Settings

NO_FILE = "none"
FILE_OPTIONS = ("perturbations", "introductions", "metadata", "qpcr")


def _listed(names: Any) -> Any:
    if isinstance(names, str):
        return tuple(name.strip() for name in names.split(",") if name.strip())
    return names


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class ReadOptions(Settings):
    """What a data file leaves open. Lists of names may also be one text with commas."""

    perturbations: Path | None = None
    """Table of name, start, end and optionally subject and dose; `none` ignores any nearby."""
    introductions: Path | None = None
    """Table of subject, taxon and time (or `never`); `none` ignores any nearby."""
    metadata: Path | None = None
    """Table of each sample's subject and time, for BIOM and other tables with sample IDs."""
    qpcr: Path | None = None
    """Table of sample IDs and total abundances, which turn read counts into abundances."""
    sheet: str | None = None
    """The sheet of a workbook; by default the first with a time series."""
    subject_column: Names = ()
    """The column, or the columns together, that name the subject."""
    time_column: str | None = None
    """The column of times or dates."""
    group_column: str | None = None
    """The column that marks subjects of one design."""
    taxon_column: str | None = None
    """In a long table, the column of taxon names."""
    value_column: str | None = None
    """In a long table, the column of abundances."""
    total_column: Names = ()
    """The column of total abundance, such as qPCR, or several to average."""
    perturbation_columns: Names = ()
    """Columns that hold a perturbation's dose from each sample to the next."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where a number such as 1,234 could be read both ways."""
    date_order: Literal["dmy", "mdy"] | None = None
    """Whether the day or the month comes first, where 01/02/2024 could be either."""
    abundances: Literal["auto", "absolute", "relative"] = "auto"
    """`auto` refuses proportions and bare read counts; `relative` fits them with a warning."""
    detection_limit: PositiveFloat | dict[str, PositiveFloat] | None = None
    """The least abundance that can be detected: one number, or one for each taxon."""
    subjects: Names = ()
    """Use only these subjects."""
    exclude_subjects: Names = ()
    """Leave out these subjects."""
    exclude: Names = ()
    """Leave out these columns or taxa."""
    top: PositiveInt | None = None
    """Keep this many of the most abundant taxa, and beside them any kept or introduced ones."""
    keep: Names = ()
    """Taxa to keep whatever their abundance or name."""
