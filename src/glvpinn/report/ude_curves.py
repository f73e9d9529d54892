"""Figures of the trajectories and learned terms of hybrid models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from glvpinn.core.arrays import Floats
from glvpinn.report.style import COLOURS, GREY, legend_below, panels, plain


@dataclass(frozen=True, eq=False)
class Curves:
    """Some starts of one setting. Mappings are by the name of a state or an output."""

    title: str
    times: Floats
    fitted: Mapping[str, Floats]  # (starts, times)
    truth: Mapping[str, Floats]
    truth_label: str
    sample_times: Floats
    observed: Mapping[str, Floats]
    standard_errors: Mapping[str, Floats]
    trained_until: float | None


def forecast_bands(settings: Sequence[Curves], states: Sequence[str]) -> Figure:
    """Medians and quartiles, with a column for each setting and a row for each state."""
    figure, grid = panels(len(states), len(settings), (2.9, 1.8), sharex=True, sharey="row")
    figure.set_figwidth(max(figure.get_figwidth(), 5.5))
    for index, (row, state) in enumerate(zip(grid, states, strict=True)):
        for axes, curves in zip(row, settings, strict=True):
            # A start that has blown up ranks above all others.
            fitted = np.nan_to_num(curves.fitted[state], nan=1e100).clip(-1e100, 1e100)
            lower, median, upper = np.quantile(fitted, [0.25, 0.5, 0.75], axis=0)
            axes.fill_between(curves.times, lower, upper, alpha=0.25, lw=0, label="Quartiles")
            axes.plot(curves.times, median, label=f"Median of the top {len(fitted)}")
            _evidence(axes, curves, state)
            axes.set_title("" if index else plain(curves.title), size=9)
        _frame(row[0], settings, state, margin=0.5)
    for axes in grid[-1]:
        axes.set_xlabel("Time")
    legend_below(figure, 3 if len(settings) < 3 else 5)
    return figure


def fits_and_outputs(settings: Sequence[Curves], state: str, output: str) -> Figure:
    """Every curve of one state and one output, and the pointwise spread of that output."""
    figure, grid = panels(3, len(settings), (3.8, 2.0), sharex=True, sharey="row")
    for (top, middle, bottom), curves in zip(grid.T, settings, strict=True):
        for axes, name in ((top, state), (middle, output)):
            _lines(axes, curves, name, alpha=0.4)
            _evidence(axes, curves, name)
        lower, upper = np.quantile(curves.fitted[output], [0.25, 0.75], axis=0)
        bottom.plot(curves.times, curves.fitted[output].std(axis=0), color=COLOURS[1], label="SD")
        bottom.plot(curves.times, upper - lower, color=COLOURS[2], label="Interquartile range")
        bottom.set(yscale="log", xlabel="Time")
        top.set_title(plain(curves.title), size=9)
    _frame(grid[0, 0], settings, state, margin=0.6)
    _frame(grid[1, 0], settings, output, margin=1)
    grid[2, 0].set_ylabel(f"Spread of {plain(output)}")
    legend_below(figure, 3)
    return figure


def area_boxes(areas: Mapping[str, Floats], output: str) -> Figure:
    """Box plots of all the areas, and again close to the median of the tightest set."""
    figure, (row,) = panels(1, 2, (3.6, 2.8))
    for axes in row:
        labels = [plain(title).replace(", ", "\n") for title in areas]
        axes.boxplot(list(areas.values()), tick_labels=labels, widths=0.5)
    centre = np.median(min(areas.values(), key=np.std))
    reach = 0.25 * abs(centre) or 1
    row[0].set(title="All", ylabel=f"Area under {plain(output)}")
    row[1].set(title="Zoomed", ylim=(centre - reach, centre + reach))
    return figure


def curve_grid(settings: Sequence[Curves], columns: int, state: str) -> Figure:
    rows = -(-len(settings) // columns)
    figure, grid = panels(rows, columns, (1.8, 1.35), sharex=True, sharey=True)
    for axes, curves in zip(grid.flat, settings, strict=False):
        _lines(axes, curves, state, alpha=0.15)
        axes.plot(curves.sample_times, curves.observed[state], "k.", ms=3)
        axes.set_title(plain(curves.title).replace(", ", "\n"), size=7)
    _frame(grid[0, 0], settings, state, margin=0.6)
    grid[0, 0].set_ylabel("")
    figure.supxlabel("Time", size=9)
    figure.supylabel(plain(state), size=9)
    return figure


def _lines(axes: Any, curves: Curves, name: str, alpha: float) -> None:
    paths = [np.column_stack([curves.times, curve]) for curve in curves.fitted[name]]
    lines = LineCollection(paths, color=COLOURS[0], alpha=alpha, lw=0.7, label="Starts")
    lines.set_rasterized(True)  # thousands of vector paths would make a large PDF
    axes.add_collection(lines)


def _evidence(axes: Any, curves: Curves, name: str) -> None:
    if curves.trained_until is not None:
        window = (curves.times[0], curves.trained_until)
        axes.axvspan(*window, color=GREY, alpha=0.12, lw=0, label="Training window")
    if name in curves.truth:
        axes.plot(curves.times, curves.truth[name], "k--", lw=1, label=curves.truth_label)
    if name in curves.observed:
        errors = curves.standard_errors.get(name)
        bars, label = (None, "Data") if errors is None else (1.96 * errors, "Data ± 1.96 SE")
        values = curves.observed[name]
        axes.errorbar(curves.sample_times, values, bars, fmt="k.", ms=3, lw=1, label=label)


def _frame(axes: Any, settings: Sequence[Curves], name: str, margin: float) -> None:
    """Limits around the data and the truth, since runaway fits would flatten everything else."""
    known = [part[name] for c in settings for part in (c.truth, c.observed) if name in part]
    values = np.concatenate(known or [np.nanmedian(c.fitted[name], axis=0) for c in settings])
    low, high = np.nanmin(values), np.nanmax(values)
    pad = margin * (high - low) or 1
    axes.set(xlim=settings[0].times[[0, -1]], ylim=(low - pad, high + pad), ylabel=plain(name))
