"""Where abundances are kept bounded beyond the data."""

from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.scaling import Scaled

HEADROOM, PROBES = 2.0, 24


class Ceiling(NamedTuple):
    """In communities like those observed, a taxon that is raised to its level must not grow."""

    states: Floats  # (probes, taxa)
    levels: Floats  # (taxa,)
    root_weight: float

    def raised(self, taxon: int) -> Floats:
        return np.where(np.arange(len(self.levels)) == taxon, self.levels, self.states)


def ceiling_over(x: Floats, scaled: Scaled, abundance: float | None, weight: float) -> Ceiling:
    """`x` holds scaled states along the paths, as (points, taxa)."""
    return Ceiling(
        x[np.linspace(0, len(x) - 1, PROBES).astype(int)],
        (abundance or HEADROOM * scaled.study.largest_total) / scaled.abundance_units,
        float(np.sqrt(weight / PROBES)),
    )
