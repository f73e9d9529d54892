"""The figure of a what-if forecast."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from glvpinn.core.words import shortened
from glvpinn.forecasting.what_if import WhatIf, band, median
from glvpinn.report import style
from glvpinn.report.words import percent

MOST_PANELS = 16
MOST_DECADES = 10


def draw_forecast(answer: WhatIf, path: Path) -> None:
    shown = leading_taxa(answer, MOST_PANELS)
    columns = min(len(shown), 3 if len(shown) in (5, 6, 9) else 4)
    rows = math.ceil(len(shown) / columns)
    title = f"Forecast for subject {shortened(answer.design.name, 40)}"
    if len(shown) == MOST_PANELS < len(answer.study.taxa):
        title += f", {len(shown)} of {len(answer.study.taxa)} taxa"
    if len(answer.forecast.capped) > 1:
        title += f": medians and 95% bands; {percent(answer.blow_up_share)} of draws blow up"
    with style.styled():
        figure, grid = style.panels(rows, columns, (max(3.2, 7 / columns), 2.2))
        for axes, taxon in zip(grid.flat, shown, strict=False):
            _panel(axes, answer, taxon)
        for axes in grid.flat[len(shown) :]:
            axes.remove()
        for axes in grid[:, 0]:
            axes.set_ylabel("abundance")
        for axes in figure.axes[-columns:]:
            axes.set_xlabel("time")
        figure.suptitle(style.plain(title))
        style.legend_below(figure)
        style.save_figure(figure, [str(path)])


def leading_taxa(answer: WhatIf, most: int) -> list[int]:
    """The taxa that change most, or without a change the most abundant, in the study's order."""
    middle = median(answer.forecast)
    weight = middle.mean(axis=0)
    alive = weight > 0
    if answer.as_studied is not None:
        weight = np.abs(middle - median(answer.as_studied)).mean(axis=0)
        alive |= weight > 0
    ranked = np.argsort(-weight, kind="stable")
    return sorted(ranked[alive[ranked]][:most].tolist())


def _panel(axes: Axes, answer: WhatIf, taxon: int) -> None:
    times = answer.forecast.times
    versions = [("forecast", answer.forecast, style.COLOURS[0], "-")]
    if answer.as_studied is not None:
        versions = [
            ("as studied", answer.as_studied, style.GREY, "--"),
            ("what if", *versions[0][1:]),
        ]
    curves = np.array([np.median(run.states[:, :, taxon], axis=0) for _, run, *_ in versions])
    medians = curves[curves > 0]
    logarithmic = medians.max() > 20 * medians.min()
    for curve, (label, forecast, colour, dashes) in zip(curves, versions, strict=True):
        absent = np.where(logarithmic & (curve == 0), np.nan, 1)
        edges = band(forecast.states[:, :, taxon]) * absent
        axes.fill_between(times, *edges, color=colour, alpha=0.18, linewidth=0)
        axes.plot(times, curve * absent, dashes, color=colour, label=label)
    for window in answer.design.perturbations:
        start, end = np.clip([window.start, window.end], times[0], times[-1])
        if window.dose and end > start:
            colour = style.COLOURS[2:][answer.study.perturbations.index(window.name) % 4]
            # Matplotlib hides labels that start with an underscore.
            label = f" {style.plain(shortened(window.name))}"
            axes.axvspan(start, end, color=colour, alpha=0.1, linewidth=0, label=label, zorder=0)
    # A few runaway draws must not flatten the medians.
    if logarithmic:
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        least = max(low, medians.min() / 100, medians.max() / 10**MOST_DECADES)
        axes.set_ylim(least, min(high, 1e4 * medians.max()))
    else:
        axes.set_ylim(0, min(axes.get_ylim()[1], 4 * medians.max()))
    axes.set_xlim(times[0], times[-1])
    axes.set_title(style.plain(shortened(answer.study.taxa[taxon], 38)), fontsize=8.5)
