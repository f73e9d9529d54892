"""Study F's figure: false signs and links found, and zeros signed where there are no links."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from glvpinn.report.style import COLOURS, legend_below, panels, plain, save_figure, styled
from glvpinn.studies.verdicts.tables import summary

TITLES = {
    "false_share": "Signs that are false",
    "found_share": "True links found",
    "zeros_signed_share": "Zeros signed (no links)",
}
MARKERS = "osD^v"


def draw_figure(table: str, outputs: Sequence[str]) -> None:
    rows = summary(pd.read_csv(table))
    methods, linked = list(rows.method.unique()), rows.links > 0
    shown = {"false_share": rows[linked], "found_share": rows[linked]} if linked.any() else {}
    if not linked.all():
        shown["zeros_signed_share"] = rows[~linked]
    height = max(part.generator.nunique() for part in shown.values())
    with styled():
        figure, (grid,) = panels(1, len(shown), (3.7, 0.7 + 0.36 * height))
        for axes, (share, part) in zip(grid, shown.items(), strict=True):
            _draw_share(axes, part, share, methods)
            axes.set_ylim(height - 0.5, -0.5)
            axes.tick_params(axis="y", length=0, labelleft=share != "found_share")
        legend_below(figure)
        save_figure(figure, outputs)


def _draw_share(axes: Axes, rows: pd.DataFrame, share: str, methods: list[str]) -> None:
    generators = list(rows.generator.unique())
    for slot, method in enumerate(methods):
        own = rows[rows.method == method]
        offset = 0.75 * (slot - (len(methods) - 1) / 2) / len(methods)
        axes.errorbar(
            own[share],
            [generators.index(name) + offset for name in own.generator],
            xerr=own[f"{share}_se"].fillna(0),
            fmt=MARKERS[slot % len(MARKERS)],
            ms=4,
            lw=1,
            color=COLOURS[slot % len(COLOURS)],
            label=plain(method),
        )
    for row in range(0, len(generators), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.94", lw=0, zorder=0)
    # A rate of a few percent must be legible.
    right = max(0.1, 1.15 * rows[share].max()) if share == "zeros_signed_share" else 1
    axes.set(title=TITLES[share], xlim=(-0.03 * right, 1.03 * right))
    axes.set_yticks(range(len(generators)), [plain(name) for name in generators])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    axes.grid(axis="x", color="0.85", lw=0.5)
    axes.set_axisbelow(True)
