"""Rank all candidates at once, by their Bayes factors in the model linearised at its peak."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from glvpinn.core.arrays import Floats
from glvpinn.estimators.grey_box.library import Family
from glvpinn.estimators.grey_box.likelihood import Part
from glvpinn.estimators.grey_box.model import Model
from glvpinn.estimators.posterior.kalman import WEIGHT
from glvpinn.estimators.posterior.likelihood import Likelihood
from glvpinn.estimators.posterior.optimise import Point


class Offer(NamedTuple):
    gain: float  # in log evidence
    part: Part


def step_states(likelihood: Likelihood, point: Point) -> Floats:
    """(taxa, steps): the filter's abundances halfway through each of its steps."""
    likelihood.value(point.theta, point.levels)
    tape = likelihood.tape
    return tape.stages[: tape.steps[-1], 1:3].mean(axis=1).T.clip(0)


def screen(model: Model, families: list[Family], target: int | None = None) -> list[Offer]:
    """The best new candidate of each family for each target, or for one.

    Each is judged by its target's own readings, with that target's other parameters free to move.
    """
    likelihood, point = model.likelihood, model.point
    x = step_states(likelihood, point)
    features = [_between_nodes(f.features(x, likelihood.scaled), likelihood) for f in families]
    trials = np.vstack([block.reshape(-1, block.shape[-1]) for block in features]).T
    errors = likelihood.own_errors(point.levels) * np.sqrt(likelihood.tape.nodes[:, WEIGHT])
    mean, precision = model.prior.normal(point.hierarchy)
    free, pace = model.prior.knowledge.free, np.exp(point.hierarchy.log_pace)
    ends = np.cumsum([block.shape[0] * block.shape[1] for block in features])
    held = {part.term.identity for part in likelihood.parts}
    offers = []
    for row, jacobian in enumerate(likelihood.jacobians(point.theta, point.levels, 1, trials)):
        if target not in (None, row):
            continue
        present, new = np.hsplit(jacobian, [point.theta.shape[1]])
        present = present * free[row]
        residuals = errors[:, row] + present @ (point.theta[row] - mean[row])
        root = cholesky(present.T @ present + np.diag(precision[row]), lower=True)
        projector = solve_triangular(root, present.T, lower=True)
        explained = projector @ new
        pulls = new.T @ residuals - explained.T @ (projector @ residuals)
        blocks = (np.split(array, ends[:-1]) for array in (new.T, explained.T, pulls))
        for family, block, *arrays in zip(families, features, *blocks, strict=True):
            whole, known, pull = (array.reshape(*block.shape[:2], -1) for array in arrays)
            sds = pace * np.array(family.sds)
            gains = _gains(whole @ whole.mT - known @ known.mT, pull[..., 0], sds)
            taken = [(p.term.form, row, p.term.sources) in held for p in family.parts]
            gains[~family.allowed[:, row] | taken] = -np.inf
            best, sd = np.unravel_index(gains.argmax(), gains.shape)
            part = family.parts[best]
            scale = np.where(np.arange(len(part.sd)) < block.shape[1], sds[sd], 1)
            part = replace(part, term=replace(part.term, target=row), sd=part.sd * scale)
            offers.append(Offer(float(gains.max()), part))
    return offers


def _between_nodes(features: Floats, likelihood: Likelihood) -> Floats:
    """From values at the steps to their means over the way to each node."""
    tape = likelihood.tape
    areas = np.nan_to_num(features) * tape.length[: tape.steps[-1]]
    totals = np.pad(areas.cumsum(axis=-1), [(0, 0), (0, 0), (1, 0)])[..., tape.steps]
    return np.diff(totals) / np.where(likelihood.course.span > 0, likelihood.course.span, 1)


def _gains(curvatures: Floats, pulls: Floats, sds: Floats) -> Floats:
    """(candidates, sds): log Bayes factors of linear coefficients with these prior SDs."""
    values, axes = np.linalg.eigh(curvatures)
    growth = 1 + values.clip(0)[..., None] * sds**2
    squares = np.vecmat(pulls, axes)[..., None] ** 2 * sds**2
    return np.sum(squares / growth - np.log(growth), axis=1) / 2
