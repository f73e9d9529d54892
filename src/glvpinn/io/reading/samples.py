"""What every layout is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from glvpinn.core.arrays import Floats
from glvpinn.io.reading.times import Clock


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

    @property
    def subjects(self) -> list[str]:
        return list(self.index.subject.unique())

    def rows(self, chosen: np.ndarray) -> Self:
        index, doses = (f.iloc[chosen].reset_index(drop=True) for f in (self.index, self.doses))
        values = self.values[chosen] if self.taxa else self.values
        return replace(self, index=index, doses=doses, values=values)

    def columns(self, taxa: Sequence[str]) -> Self:
        place = {taxon: position for position, taxon in enumerate(self.taxa)}
        return replace(self, taxa=list(taxa), values=self.values[:, [place[t] for t in taxa]])
