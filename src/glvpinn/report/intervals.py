"""Tables in which each row has an estimate, an interval and a bar that draws them."""

from dataclasses import dataclass

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.study import Study
from glvpinn.evaluation.stability import Stability
from glvpinn.report.chart import Axis
from glvpinn.report.effects import Effect

MOST_ROWS = 200
LEFT, RIGHT = 22, 238


@dataclass(frozen=True)
class Spread:
    """The median and the 95% interval of some draws. One draw has no interval."""

    middle: float
    lower: float
    upper: float

    @classmethod
    def of(cls, draws: Floats) -> "Spread":
        draws = draws[~np.isnan(draws)]
        if len(draws) < 2:
            return cls(float(draws[0]) if len(draws) else np.nan, np.nan, np.nan)
        return cls(*np.quantile(draws, [0.5, 0.025, 0.975]).tolist())


@dataclass(frozen=True)
class EffectTable:
    rows: list[tuple[Effect, Spread]]  # with the bar, in growth per time
    axis: Axis
    left_out: int


@dataclass(frozen=True)
class Keystone:
    taxon: str
    change: Spread
    first: float  # the share of draws in which no taxon matters more
    unsettles: float  # the share of draws in which the rest then finds no steady state
    persists: float
    abundance: Spread


def effect_table(effects: list[Effect]) -> EffectTable:
    rows = []
    for effect in effects[:MOST_ROWS]:
        ends = (effect.lower, effect.upper)
        if np.isnan(effect.lower):
            ends = (effect.estimate - effect.sd, effect.estimate + effect.sd)
        rows.append((effect, Spread(effect.size, *(end * effect.level for end in ends))))
    extent = np.array([0.0, *(end for _, bar in rows for end in vars(bar).values())])
    return EffectTable(rows, Axis.around(extent, LEFT, RIGHT, pad=0.02), len(effects) - len(rows))


def keystones(study: Study, stability: Stability) -> list[Keystone]:
    """The taxa that were taken out, those that matter most first."""
    if not stability.change.size:
        return []
    states = stability.whole.abundances[stability.whole.settled]
    # Leaving the others without any steady state is the largest change of all.
    ranked = np.nan_to_num(stability.change, nan=np.inf)
    first = (ranked == ranked.max(axis=1, keepdims=True)) & (ranked > 1e-9)
    first = first / first.sum(axis=1, keepdims=True).clip(1)
    found = [
        Keystone(
            study.taxa[taxon],
            Spread.of(stability.change[:, column].round(9)),
            float(first[:, column].mean()),
            float(np.isnan(stability.change[:, column]).mean()),
            float((states[:, taxon] > 0).mean()),
            Spread.of(states[:, taxon]),
        )
        for column, taxon in enumerate(stability.removed)
    ]
    return sorted(found, key=lambda k: (-k.first, -np.nan_to_num(k.change.middle)))
