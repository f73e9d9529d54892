"""The layout of the heat map: one row a target, one column a source."""

from dataclasses import dataclass

import numpy as np

from glvpinn.core.study import Study
from glvpinn.report.chart import text_width
from glvpinn.report.effects import Effect
from glvpinn.report.words import number

SHADES = 5  # on either side of zero
NUMBERED_FROM = 44  # pixels; smaller cells could hold only the odd short number


@dataclass(frozen=True)
class Cell:
    x: int
    y: int
    shade: str
    effect: Effect


@dataclass(frozen=True)
class HeatMap:
    """Coordinates count from the top left cell."""

    cells: list[Cell]
    rows: list[tuple[int, str]]
    columns: list[tuple[int, str]]
    side: int
    font: float
    margin: int  # for the names
    limit: float  # the size from which a cell has the darkest shade

    def label(self, cell: Cell) -> str:
        """The number in a cell, where it fits."""
        if cell.effect.verdict == "nonlinear":
            return "∗"
        if cell.effect.verdict == "negligible":
            return "0" if cell.effect.fixed_at_zero else "≈0"
        text = number(cell.effect.size, 2)
        return text if self.side >= NUMBERED_FROM and 6.4 * len(text) < self.side else ""


def heat_map(study: Study, effects: list[Effect]) -> HeatMap:
    taxa, names = len(study.taxa), (*study.taxa, *study.perturbations)
    side = int(np.clip(800 // len(names), 9, 56))
    font = min(12.5, side - 1.5)
    shown = [effect for effect in effects if effect.kind != "growth"]
    # Self-limitation is usually far larger than the rest, and would wash it out.
    sizes = [abs(e.size) for e in shown if e.size and e.column != e.row + 1]
    limit = float(f"{np.quantile(sizes or [abs(e.size) for e in shown], 0.95):.2g}") or 1.0
    lefts = [side * k + (side // 3 if k >= taxa else 0) for k in range(len(names))]
    cells = []
    for effect in shown:
        # A known sign always shows its colour, however small the effect.
        depth = max(round(SHADES * min(abs(effect.size) / limit, 1)), int(effect.signed))
        shade = f"{'up' if effect.promotes else 'down'}{depth}"
        cells.append(Cell(lefts[effect.column - 1], side * effect.row, shade, effect))
    return HeatMap(
        cells,
        rows=[(side * k, name) for k, name in enumerate(study.taxa)],
        columns=list(zip(lefts, names, strict=True)),
        side=side,
        font=font,
        margin=text_width(names, font) + 14,
        limit=limit,
    )
