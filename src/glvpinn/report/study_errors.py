"""Figures of parameter errors, drawn from a study's table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, NullLocator

from glvpinn.evaluation.errors import BLOCKS
from glvpinn.report.style import COLOURS, GREY, legend_below, notice, panels, plain

SYMBOLS = dict(zip(BLOCKS, ("μ", "M", "ε"), strict=True))
NO_DATA = {"color": GREY, "linestyle": "--", "linewidth": 1, "label": "no data"}
PAPER = {"color": COLOURS[1], "marker": "D", "markersize": 4, "linestyle": "", "label": "paper"}
OURS = "glvpinn ± standard error"


def rmse_bars(table: pd.DataFrame) -> Figure:
    methods, guess = _beside_no_data(table)
    figure, axes = _bar_panels(methods)
    for ax, block in zip(axes, BLOCKS, strict=True):
        ours, paper = methods[f"{block}_rmse"], methods[f"paper_{block}_rmse"]
        _bars(ax, ours, methods[f"{block}_rmse_se"], guess[f"{block}_rmse"])
        # One published value far out would flatten every bar, so it is written at the edge.
        edge = 2 * max(guess[f"{block}_rmse"].max(), ours.max())
        if paper.notna().any():
            ax.plot(paper.clip(upper=edge), np.arange(len(paper)), **PAPER)
        for position in np.flatnonzero(paper > edge):
            ax.text(edge, position, f"{paper.iloc[position]:g} →   ", ha="right", va="center")
        ax.set_xlabel(f"RMSE of {SYMBOLS[block]}")
    legend_below(figure)
    return figure


def improvement_bars(table: pd.DataFrame) -> Figure:
    if "mu_improvement" not in table:
        return notice("The table has no reference method.")
    methods, guess = _beside_no_data(table)
    figure, axes = _bar_panels(methods)
    reference = methods[methods.mu_improvement == 0]
    for ax, block in zip(axes, BLOCKS, strict=True):
        column = f"{block}_improvement"
        _bars(ax, 100 * methods[column], 100 * methods[f"{column}_se"], 100 * guess[column])
        ax.axvline(0, color="black", linewidth=0.8)
        paper = methods[f"paper_{block}_rmse"] / reference[f"paper_{block}_rmse"].max()
        if paper.notna().any():
            ax.plot(100 * (1 - paper), np.arange(len(paper)), **PAPER)
        ax.set_xlabel(f"Improvement in {SYMBOLS[block]}, %")
    figure.suptitle(plain(f"Against {next(iter(reference.method), 'the reference')}"))
    legend_below(figure)
    return figure


def _bar_panels(methods: pd.DataFrame) -> tuple[Figure, Any]:
    figure, (axes,) = panels(1, 3, (3.4, 0.3 * len(methods) + 0.9), sharey=True)
    repeated = methods.method.duplicated().any()
    labels = [
        plain(f"{row.method}, {row.generator}" if repeated else row.method)
        + f" (n = {row.n}{f', {row.n_failed} failed' if row.n_failed else ''})"
        for row in methods.itertuples()
    ]
    axes[0].set_yticks(np.arange(len(labels)), labels)
    axes[0].invert_yaxis()
    return figure, axes


def _beside_no_data(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The methods' rows, and for each the `no_data` row of its generator."""
    guessed = table.method == "no_data"
    methods = table[~guessed]
    return methods, table[guessed].set_index("generator").loc[methods.generator]


def _bars(ax: Any, values: pd.Series, errors: pd.Series, guesses: pd.Series) -> None:
    places = np.arange(len(values))
    ax.barh(places, values, xerr=errors, color=COLOURS[5], capsize=2, label=OURS)
    ax.vlines(guesses, places - 0.5, places + 0.5, **NO_DATA)


def sweep_lines(table: pd.DataFrame, swept: Sequence[str]) -> Figure:
    """One row of panels for each swept setting, and one line for each method."""
    keys = [key for key in swept if pd.api.types.is_numeric_dtype(table[key])]
    if not keys:
        return notice("The table sweeps no numeric setting.")
    figure, grid = panels(len(keys), 3, (3.2, 2.5))
    for key, axes in zip(keys, grid, strict=True):
        rows = table[table[key].notna()].sort_values(key, kind="stable")
        # Without the swept value, the names that remain tell the lines apart.
        names, designs = (
            names.str.replace(rf"\b{key}=[^ \]]+ ?", "", regex=True).str.replace("[]", "")
            for names in (rows.method, rows.generator)
        )
        guesses = table[(table.method == "no_data") & table.generator.isin(rows.generator)]
        for ax, block in zip(axes, BLOCKS, strict=True):
            column = f"{block}_rmse"
            for guess in guesses[guesses[key].isna()][column]:
                ax.axhline(guess, **NO_DATA)
            for (name, design), line in rows.groupby([names, designs]):
                label = plain(f"{name}, {design}" if designs.nunique() > 1 else name)
                look = NO_DATA if name == "no_data" else {"marker": "o", "label": label}
                ax.errorbar(line[key], line[column], line[f"{column}_se"], capsize=2, **look)
            if rows[f"paper_{column}"].notna().any():
                ax.plot(rows[key], rows[f"paper_{column}"], **PAPER)
            ax.set(xscale="log" if rows[key].min() > 0 else "linear", xlabel=key)
            ax.set_xticks(ticks := rows[key].unique(), [f"{tick:g}" for tick in ticks])
            ax.xaxis.set_minor_locator(NullLocator())
            ax.set(ylabel=f"RMSE of {SYMBOLS[block]}", ylim=(0, None))
    legend_below(figure)
    return figure


def error_against_time(table: pd.DataFrame, limit: str | None) -> Figure:
    """One row of panels for each generator."""
    generators = table.generator.unique()
    methods = [name for name in table.method.unique() if name != "no_data"]
    figure, grid = panels(len(generators), 3, (3.3, 2.5), sharex=True)
    for generator, axes in zip(generators, grid, strict=True):
        for ax, block in zip(axes, BLOCKS, strict=True):
            for _, row in table[table.generator == generator].iterrows():
                error, spread = row[f"{block}_rmse"], row[f"{block}_rmse_se"]
                if row.method == "no_data":
                    ax.axhline(error, **NO_DATA)
                    continue
                if row.method == limit:
                    ax.axhline(error, color="black", linewidth=1, label=plain(f"limit: {limit}"))
                index = methods.index(row.method)
                look = {"color": COLOURS[index % len(COLOURS)], "marker": "os^v"[index % 3]}
                ax.errorbar(
                    row.seconds, error, spread, linestyle="", label=plain(row.method), **look
                )
            ax.set(xscale="log", yscale="log", ylabel=f"RMSE of {SYMBOLS[block]}")
            ax.yaxis.set_major_formatter("{x:g}")
            ax.yaxis.set_minor_formatter(_PlainLog(minor_thresholds=(2, 0.5)))
        axes[1].set_title(plain(generator))
    for ax in grid[-1]:
        ax.set_xlabel("Core-seconds a fit")
    legend_below(figure, columns=5)
    return figure


class _PlainLog(LogFormatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}" if super().__call__(x, pos) else ""
