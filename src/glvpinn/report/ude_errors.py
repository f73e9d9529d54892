"""Figures of the validation errors of hybrid models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from glvpinn.core.arrays import Floats
from glvpinn.report.style import COLOURS, GREY, legend_below, panels, plain

ERROR_LABEL = "log10 validation error"


def error_clouds(
    groups: Mapping[str, Mapping[str, Floats]], axis_label: str, zero: float, good: float
) -> Figure:
    """A half-violin and points for each position, in one colour for each group."""
    positions = list(dict.fromkeys(position for group in groups.values() for position in group))
    width = min(12, max(5, 0.75 * len(positions) * len(groups)))
    figure, ((axes,),) = panels(1, 1, (width, 3.4))
    slot = 0.85 / len(groups)
    for index, (name, group) in enumerate(groups.items()):
        colour = COLOURS[index % len(COLOURS)]
        for position, errors in group.items():
            x = positions.index(position) + slot * (index - (len(groups) - 1) / 2)
            finite = errors[np.isfinite(errors)]
            _half_violin(axes, x, finite, slot, colour)
            offsets = slot * (0.06 + 0.3 * (np.arange(len(finite)) * 0.618 % 1))
            label = plain(name) if len(groups) > 1 else None
            axes.plot(x - offsets, finite, ".", ms=2.5, color=colour, label=label, rasterized=True)
            if lost := len(errors) - len(finite):
                on_top = axes.get_xaxis_transform()
                axes.text(x, 1, f"{lost} failed", transform=on_top, ha="center", size=7)
    axes.set_xticks(range(len(positions)), [plain(position) for position in positions])
    axes.set(xlabel=plain(axis_label), ylabel=ERROR_LABEL)
    _zero_line(axes, zero)
    axes.axhline(good, color=GREY, ls=":", lw=1, label="Limit of a good start")
    legend_below(figure, 5)
    return figure


def errors_by_duration(lines: Mapping[str, Mapping[str, Floats]], zero: float) -> Figure:
    """`lines[panel][label]` has the rows (duration, mean, standard error)."""
    figure, (row,) = panels(1, len(lines), (3.2, 2.8), sharey=True)
    for axes, (title, panel) in zip(row, lines.items(), strict=True):
        for label, points in panel.items():
            duration, mean, error = points.T
            (line,) = axes.plot(duration, mean, ".-", label=plain(label))
            limits = (mean - 1.96 * error, mean + 1.96 * error)
            axes.fill_between(duration, *limits, color=line.get_color(), alpha=0.2, lw=0)
        _zero_line(axes, zero)
        axes.set(title=plain(title), xlabel="Duration")
    row[0].set_ylabel(f"Mean {ERROR_LABEL}")
    legend_below(figure)
    return figure


def _zero_line(axes: Any, zero: float) -> None:
    axes.axhline(zero, color="black", ls="--", lw=1, label="Forecasting zero")


def _half_violin(axes: Any, x: float, values: Floats, slot: float, colour: str) -> None:
    if len(values) > 1 and np.ptp(values) > 0:
        parts = axes.violinplot(
            values, [x], widths=slot, side="high", showextrema=False, bw_method=0.15
        )
        parts["bodies"][0].set(facecolor=colour, alpha=0.45)
    if len(values):
        axes.plot([x, x + slot / 2], [np.median(values)] * 2, color=colour, lw=1.5)
