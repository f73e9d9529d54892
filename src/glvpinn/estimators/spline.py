"""Gradient matching: smooth each series, then regress its slopes on the gLV terms."""

import numpy as np
from pydantic import Field, PositiveFloat

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.fit import Fit
from glvpinn.core.parameters import Parameters
from glvpinn.core.settings import Settings
from glvpinn.core.study import Study, Subject, edges_within
from glvpinn.estimators.grid import breaks_for, kinked_basis, refined
from glvpinn.estimators.interface import Estimator
from glvpinn.estimators.units import Units

DEGREE = 3
SMOOTHING_GRID = np.logspace(-10, 0, 31)
SHRINKAGE_GRID = np.logspace(-7, 1, 9)
FOLDS = 5


class SplineSettings(Settings):
    """Cubic smoothing splines that may bend where a perturbation starts or ends."""

    knots: int = Field(20, ge=2, le=500)
    """The most knots in one series. Generalised cross-validation sets the smoothness."""
    shrinkage: PositiveFloat | None = None
    """Ridge penalty on cross-interactions and susceptibilities; null cross-validates it."""


def fit_spline(study: Study, settings: SplineSettings, seed: int) -> Fit:
    units = Units.for_sizes(study)
    scaled = units.rescale(study)
    terms, states, slopes = [], [], []
    for subject in scaled.subjects:
        x, slope = _smooth_subject(subject, settings.knots)
        terms.append(np.hstack([np.ones((len(x), 1)), x, scaled.inputs(subject, subject.times)]))
        states.append(x)
        slopes.append(slope)
    design, x, slope = np.vstack(terms), np.vstack(states), np.vstack(slopes)
    # Neighbouring slopes share their errors, so whole stretches of a series are held out.
    folds = np.concatenate([np.arange(len(x)) * 2 * FOLDS // len(x) % FOLDS for x in states])
    shrinkages = np.array([settings.shrinkage] if settings.shrinkage else SHRINKAGE_GRID)

    def regress(taxon: int, rows: Flags) -> tuple[Floats, Floats]:
        """The taxon's parameters under each shrinkage, and their misfit on the other rows."""
        # Matching dx/dt, not dx/dt / x, keeps readings near zero from dominating.
        weighted, target = design * x[:, taxon, None], slope[:, taxon]
        penalties = np.outer(shrinkages, np.ones(design.shape[1]))
        penalties[:, [0, 1 + taxon]] = 1e-10
        gram = weighted[rows].T @ weighted[rows] + len(x) * penalties[..., None] * np.eye(
            len(design.T)
        )
        solutions = np.linalg.solve(gram, weighted[rows].T @ target[rows])
        return solutions, ((solutions @ weighted[~rows].T - target[~rows]) ** 2).sum(axis=1)

    taxa = range(len(study.taxa))
    misfits = np.array([sum(regress(i, folds != k)[1] for k in range(FOLDS)) for i in taxa])
    best = int(np.log(misfits + 1e-300).sum(axis=0).argmin())
    matrix = np.array([regress(taxon, folds >= 0)[0][best] for taxon in taxa])
    fit = Fit(
        scaled, Parameters.from_matrix(matrix), diagnostics={"shrinkage": float(shrinkages[best])}
    )
    return units.restore(fit, study)


def _smooth_subject(subject: Subject, knots: int) -> tuple[Floats, Floats]:
    """Abundances and slopes at the sampling times. Both are zero where a taxon is absent."""
    x, slope = np.zeros((2, *subject.abundances.shape))
    patterns, which = np.unique(
        np.vstack([subject.present, subject.observed]), axis=1, return_inverse=True
    )
    for index, pattern in enumerate(patterns.T):
        present, observed = pattern.reshape(2, -1)
        taxa = np.flatnonzero(which == index)
        times = subject.times[observed]
        if len(np.unique(times)) < 2:
            continue
        kinks = edges_within(subject.perturbations, times[0], times[-1])
        at = subject.times[present].clip(times[0], times[-1])
        values = subject.abundances[np.ix_(observed, taxa)]
        cells = np.ix_(present, taxa)
        x[cells], slope[cells] = smooth(times, values, kinks, knots, at)
    return x, slope


def smooth(
    times: Floats, values: Floats, kinks: Floats, knots: int, at: Floats
) -> tuple[Floats, Floats]:
    """Each column of `values`, smoothed, and its slope, at the times `at`."""
    breaks = breaks_for(times, kinks, knots)
    basis = kinked_basis(breaks, kinks, DEGREE)
    grid = refined(breaks)
    middles, lengths = (grid[1:] + grid[:-1]) / 2, np.sqrt(np.diff(grid))[:, None]
    # The slope term pins down stretches between kinks that hold no sample.
    rough = np.vstack([basis(middles, 2) * lengths, 1e-2 * basis(middles, 1) * lengths])
    design = basis(times)
    gram, penalty = design.T @ design, len(times) * rough.T @ rough
    maps = np.linalg.solve(gram + SMOOTHING_GRID[:, None, None] * penalty, design.T)
    coefficients = maps @ values
    misfit = ((design @ coefficients - values) ** 2).sum(axis=1)
    freedom = len(times) - np.einsum("nk,gkn->g", design, maps)
    best = np.argmin(misfit / np.maximum(freedom, 1e-3)[:, None] ** 2, axis=0)
    chosen = coefficients[best, :, np.arange(values.shape[1])].T
    return basis(at) @ chosen, basis(at, 1) @ chosen


ESTIMATOR = Estimator(SplineSettings, fit_spline)
