"""Write a study in the plain form."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from glvpinn.core.arrays import Floats
from glvpinn.core.study import Study
from glvpinn.io.files import atomic_folder, write_csv
from glvpinn.io.reading.sources import DESIGN, READS, SEQUENCING

PLAIN_FILES = tuple(f"{stem}.csv" for stem in ("data", *DESIGN, READS, SEQUENCING))


def write_study(study: Study, folder: str | PathLike[str], overwrite: bool = False) -> None:
    """Write data.csv, whichever design files the study needs, and any reads behind its abundances.

    `read_study` judges them like any others. With `keep=study.taxa, abundances="absolute"` it
    also takes a taxon that is named like a covariate, and values that look like shares.
    """
    with atomic_folder(Path(folder).expanduser(), overwrite, PLAIN_FILES) as scratch:
        write_tables(study, scratch)


def write_tables(study: Study, folder: Path) -> None:
    """The caller sees to atomicity."""
    for name, table in plain_tables(study).items():
        write_csv(table, folder / name)


def plain_tables(study: Study) -> dict[str, pd.DataFrame]:
    """The tables of the plain form that have rows, by file name."""
    stated = study.detection_limits
    limits = pd.DataFrame({} if stated is None else {"taxon": study.taxa, "limit": stated})
    tables = (
        _data(study),
        _perturbations(study),
        _introductions(study),
        limits,
        *_sequenced(study),
    )
    return {name: table for name, table in zip(PLAIN_FILES, tables, strict=True) if len(table)}


def _index(study: Study) -> pd.DataFrame:
    rows = [(s.name, time, s.group) for s in study.subjects for time in s.times]
    return pd.DataFrame(rows, columns=["subject", "time", "group"])


def _data(study: Study) -> pd.DataFrame:
    index = _index(study)
    index = index if any(index.group) else index.drop(columns="group")
    values = np.concatenate([subject.abundances for subject in study.subjects])
    return pd.concat([index, pd.DataFrame(values, columns=list(study.taxa))], axis=1)


def _sequenced(study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The reads, and each sample's depth and totals. Both are empty unless all were sequenced."""
    reads, depths, totals = [], [], []
    for subject in study.subjects:
        if subject.sequencing is None or (counts := subject.reads) is None:
            return pd.DataFrame(), pd.DataFrame()
        reads.append(counts)
        depths.append(subject.sequencing.depths)
        totals.append(pd.DataFrame(subject.sequencing.totals))
    index = _index(study).drop(columns="group")
    measured = pd.concat(totals, ignore_index=True).rename(columns=lambda k: f"total_{k + 1}")
    return (
        pd.concat([index, _counts(np.concatenate(reads), study.taxa)], axis=1),
        pd.concat([index, _counts(np.concatenate(depths), ["depth"]), measured], axis=1),
    )


def _counts(values: Floats, columns: Sequence[str]) -> pd.DataFrame:
    """As whole numbers, where only rounding errors keep them from being that."""
    table = pd.DataFrame(values, columns=list(columns))
    whole = np.allclose(values, values.round(), 1e-12, 0, equal_nan=True)
    return table.round().astype("Int64") if whole else table


def _perturbations(study: Study) -> pd.DataFrame:
    shared = len({subject.perturbations for subject in study.subjects}) == 1
    rows = [
        (name, window.start, window.end, subject.name, window.dose)
        for name in study.perturbations
        for subject in study.subjects[: 1 if shared else None]
        for window in subject.perturbations
        if window.name == name
    ]
    table = pd.DataFrame(rows, columns=["name", "start", "end", "subject", "dose"])
    table["end"] = table.end.replace(np.inf, np.nan)
    unneeded = {"subject": shared, "dose": (table.dose == 1).all()}
    return table.drop(columns=[column for column, drop in unneeded.items() if drop])


def _introductions(study: Study) -> pd.DataFrame:
    words = {np.inf: "never", -np.inf: "start"}
    rows = [
        (subject.name, taxon, words.get(time, time))
        for subject in study.subjects
        for taxon, time, values in zip(
            study.taxa, subject.introductions.tolist(), subject.abundances.T, strict=True
        )
        # Unlisted, a taxon that is zero throughout would be read as never given.
        if time > -np.inf or not np.nan_to_num(values).any()
    ]
    return pd.DataFrame(rows, columns=["subject", "taxon", "time"])
