"""Write a study in the plain form."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from glvpinn.core.study import Study
from glvpinn.io.files import atomic_folder, write_csv

PLAIN_FILES = ("data.csv", "perturbations.csv", "introductions.csv", "detection_limits.csv")


def write_study(study: Study, folder: str | PathLike[str], overwrite: bool = False) -> None:
    """Write data.csv and whichever design files the study needs.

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
    tables = (_data(study), _perturbations(study), _introductions(study), limits)
    return {name: table for name, table in zip(PLAIN_FILES, tables, strict=True) if len(table)}


def _data(study: Study) -> pd.DataFrame:
    rows = [(s.name, s.group, time) for s in study.subjects for time in s.times]
    index = pd.DataFrame(rows, columns=["subject", "group", "time"])
    values = np.concatenate([subject.abundances for subject in study.subjects])
    labels = ["subject", "time", "group"] if any(index.group) else ["subject", "time"]
    return pd.concat([index[labels], pd.DataFrame(values, columns=list(study.taxa))], axis=1)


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
