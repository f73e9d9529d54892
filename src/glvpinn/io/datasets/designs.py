"""What the papers say about each design, and their files do not."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.study import Study, Subject
from glvpinn.io.options import ReadOptions
from glvpinn.io.read import read


def stein2013(file: Path) -> Study:
    study = read(file, ReadOptions(subject_column=("ID",), group_column="Population")).study
    pathogen = np.array(study.taxa) == "Clostridium_difficile"

    def introductions(mouse: Subject) -> Floats:
        # Mouse 8 is the one undosed mouse in which the pathogen was found.
        arrival = 2.0 if mouse.group == "3" else -np.inf if mouse.name == "8" else np.inf
        return np.where(pathogen, arrival, -np.inf)

    return _designed(study, introductions, "clindamycin")


def bucci2016_diet(file: Path) -> Study:
    study = read(file).study
    return _designed(study, lambda _: np.full(len(study.taxa), -np.inf), "diet")


def baranwal2022(file: Path) -> Study:
    metabolites = ("Butyrate", "Acetate", "Lactate", "Succinate")
    study = read(file, ReadOptions(exclude=metabolites)).study
    study = replace(study, taxa=tuple(taxon.removesuffix("_OD") for taxon in study.taxa))
    # A community's name lists the species that were inoculated.
    return _designed(
        study, lambda flask: np.where(np.isin(study.taxa, flask.name.split("-")), -np.inf, np.inf)
    )


def _designed(study: Study, introductions: Callable[[Subject], Floats], name: str = "") -> Study:
    """`study` with these introductions, and with `name` for its one perturbation."""
    subjects = []
    for subject in study.subjects:
        windows = tuple(replace(window, name=name) for window in subject.perturbations)
        subject = replace(subject, introductions=introductions(subject), perturbations=windows)
        subjects.append(replace(subject, abundances=subject.abundances * subject.present))
    return replace(study, subjects=tuple(subjects), perturbations=(name,) if name else ())


BUILDERS = {build.__name__: build for build in (stein2013, bucci2016_diet, baranwal2022)}
