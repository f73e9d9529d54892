"""Figures of uncertainty, drawn from the details of a study's table."""

import pandas as pd
from matplotlib.figure import Figure

from glvpinn.report.style import COLOURS, GREY, legend_below, notice, panels, plain

MOST_TAXA = 8


def trajectory_bands(curves: pd.DataFrame) -> Figure:
    """For each method: the trajectories, and under them the same with the truth subtracted.

    Bands are thin beside the abundances, so only the second row shows whether they hold the truth.
    """
    if curves.empty:
        return notice("No method in this table gives bands.")
    taxa = curves.taxon.unique()[:MOST_TAXA]
    methods = curves.groupby(["generator", "method"], sort=False)
    figure, grid = panels(2 * len(methods), len(taxa), (2.1, 1.7), sharex=True)
    for index, ((_, method), rows) in enumerate(methods):
        for column, taxon in enumerate(taxa):
            curve = rows[rows.taxon == taxon]
            for ax, origin in zip(grid[2 * index :, column], (0, curve.truth), strict=False):
                time, mean = curve.time, curve["mean"] - origin
                ax.plot(time, curve.observed - origin, ".", color=GREY, markersize=2, label="data")
                ax.plot(time, curve.truth - origin, color="black", linewidth=0.8, label="truth")
                ax.plot(time, mean, color=COLOURS[1], linewidth=0.8, label="mean")
                band = mean - curve.sd, mean + curve.sd
                ax.fill_between(time, *band, color=COLOURS[1], alpha=0.3, linewidth=0, label="± SD")
            grid[0, column].set_title(plain(taxon))
            grid[-1, column].set_xlabel("Time")
        grid[2 * index, 0].set_ylabel(plain(f"{method}\nabundance"))
        grid[2 * index + 1, 0].set_ylabel("minus the truth")
    legend_below(figure)
    return figure


def calibration_curves(calibration: pd.DataFrame) -> Figure:
    if calibration.empty:
        return notice("No method in this table gives intervals.")
    generators = calibration.groupby("generator", sort=False)
    methods = list(calibration.method.unique())
    figure, (axes,) = panels(1, len(generators), (3.3, 3.2), sharey=True)
    for ax, (generator, rows) in zip(axes, generators, strict=True):
        ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1, label="calibrated")
        for method, own in rows.groupby("method", sort=False):
            curve = own.groupby("level").coverage.agg(["mean", "sem"])
            look = {"color": COLOURS[methods.index(method) % len(COLOURS)], "label": plain(method)}
            ax.errorbar(curve.index, curve["mean"], curve["sem"], marker=".", linewidth=1, **look)
        ax.set(title=plain(generator), xlabel="Nominal level of the interval")
    axes[0].set_ylabel("Share of true parameters inside")
    legend_below(figure, columns=3 * len(generators) // 2 + 1)
    return figure
