"""The look of the studies' figures, and how they are saved."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure
from PIL import Image

from glvpinn.io.files import atomic_file

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
GREY = "#666666"


def styled() -> AbstractContextManager[None]:
    """Make and save figures inside this."""
    return mpl.rc_context(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "font.size": 9,
            "legend.frameon": False,
            "savefig.dpi": 130,
        }
    )


def panels(
    rows: int, columns: int, size: tuple[float, float], **sharing: Any
) -> tuple[Figure, Any]:
    """A figure and its two-dimensional array of axes. `size` is one panel's, in inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows + 0.5), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def plain(text: object) -> str:
    """A label that Matplotlib does not read as mathematics."""
    return str(text).replace("$", r"\$")


def legend_below(figure: Figure, columns: int = 4) -> None:
    """One legend for all panels, with each label once."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def notice(text: str) -> Figure:
    """Stands in for a figure that has nothing to show."""
    figure = Figure(figsize=(6, 1))
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure


def save_figure(figure: Figure, paths: Iterable[str]) -> None:
    for path in map(Path, paths):
        # Without a date inside, an unchanged figure is an unchanged file.
        metadata = {"CreationDate": None} if path.suffix == ".pdf" else None
        with atomic_file(path, overwrite=True) as scratch:
            figure.savefig(scratch, metadata=metadata)
            if path.suffix == ".png":  # A palette takes a third of the space.
                with Image.open(scratch) as image:
                    reduced = image.convert("RGB").quantize(
                        256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE
                    )
                reduced.save(scratch, optimize=True)
