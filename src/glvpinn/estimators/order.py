"""Fit with taxa, subjects and perturbations sorted by name, so that order changes no result."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from glvpinn.core.arrays import Indices
from glvpinn.core.fit import Fit
from glvpinn.core.study import Study


def in_name_order(fit_to: Callable[[Study], Fit], study: Study) -> Fit:
    """The fit comes back in the order of `study`."""
    subjects = [subject.name for subject in study.subjects]
    orders = [_by_name(names) for names in (study.taxa, subjects, study.perturbations)]
    fit = fit_to(study.reordered(*orders))
    return replace(fit.reordered(*map(np.argsort, orders)), study=study)


def _by_name(names: Sequence[str]) -> Indices:
    """Numbers within names count by value, so taxon_9 comes before taxon_10."""
    padded = [(re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name) for name in names]
    return np.array(sorted(range(len(names)), key=padded.__getitem__), dtype=int)
