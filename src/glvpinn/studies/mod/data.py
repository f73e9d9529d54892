"""What the ensembles of a system are trained on, and the box in which they are tested."""

from dataclasses import replace

import numpy as np

from glvpinn.core.seeds import stream
from glvpinn.hybrid.ensembles.region import Region
from glvpinn.hybrid.ensembles.standard import without_held_out
from glvpinn.hybrid.series import Series
from glvpinn.studies.mod.systems import DEATH, SPECIES, SYSTEMS

MEASURED, NOISE = "y4", 0.05  # of apoptosis; the SD is a share of its mean
GRID_NODES = {2: 10, 3: 5}


def training_data(name: str, held_out: float, seed: int) -> list[Series]:
    """Residuals are measured in each state's range over the samples that are not held out."""
    system, result = SYSTEMS[name], []
    paths = system.solve(np.array(system.starts), system.times)
    for start, path in zip(system.starts, paths.T, strict=True):
        observed = dict(zip(system.states, path, strict=True))
        if name == "apoptosis":
            truth = observed[MEASURED]
            observed = {MEASURED: stream(seed, "noise").normal(truth, NOISE * truth.mean()).clip(0)}
        series = Series(system.times, observed, dict(zip(system.states, start, strict=True)))
        seen = without_held_out(series, held_out).observed
        result.append(
            replace(series, sd={n: float(np.ptp(v[~np.isnan(v)])) for n, v in seen.items()})
        )
    return result


def box_around(series: list[Series]) -> Region:
    values = {name: [one.observed[name] for one in series] for name in series[0].observed}
    return Region.around(values, margin=0.2, nodes=GRID_NODES[len(values)])


def death() -> Series:
    """Apoptosis with a tenth of the inhibitor, which no ensemble is trained on."""
    return Series(SYSTEMS["apoptosis"].times, start=dict(zip(SPECIES, DEATH, strict=True)))
