"""A model fitted to some of its subjects, and how well it predicts the others."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.study import Subject
from glvpinn.estimators.grey_box.model import ROUNDS, Fitted
from glvpinn.inference.grid import Grid
from glvpinn.inference.search import Peak

PREDICTING_ROUNDS = 3
AT_NODES = ("path", "influences", "sample_offsets", "doubt")


def refitted_to(whole: Fitted, subjects: Sequence[Subject]) -> Fitted:
    model, state = whole.peak.model, whole.peak.state
    grid = _only(model.grid, subjects)
    return whole.climbed(replace(model, grid=grid), state.moved(model.grid, grid), ROUNDS)


def predictives(fitted: Fitted, others: Sequence[Subject], whole: Peak) -> Floats:
    """The log density of each other subject's readings, averaged over the parameters.

    That is what the subject adds to the log evidence. At the peak alone, a model would lose by its
    own uncertainty, and the larger one more. `whole` gives a first guess at the subject's path.
    """
    model, state = fitted.peak.model, fitted.peak.state
    evidences = [fitted.climbed(model, state, PREDICTING_ROUNDS, learn=False).evidence]
    for subject in others:
        grid = _only(whole.model.grid, [*model.grid.scaled.study.subjects, subject])
        guess = whole.state.moved(whole.model.grid, grid)
        ends = dict.fromkeys(AT_NODES, len(state.path)) | {"offsets": len(state.offsets)}
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(state, name), getattr(guess, name)[end:]])
            for name, end in ends.items()
        }
        both = replace(model, grid=grid), replace(state, **joined)
        evidences.append(fitted.climbed(*both, PREDICTING_ROUNDS, learn=False).evidence)
    return np.array(evidences[1:]) - evidences[0]


def _only(grid: Grid, subjects: Sequence[Subject]) -> Grid:
    """In this order, with their nodes, units and time courses as they are."""
    places = np.array([grid.scaled.study.subjects.index(subject) for subject in subjects])
    nodes = np.concatenate([np.arange(*grid.starts[place : place + 2]) for place in places])
    values = {field.name: getattr(grid, field.name) for field in fields(grid)}
    kept = {name: value[nodes] for name, value in values.items() if isinstance(value, np.ndarray)}
    kept["subject"] = np.arange(len(places)).repeat(np.diff(grid.starts)[places])
    return replace(grid, scaled=grid.scaled.only(subjects), **kept)
