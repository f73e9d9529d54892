"""Study D's figure: every fit's forecast error, and each method's coverage."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from glvpinn.report.style import COLOURS, GREY, legend_below, panels, plain, save_figure, styled

MEASURES = {"forecast_rmse": "RMSE of log abundance", "coverage": "Coverage of 95% bands"}


def draw_figure(table: str, outputs: Sequence[str]) -> None:
    fits = pd.read_csv(table)
    generators, tiers, methods = (list(fits[k].unique()) for k in ("generator", "tier", "method"))
    with styled():
        size = (max(1.05 * len(generators), 3.5), 2.6)
        figure, grid = panels(len(MEASURES), len(tiers), size, sharex=True, sharey="row")
        for (generator, tier, method), group in fits.groupby(["generator", "tier", "method"]):
            slot, width = methods.index(method), 0.8 / len(methods)
            x = generators.index(generator) + width * (slot - (len(methods) - 1) / 2)
            spread = 0.6 * width * (np.arange(len(group)) * 0.618 % 1 - 0.5)
            colour = COLOURS[slot % len(COLOURS)]
            for axes, measure in zip(grid[:, tiers.index(tier)], MEASURES, strict=True):
                axes.plot(x + spread, group[measure], ".", ms=2.5, alpha=0.5, color=colour)
                mean = [group[measure].mean()] * 2
                axes.plot([x - width / 2, x + width / 2], mean, color=colour, label=plain(method))
        for (top, bottom), tier in zip(grid.T, tiers, strict=True):
            top.set(yscale="log", title=plain(f"{tier} tier"))
            bottom.axhline(0.95, color=GREY, ls=":", lw=1)
            labels = [plain(name).replace("_", "\n") for name in generators]
            bottom.set_xticks(range(len(generators)), labels)
        for axes, label in zip(grid[:, 0], MEASURES.values(), strict=True):
            axes.set_ylabel(label)
        legend_below(figure)
        save_figure(figure, outputs)
