"""One small chart for each subject and taxon: the samples, the fitted curve and its band."""

from dataclasses import dataclass

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Trajectory
from glvpinn.core.study import Study, Subject
from glvpinn.evaluation.residuals import Scale
from glvpinn.report.chart import Axis, Chart

LEFT, RIGHT, TOP, BOTTOM = 50, 240, 6, 132
Z95 = 1.96
SPAN_STYLES = 5
CHARTS_IN_VIEW = 16  # for a subject; of more taxa, the most abundant come first


@dataclass(frozen=True)
class SubjectCharts:
    subject: Subject
    charts: list[Chart]
    folded: list[Chart]


def trajectory_charts(
    study: Study, scale: Scale, fitted: tuple[Trajectory, ...], solved: tuple[Trajectory, ...]
) -> list[SubjectCharts]:
    """`fitted` and `solved` hold a curve for each subject, or none. A taxon has one y axis."""
    samples = [subject.readings for subject in study.subjects]
    lowest = np.full(len(study.taxa), -np.inf) if scale.floor is None else scale.floor / 2
    extent = np.vstack(samples).clip(lowest)
    y_axes = [Axis.around(c, BOTTOM, TOP, log=scale.floor is not None, pad=0.1) for c in extent.T]
    order = np.arange(len(study.taxa))
    if len(order) > CHARTS_IN_VIEW:
        order = np.argsort(-study.typical_abundances, kind="stable")
    groups = []
    for index, (subject, values) in enumerate(zip(study.subjects, samples, strict=True)):
        x_axis = Axis.around(subject.times, LEFT, RIGHT, pad=0.03)
        band = _band(fitted[index], scale) if fitted else None
        charts = []
        for taxon in order[subject.present[-1, order]]:
            chart = Chart(study.taxa[taxon], x_axis, y_axes[taxon])
            entry = subject.times[subject.present[:, taxon].argmax()]
            for window in subject.perturbations:
                style = study.perturbations.index(window.name) % SPAN_STYLES
                chart.span(f"span{style}", window.start, window.end)
            if band is not None:
                live = fitted[index].times >= entry
                chart.band("band", fitted[index].times[live], *band[:, live, taxon])
            faint = values[:, taxon] <= lowest[taxon]
            chart.dots("dots", subject.times[~faint], values[~faint, taxon])
            chart.dots("faint", subject.times[faint], np.full(faint.sum(), lowest[taxon]))
            for style_name, curves in (("fitted", fitted), ("solved", solved)):
                if curves:
                    live = curves[index].times >= entry
                    curve = curves[index].mean[live, taxon].clip(lowest[taxon])
                    chart.line(style_name, curves[index].times[live], curve)
            charts.append(chart)
        groups.append(SubjectCharts(subject, charts[:CHARTS_IN_VIEW], charts[CHARTS_IN_VIEW:]))
    return groups


def _band(curve: Trajectory, scale: Scale) -> Floats | None:
    """Mean ± 1.96 SD, or on a log axis the 95% range of a lognormal with that mean and SD."""
    if curve.sd is None:
        return None
    sides = np.array([-Z95, Z95])[:, None, None]
    if scale.floor is None:
        return curve.mean + sides * curve.sd
    mean = curve.mean.clip(1e-6 * scale.floor)
    variance = np.log1p((curve.sd / mean) ** 2)
    return (mean * np.exp(sides * np.sqrt(variance) - variance / 2)).clip(scale.floor / 2)
