"""Ridge regression of log differences on abundances (Stein et al. 2013, PLoS Comput Biol)."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from pydantic import Field, PositiveFloat

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.fit import Fit
from glvpinn.core.parameters import Parameters
from glvpinn.core.settings import Settings
from glvpinn.core.study import FLOOR, Study, Subject
from glvpinn.estimators.interface import Estimator

FOLDS = 5
MOST_LEFT_OUT_SINGLY = 10
BLOCKS = ("growth", "interactions", "susceptibility")
WIDE = tuple(10.0**power for power in range(-7, 5))
NARROW = tuple(10.0**power for power in range(-3, 5))


class RidgeSettings(Settings):
    """Regresses log differences on abundances, with penalties chosen by cross-validation."""

    growth_penalties: tuple[PositiveFloat, ...] = Field(NARROW, min_length=1, max_length=30)
    """Candidates for the penalty on μ."""
    interaction_penalties: tuple[PositiveFloat, ...] = Field(WIDE, min_length=1, max_length=30)
    """Candidates for the penalty on M, for abundances divided by their median total."""
    susceptibility_penalties: tuple[PositiveFloat, ...] = Field(NARROW, min_length=1, max_length=30)
    """Candidates for the penalty on ε."""


@dataclass(frozen=True, eq=False)
class Slopes:
    """One row for each interval between two sampling times."""

    predictors: Floats  # (intervals, 1 + taxa + perturbations), laid out as [μ | M | ε]
    slopes: Floats  # (intervals, taxa): of log abundance, and NaN where there is none


def regress(data: Slopes, penalties: tuple[float, float, float]) -> Parameters:
    """Stein's F Yᵀ (Y Yᵀ + D)⁻¹, with one penalty each for μ, M and ε."""
    taxa, width = data.slopes.shape[1], data.predictors.shape[1]
    diagonal = np.diag(np.repeat(penalties, [1, taxa, width - 1 - taxa]))
    matrix = np.zeros((taxa, width))
    for rows, targets in _alike_targets(data):
        x, y = data.predictors[rows], data.slopes[rows][:, targets]
        matrix[targets] = np.linalg.solve(x.T @ x + diagonal, x.T @ y).T
    return Parameters.from_matrix(matrix)


def fit_ridge(study: Study, settings: RidgeSettings, seed: int) -> Fit:
    scale = study.median_total
    parts = [_slopes(study, subject, scale) for subject in study.subjects]
    data = Slopes(np.vstack([p.predictors for p in parts]), np.vstack([p.slopes for p in parts]))
    if np.isnan(data.slopes).all():
        return Fit.without_estimate(study, "failed", "No taxon was measured at two times in a row.")
    # Doses in the user's unit would otherwise decide how strongly ε is penalised.
    doses = np.abs(data.predictors[:, 1 + len(study.taxa) :]).max(axis=0)
    doses[doses == 0] = 1
    data.predictors[:, 1 + len(study.taxa) :] /= doses
    penalties = choose_penalties(data, _folds([len(part.slopes) for part in parts]), settings)
    growth, interactions, susceptibility = regress(data, penalties).blocks
    return Fit(
        study,
        Parameters(growth, interactions / scale, susceptibility / doses),
        diagnostics={"penalties": dict(zip(BLOCKS, penalties, strict=True))},
    )


def _slopes(study: Study, subject: Subject, scale: float) -> Slopes:
    times, means = subject.averaged()
    x = means.clip(0) / scale
    lengths = np.diff(times)[:, None]
    slopes = np.diff(np.log(np.where(x == 0, FLOOR / 2, x)), axis=0) / lengths
    # A gap in one taxon should not cost the slopes of all the others.
    for series in x.T:
        known = ~np.isnan(series)
        series[:] = np.interp(times, times[known], series[known]) if known.any() else 0
    x *= times[:, None] >= subject.introductions
    inputs = study.exposure(subject, times) / lengths
    return Slopes(np.hstack([np.ones_like(lengths), x[:-1], inputs]), slopes)


def _folds(intervals: list[int]) -> np.ndarray:
    """Each interval's fold: by subject or, where there is only one, by stretch of time."""
    if len(intervals) == 1:
        return np.arange(intervals[0]) * FOLDS // intervals[0]
    subjects = np.repeat(np.arange(len(intervals)), intervals)
    return subjects % FOLDS if len(intervals) > MOST_LEFT_OUT_SINGLY else subjects


def _alike_targets(data: Slopes) -> list[tuple[Flags, Flags]]:
    """(intervals, taxa) for each set of taxa that have slopes in the same intervals."""
    patterns, kind = np.unique(~np.isnan(data.slopes.T), axis=0, return_inverse=True)
    return [(rows, kind.ravel() == number) for number, rows in enumerate(patterns)]


def choose_penalties(
    data: Slopes, folds: np.ndarray, settings: RidgeSettings
) -> tuple[float, float, float]:
    """The penalties with the least squared error on held-out slopes."""
    taxa, width = data.slopes.shape[1], data.predictors.shape[1]
    inner, outer = np.arange(1, taxa + 1), np.r_[0, taxa + 1 : width]
    candidates = settings.susceptibility_penalties[: None if len(outer) > 1 else 1]
    pairs = list(product(settings.growth_penalties, candidates))
    diagonals = np.stack([np.diag(np.repeat(pair, [1, len(outer) - 1])) for pair in pairs])
    errors = np.zeros((len(settings.interaction_penalties), len(pairs)))
    for rows, targets in _alike_targets(data):
        x, u = data.predictors[rows][:, inner], data.predictors[rows][:, outer]
        y = data.slopes[rows][:, targets]
        for fold in np.unique(folds[rows]):
            held = folds[rows] == fold
            # Eliminating M through one eigendecomposition leaves a tiny system for μ and ε.
            spectrum, basis = np.linalg.eigh(x[~held].T @ x[~held])
            both = np.hstack([u, y])
            crossed = basis.T @ (x[~held].T @ both[~held])
            shrunk = (
                crossed / np.add.outer(settings.interaction_penalties, spectrum.clip(0))[..., None]
            )
            reduced = u[~held].T @ both[~held] - crossed[:, : len(outer)].T @ shrunk
            left = both[held] - (x[held] @ basis) @ shrunk
            gram, right = np.split(reduced[:, None], [len(outer)], axis=-1)
            effects = np.linalg.solve(gram + diagonals, right)
            inputs, residuals = np.split(left[:, None], [len(outer)], axis=-1)
            change = inputs.mT @ inputs @ effects - 2 * inputs.mT @ residuals
            errors += (residuals**2).sum(axis=(2, 3)) + (effects * change).sum(axis=(2, 3))
    interactions, pair = np.unravel_index(errors.argmin(), errors.shape)
    return pairs[pair][0], settings.interaction_penalties[interactions], pairs[pair][1]


ESTIMATOR = Estimator(RidgeSettings, fit_ridge)
