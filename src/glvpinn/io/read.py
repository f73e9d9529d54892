"""Read a study from files or pandas frames."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from glvpinn.core import lookup
from glvpinn.core.errors import InputError
from glvpinn.core.settings import parse
from glvpinn.core.study import Study
from glvpinn.core.words import listing
from glvpinn.io.options import FILE_OPTIONS, NO_FILE, ReadOptions
from glvpinn.io.reading import design
from glvpinn.io.reading.absolute import RELATIVE_WARNING, absolute, is_counts, is_relative
from glvpinn.io.reading.assemble import assemble, chosen_subjects
from glvpinn.io.reading.features import read_features
from glvpinn.io.reading.grid import Grid, read_grids
from glvpinn.io.reading.plain import find_series, has_subjects, read_series
from glvpinn.io.reading.reads import check_not_reads, with_reads
from glvpinn.io.reading.samples import Samples
from glvpinn.io.reading.sources import DESIGN, READS, SEQUENCING, Sources, find_sources
from glvpinn.io.reading.summary import summarise
from glvpinn.io.reading.table import HEAD, Table

log = logging.getLogger(__name__)

Source: TypeAlias = str | PathLike[str] | pd.DataFrame


@dataclass(frozen=True, eq=False)
class Reading:
    """A study, and what was understood of its files."""

    study: Study
    lines: tuple[str, ...]
    warnings: tuple[str, ...] = ()  # belong in every result that comes from the study


def read_study(source: Source, **options: Any) -> Study:
    """Read a table, a BIOM file, a folder or a frame. Bad input raises `InputError`.

    The options are those of `ReadOptions`, and a frame may stand wherever they take a file.

    >>> study = read_study("mice.xlsx", perturbations="doses.csv", top=10)  # doctest: +SKIP
    """
    return read_and_log(source, options).study


def read_and_log(source: Source, options: Mapping[str, Any]) -> Reading:
    """`read` with the keywords of `read_study`, logging what was understood."""
    frames = {k: v for k, v in options.items() if k in FILE_OPTIONS and isinstance(v, pd.DataFrame)}
    rest = {key: value for key, value in options.items() if key not in frames}
    reading = read(source, parse(ReadOptions, rest), frames)
    for line in reading.lines:
        log.info("%s", line)
    for warning in reading.warnings:
        log.warning("%s", warning)
    return reading


def read(
    source: Source,
    options: ReadOptions | None = None,
    frames: Mapping[str, pd.DataFrame] | None = None,
) -> Reading:
    """`read_study`, with what was understood as lines of text."""
    options = options or ReadOptions()
    given: dict[str, Any] = {role: getattr(options, role) for role in FILE_OPTIONS}
    given = {role: file.expanduser() for role, file in given.items() if file} | dict(frames or {})
    declined = {
        role
        for role, file in given.items()
        if isinstance(file, Path) and str(file).lower() == NO_FILE
    }
    if isinstance(source, pd.DataFrame):
        data, sources = source, Sources(Path())
    elif isinstance(source, str | PathLike):
        sources = find_sources(Path(source).expanduser())
        data = sources.data
    else:
        raise InputError(f"Expected a path or a pandas frame, but got {type(source).__name__}.")
    check_not_reads(sources, options)
    nearby = [role for role in sources.companions if role not in (*given, READS, SEQUENCING)]
    found = {role: sources.only(role) for role in nearby if sources.is_layout}
    tables = {role: file for role, file in (found | given).items() if role not in declined}
    notes: list[str] = []
    samples, sheets = _samples(data, tables, given.keys() - declined, options, notes)
    tables = {role: sheet for role, sheet in sheets.items() if role not in declined} | tables
    for role in DESIGN:
        if isinstance(table := tables.get(role), Path | Grid):
            place = table.source if isinstance(table, Grid) else table
            notes.append(f"The {role.replace('_', ' ')} are read from {place}.")
    windows = design.flagged_windows(samples)
    if "perturbations" in tables:
        listed = design.read_perturbations(tables["perturbations"], samples, options, notes)
        windows = _without_doubles(windows, listed, notes) + listed
    elif samples.unclear and "perturbations" not in declined:
        raise InputError(
            f"{samples.source}: '{samples.unclear[0]}' changes within a subject, but not between 0 "
            "and a few doses. If it acts on growth, describe it with --perturbations, or write "
            "doses and name it with --perturbation-columns. If it names the subjects, pass "
            "--subject-column; otherwise --exclude it."
        )
    chosen = chosen_subjects(_described(samples, tables, options, notes), options)
    relative = is_relative(chosen, options)
    chosen = absolute(chosen, options, notes)
    study = assemble(_with_limits(chosen, samples, tables, options, notes), windows, options, notes)
    for role in (role for role in nearby if role in DESIGN and role not in tables):
        if not given.keys() & DESIGN:
            _check_forgotten(role, sources.companions[role][0], samples, options)
        cause = "it was not named" if role in FILE_OPTIONS else "the data file is not named data"
        notes.append(f"{sources.companions[role][0]} is not used, as {cause}.")
    warnings = [RELATIVE_WARNING] if relative else []
    study = with_reads(study, sources, options, notes, warnings)
    lines = (f"Read {samples.source}.", *notes, *summarise(study))
    return Reading(study, lines, tuple(warnings))


def _samples(
    data: Path | pd.DataFrame,
    tables: dict[str, Any],
    named: set[str],
    options: ReadOptions,
    notes: list[str],
) -> tuple[Samples, dict[str, Grid]]:
    """The samples, and any sheets of their workbook that are named like a design table."""

    def with_metadata() -> tuple[Samples, dict[str, Grid]]:
        return read_features(data, tables["metadata"], tables.get("qpcr"), options, notes), {}

    is_biom = isinstance(data, Path) and data.suffix.lower() == ".biom"
    named_counts = isinstance(data, Path) and data.stem.lower() == "counts"
    if "metadata" in tables and (
        "metadata" in named or is_biom or (named_counts and "qpcr" in named)
    ):
        return with_metadata()
    if is_biom or "qpcr" in named:
        raise InputError(
            "Sample IDs need a table of their subjects and times: give it with --metadata. "
            "In a table with its own times, name the totals with --total-column instead of --qpcr."
        )
    grids = list(read_grids(data))
    # Numbered samples look like times, so only a column of subjects shows a plain table.
    if named_counts and "metadata" in tables and not any(map(has_subjects, grids)):
        return with_metadata()
    sheets = {grid.sheet.lower(): grid for grid in grids if grid.sheet.lower() in DESIGN}
    candidates = [grid for grid in grids if grid.rows and grid not in sheets.values()]
    if options.sheet:
        titles = [grid.sheet for grid in grids if grid.sheet]
        if not titles:
            raise InputError(f"--sheet is for workbooks, and {grids[0].source} is not one.")
        title = lookup.look_up(options.sheet, titles, f"{data}, --sheet", "sheet")
        candidates = [grid for grid in candidates if grid.sheet == title]
    for grid in candidates:
        if (table := find_series(grid, options, notes)) is not None:
            if others := [other.sheet for other in candidates if other is not grid]:
                _check_single(table, [o for o in candidates if o is not grid])
                notes.append(f"Other sheets are not read (see --sheet): {listing(others)}.")
            samples = read_series(table, options, notes)
            _check_unused(samples, tables, options, notes)
            return samples, sheets
    if not candidates:
        raise InputError(f"{grids[0].source} is empty.")
    if "metadata" in tables:
        return with_metadata()
    widest = max(candidates[0].rows[:20], key=len)
    wanted = f"'{options.time_column}'" if options.time_column else "of times"
    raise InputError(
        f"{candidates[0].source} has no column {wanted} among "
        f"{listing((cell[:30] for cell in widest), 12)}. Call it 'time' in a header row, "
        "name it with --time-column, or describe the sample IDs with --metadata."
    )


def _check_unused(
    samples: Samples, tables: dict[str, Any], options: ReadOptions, notes: list[str]
) -> None:
    """A table with its own times has no use for the files that describe sample IDs."""
    bare = "total" not in samples.index and options.abundances == "auto"
    if "qpcr" in tables and bare and is_counts(samples.values):
        raise InputError(
            f"{tables['qpcr']} lies beside {samples.source}, whose whole numbers may be reads. "
            "A table with its own times needs its totals in a column, such as 'qPCR'. Copy them "
            f"there, or pass --qpcr {NO_FILE} to take the values for cell counts."
        )
    for role in ("metadata", "qpcr"):
        if role in tables:
            notes.append(f"{tables[role]} is not used, as the data have their own times.")


def _check_single(table: Table, others: list[Grid]) -> None:
    """With one sheet a subject, reading the first would quietly drop most of the study."""
    for grid in others:
        if any(set(table.header) - {""} == set(row) - {""} for row in grid.rows[:HEAD]):
            raise InputError(
                f"{table.source} has the same columns as the sheet '{grid.sheet}'. Choose one "
                "with --sheet, or put all rows on one sheet, with a column 'subject'."
            )


def _without_doubles(
    flagged: design.Windows, listed: design.Windows, notes: list[str]
) -> design.Windows:
    """A table of perturbations overrules a column that flags the same one."""
    known = {lookup.loose(window.name) for _, window in listed}
    spans = {(subject, window.start, window.end) for subject, window in listed}
    new = {
        window.name
        for subject, window in flagged
        if lookup.loose(window.name) not in known
        and (subject, window.start, window.end) not in spans
    }
    if doubles := sorted({window.name for _, window in flagged} - new):
        notes.append(f"The table of perturbations stands in for {listing(doubles)}.")
    return [(subject, window) for subject, window in flagged if window.name in new]


def _described(
    samples: Samples, tables: dict[str, Any], options: ReadOptions, notes: list[str]
) -> Samples:
    if "introductions" not in tables:
        return samples
    listed = design.read_introductions(tables["introductions"], samples, options, notes)
    return replace(samples, introductions=samples.introductions | listed)


def _with_limits(
    chosen: Samples, whole: Samples, tables: dict[str, Any], options: ReadOptions, notes: list[str]
) -> Samples:
    stated = dict(chosen.limits)
    if "detection_limits" in tables:
        stated |= design.read_limits(tables["detection_limits"], whole, options, notes)
    if isinstance(options.detection_limit, dict):
        for name, limit in options.detection_limit.items():
            stated[lookup.look_up(name, whole.taxa, "detection_limit", "taxon")] = limit
    elif options.detection_limit:
        stated = dict.fromkeys(chosen.taxa, options.detection_limit)
    return replace(chosen, limits=stated)


def _check_forgotten(role: str, file: Path, samples: Samples, options: ReadOptions) -> None:
    """Stop where an unnamed design file beside the data fits them: it may or may not be theirs."""
    readers: dict[str, Callable[..., Any]] = {
        "perturbations": design.read_perturbations,
        "introductions": design.read_introductions,
    }
    if role not in readers:
        return
    try:
        entries = readers[role](file, samples, options, [])
    except InputError:
        return
    if role == "perturbations":
        first, last = samples.index.time.min(), samples.index.time.max()
        entries = [window for _, window in entries if window.start < last and window.end > first]
    if entries:
        raise InputError(
            f"{file} lies beside {samples.source} and fits it, but was not named. Pass --{role} "
            f"{file} to use it, or --{role} {NO_FILE} to fit without it."
        )
