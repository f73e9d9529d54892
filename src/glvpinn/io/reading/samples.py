"""What every layout is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from glvpinn.core.arrays import Floats
from glvpinn.core.study import Sequencing
from glvpinn.io.reading.times import Clock


class Totals(NamedTuple):
    """Measurements of total abundance, with NaN where there is none."""

    means: Floats  # (samples,)
    replicates: Floats  # (samples, replicates)


@dataclass(frozen=True, eq=False)
class Samples:
    source: str
    index: pd.DataFrame  # subject, group, time and, where measured, total; one row a sample
    clock: Clock
    doses: pd.DataFrame  # one column a perturbation, acting from each sample to the next
    unclear: list[str] = field(default_factory=list)  # treatments that are not written as doses
    taxa: list[str] = field(default_factory=list)
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))  # (samples, taxa)
    limits: dict[str, float] = field(default_factory=dict)
    introductions: dict[tuple[str, str], float] = field(default_factory=dict)
    sequenced: bool = False  # whole numbers are reads, not cells
    share_mark: str = ""  # a heading or a cell by which the table says that it holds shares
    replicates: Floats | None = None  # (samples, replicates): the measurements behind each total
    sequencing: Sequencing | None = None  # once reads have been turned into abundances

    @property
    def subjects(self) -> list[str]:
        return list(self.index.subject.unique())

    def rows(self, chosen: np.ndarray) -> Self:
        index, doses = (f.iloc[chosen].reset_index(drop=True) for f in (self.index, self.doses))
        return replace(
            self,
            index=index,
            doses=doses,
            values=self.values[chosen] if self.taxa else self.values,
            replicates=None if self.replicates is None else self.replicates[chosen],
            sequencing=self.sequencing and self.sequencing.samples(chosen),
        )

    def with_totals(self, totals: Totals) -> Self:
        index = self.index.assign(total=totals.means)
        return replace(self, index=index, replicates=totals.replicates)

    def columns(self, taxa: Sequence[str]) -> Self:
        place = {taxon: position for position, taxon in enumerate(self.taxa)}
        return replace(self, taxa=list(taxa), values=self.values[:, [place[t] for t in taxa]])
