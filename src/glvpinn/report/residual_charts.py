"""Charts and a table that show where a fit misses the data."""

from dataclasses import dataclass

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Fit, Trajectory
from glvpinn.evaluation.residuals import Scale, autocorrelations, residuals
from glvpinn.report.chart import Axis, Chart

LEFT, RIGHT, TOP, BOTTOM = 50, 320, 8, 200
MOST_DOTS = 2500
BINS = np.linspace(-4, 4, 25)


@dataclass(frozen=True)
class TaxonResiduals:
    taxon: str
    samples: int
    bias: float
    rms: float
    autocorrelation: float  # between one sample and the next
    measurement: float
    process: float


@dataclass(frozen=True)
class Residuals:
    charts: list[Chart]
    taxa: list[TaxonResiduals]


def residual_charts(fit: Fit, curves: tuple[Trajectory, ...], scale: Scale) -> Residuals:
    study = fit.study
    each = [residuals(study, index, curve, scale) for index, curve in enumerate(curves)]
    errors = np.vstack(each)
    rms = np.sqrt(_mean(errors**2))
    standard = errors / np.where(rms > 0, rms, 1)
    levels = np.full((2, len(rms)), np.nan)
    if fit.noise is not None:
        levels = np.median([fit.noise.measurement, fit.noise.process], axis=1)
    counts = np.isfinite(errors).sum(axis=0)
    columns = np.array([_mean(errors), rms, autocorrelations(each)[0], *levels]).T.tolist()
    taxa = [
        TaxonResiduals(name, int(count), *values)
        for name, count, values in zip(study.taxa, counts, columns, strict=True)
    ]

    known = np.isfinite(standard)
    times = np.concatenate([subject.times for subject in study.subjects])
    fitted = np.vstack([scale(subject.readings) for subject in study.subjects]) - errors
    if scale.floor is not None:
        fitted = np.exp(fitted)
    relative = (fitted / study.typical_abundances)[known]
    at_times = np.broadcast_to(times[:, None], known.shape)[known]
    level_label = "fitted ÷ the taxon’s typical abundance"
    charts = [
        _scatter("Over time", "time", at_times, standard[known], log=False),
        _scatter("By abundance", level_label, relative, standard[known], scale.floor is not None),
        _histogram(standard[known]),
    ]
    return Residuals(charts, taxa)


def _mean(values: Floats) -> Floats:
    counts = np.isfinite(values).sum(axis=0)
    return np.where(counts > 0, np.nansum(values, axis=0) / counts.clip(1), np.nan)


def _scatter(title: str, label: str, x: Floats, errors: Floats, log: bool) -> Chart:
    x_axis = Axis.around(x, LEFT, RIGHT, log=log, pad=0.03)
    chart = Chart(title, x_axis, Axis(-4.4, 4.4, BOTTOM, TOP), label, "residual ÷ its taxon’s RMS")
    shown = np.random.default_rng(0).permutation(len(x))[:MOST_DOTS]
    chart.dots("cloud", x[shown], errors[shown])
    chart.line("zero", np.array([x_axis.low, x_axis.high]), np.zeros(2))
    if len(x) >= 40:
        parts = np.array_split(np.argsort(x, kind="stable"), min(12, len(x) // 20))
        trend = np.array([(np.median(x[part]), errors[part].mean()) for part in parts])
        chart.line("fitted", *trend.T)
    return chart


def _histogram(errors: Floats) -> Chart:
    counts, _ = np.histogram(errors.clip(BINS[0], BINS[-1]), BINS)
    smooth = np.linspace(BINS[0], BINS[-1], 61)
    normal = len(errors) * (BINS[1] - BINS[0]) * np.exp(-(smooth**2) / 2) / np.sqrt(2 * np.pi)
    y_axis = Axis(0, 1.08 * max(counts.max(), normal.max(), 1), BOTTOM, TOP)
    x_axis = Axis(-4.2, 4.2, LEFT, RIGHT)
    chart = Chart("Against a normal curve", x_axis, y_axis, "residual ÷ its taxon’s RMS", "samples")
    steps = np.repeat(BINS, 2)[1:-1]
    chart.band("band", steps, np.zeros(len(steps)), np.repeat(counts, 2).astype(float))
    chart.line("fitted", smooth, normal)
    return chart
