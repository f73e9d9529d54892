"""Figures of where ensembles of hybrid models cover the truth."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from glvpinn.core.arrays import Floats
from glvpinn.report.style import COLOURS, GREY, legend_below, notice, panels

Ensembles = dict[str, list[dict[str, Floats]]]  # by name: the arrays of each pair
TITLES = {
    "lotka_volterra": "Lotka–Volterra",
    "damped_oscillator": "Damped oscillator",
    "lorenz": "Lorenz",
}
HOURS, CASPASE = "Time (h)", "y₄ (10⁵ molecules a cell)"
CLOSE_FIT = 0.0015


def coverage_maps(systems: Mapping[str, Ensembles]) -> Figure:
    names = list(dict.fromkeys(name for ensembles in systems.values() for name in ensembles))
    figure, grid = panels(len(systems), len(names), (2.7, 2.4), sharex="row", sharey="row")
    for row, (system, ensembles) in zip(grid, systems.items(), strict=True):
        labels = ("v₁", "v₂") if system == "lorenz" else ("x", "y")
        row[0].set_ylabel(f"{TITLES[system]}\n{labels[1]}")
        for axes, name in zip(row, names, strict=True):
            axes.set(title=name, xlabel=labels[0])
            if pairs := ensembles.get(name):
                share = np.mean([pair["map"] for pair in pairs], axis=0).T
                extent = tuple(pairs[0]["extent"])
                image = axes.imshow(
                    share, origin="lower", extent=extent, aspect="auto", vmin=0, vmax=1
                )
                axes.plot(*pairs[0]["samples"].reshape(2, -1), ".", ms=1.5, color=COLOURS[1])
    figure.colorbar(
        image, ax=grid, shrink=0.6, label="Share of ensembles that cover the true field"
    )
    figure.supxlabel("Dots are the training data.", size=9)
    return figure


def trajectory_bands(systems: Mapping[str, Ensembles]) -> Figure:
    """The first test start and the first pair, with a row for each state."""
    rows = [
        (system, ensembles, state)
        for system, ensembles in systems.items()
        for state in range(_first(ensembles)["truth"].shape[1])
    ]
    names = [n for n in dict.fromkeys(n for e in systems.values() for n in e) if n != "laplace"]
    figure, grid = panels(len(rows), len(names), (3.2, 1.45), sharey="row")
    for row, (system, ensembles, state) in zip(grid, rows, strict=True):
        for axes, name, colour in zip(row, names, COLOURS, strict=False):
            if pairs := ensembles.get(name):
                times, truth = pairs[0]["times"], pairs[0]["truth"][:, state]
                _band(axes, times, pairs[0]["band"][..., state], truth, colour, name)
        row[0].set_ylabel(f"{TITLES[system]}\n{'xyz'[state]}")
    for axes in grid[-1]:
        axes.set_xlabel("Time")
    legend_below(figure)
    return figure


def survival_and_death(ensembles: Ensembles) -> Figure:
    shown = _first(ensembles)
    figure, (row,) = _scenario_panels(shown)
    row[0].plot(shown["times"], shown["samples"], ".", ms=3, color=COLOURS[1], label="Data")
    legend_below(figure)
    return figure


def death_bands(ensembles: Ensembles) -> Figure:
    """The first two pairs."""
    count = min(2, *map(len, ensembles.values()))
    figure, grid = panels(count, len(ensembles), (3.2, 2.3), sharex=True, sharey="row")
    for column, (name, pairs), colour in zip(grid.T, ensembles.items(), COLOURS, strict=False):
        for axes, pair in zip(column, pairs, strict=False):
            _band(axes, pair["times"], pair["band"], pair["truth"][:, 1], colour, name)
        column[-1].set_xlabel(HOURS)
    figure.supylabel(CASPASE, size=9)
    legend_below(figure)
    return figure


def waypoints(ensembles: Ensembles) -> Figure:
    """Models that members passed on their way, which fit survival and disagree on death."""
    shown = next((p for pairs in ensembles.values() for p in pairs if "waypoints" in p), None)
    if shown is None:
        return notice("Only ensembles of the kind `routing` keep their waypoints.")
    figure, (row,) = _scenario_panels(shown)
    close = shown["waypoint_losses"] < CLOSE_FIT
    for chosen, colour, label in [
        (~close, "#BBBBBB", "Loss below the threshold"),
        (close, COLOURS[0], f"Loss below {CLOSE_FIT}"),
    ]:
        for curves in shown["waypoints"][chosen]:
            for axes, curve in zip(row, curves.T, strict=True):
                axes.plot(shown["times"], curve, color=colour, lw=0.8, label=label, zorder=1)
    _frame(row[1], shown["truth"][:, 1])
    row[0].plot(shown["times"], shown["samples"], ".", ms=2, color=GREY, label="Data")
    legend_below(figure)
    return figure


def _first(ensembles: Ensembles) -> dict[str, Floats]:
    return next(iter(ensembles.values()))[0]


def _scenario_panels(shown: Mapping[str, Floats]) -> tuple[Figure, Any]:
    figure, grid = panels(1, 2, (3.8, 2.6))
    for axes, title, truth in zip(grid[0], ("Survival", "Death"), shown["truth"].T, strict=True):
        axes.plot(shown["times"], truth, "k--", lw=1, label="Truth")
        axes.set(title=title, xlabel=HOURS, ylabel=CASPASE)
    return figure, grid


def _band(axes: Any, times: Floats, band: Floats, truth: Floats, colour: str, name: str) -> None:
    mean, lower, upper = band
    axes.fill_between(times, lower, upper, color=colour, alpha=0.25, lw=0)
    axes.plot(times, mean, color=colour, lw=1, label=f"{name}: mean and 95% band")
    axes.plot(times, truth, "k--", lw=1, label="Truth")
    _frame(axes, truth)


def _frame(axes: Any, truth: Floats) -> None:
    """Some members run away, and would flatten everything else."""
    margin = 1.5 * np.ptp(truth)
    axes.set_ylim(truth.min() - margin, truth.max() + margin)
