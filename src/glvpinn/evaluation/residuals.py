"""How far the samples lie from a fit's curves, whichever method made it."""

from dataclasses import dataclass

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Fit, Trajectory
from glvpinn.core.study import Study
from glvpinn.forecasting.forward import median_depth, simulate_forward
from glvpinn.forecasting.scenario import Scenario, designs

LEAST_CORRELATION = 0.3  # errors in the start and the parameters alone leave some


@dataclass(frozen=True, eq=False)
class Scale:
    """The scale on which noise is about even: x itself, or log(x + floor)."""

    floor: Floats | None  # (taxa,)

    def __call__(self, abundances: Floats) -> Floats:
        return abundances if self.floor is None else np.log(abundances.clip(0) + self.floor)


def noise_scale(fit: Fit) -> Scale:
    """The fit's own, or else that of its data."""
    study = fit.study
    if fit.noise is not None:
        floor = np.maximum(fit.noise.floor, 1e-12 * study.typical_abundances)
        if fit.noise.limits is not None:
            floor = np.fmax(floor, fit.noise.limits / 2)
        if fit.noise.kind == "reads" and (depth := median_depth(study)):
            floor = np.maximum(floor, study.median_total / depth / 2)  # half a read
        return Scale(None if fit.noise.kind == "additive" else floor)
    return data_scale(study)


def data_scale(study: Study) -> Scale:
    """Logarithmic where most taxa range over more than a decade."""
    values = np.concatenate([subject.readings for subject in study.subjects])
    ranges = [np.nanquantile(c, [0.05, 0.95]) for c in values.T if not np.isnan(c).all()]
    wide = np.mean([high > 10 * low for low, high in ranges]) > 0.5
    if not wide or (values < 0).mean() > 0.01:
        return Scale(None)
    return Scale(1e-3 * study.typical_abundances)


def equation_curve(fit: Fit, index: int) -> Trajectory:
    """The solution of the estimated equation from the subject's start, with no noise.

    The equation includes the subject's offsets and its group's time course, where there are any.
    """
    subject = fit.study.subjects[index]
    if subject.times[-1] == subject.times[0] or not subject.present.any():
        return Trajectory(subject.times[:1], subject.abundances[:1])
    scenario = Scenario(subject=subject.name, until=subject.times[-1], points=41)
    design, _ = designs(fit, scenario)
    path = simulate_forward(fit.estimate_alone(), design, draws=1, seed=0)
    return Trajectory(path.times, path.states[0])


def residuals(study: Study, index: int, curve: Trajectory, scale: Scale) -> Floats:
    """Measured minus fitted, as (samples, taxa) on the noise's scale."""
    subject = study.subjects[index]
    fitted = [np.interp(subject.times, curve.times, column) for column in scale(curve.mean).T]
    return scale(subject.readings) - np.column_stack(fitted)


def autocorrelations(each: list[Floats]) -> tuple[Floats, Floats]:
    """Each taxon's correlation between one residual of a subject and the next, and its pairs."""
    earlier, later = (np.vstack([part[rows] for part in each]) for rows in np.s_[:-1, 1:])
    pairs = np.isfinite(earlier * later)
    earlier, later = np.where(pairs, earlier, 0), np.where(pairs, later, 0)
    squares = (earlier**2 + later**2).sum(axis=0)
    correlation = 2 * (earlier * later).sum(axis=0) / np.where(squares > 0, squares, np.nan)
    return correlation, pairs.sum(axis=0)


def structured_taxa(study: Study, curves: tuple[Trajectory, ...], scale: Scale) -> list[str]:
    """Those whose residuals about the curves clearly foretell the next, the worst first."""
    each = [residuals(study, index, curve, scale) for index, curve in enumerate(curves)]
    correlation, pairs = autocorrelations(each)
    least = np.maximum(LEAST_CORRELATION, 3.5 / np.sqrt(pairs.clip(1)))
    return [study.taxa[i] for i in np.argsort(-correlation) if correlation[i] > least[i]]
