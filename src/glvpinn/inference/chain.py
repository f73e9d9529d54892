"""A Markov chain of sweeps, and what is kept of it."""

import logging
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.search import Peak
from glvpinn.inference.shaping import Tilt
from glvpinn.inference.state import State
from glvpinn.inference.sweep import Sweep

log = logging.getLogger(__name__)

PATHS = 100
FEW_DRAWS, MANY_DRAWS = 3, 10  # from one sweep
COSTLY = 5e8  # the `joint_work` above which it is worth many
RENEWAL = 0.05  # the weight of the latest sweep in the levels' usual freedom


@dataclass(frozen=True, eq=False)
class Draws:
    states: list[State]  # without their paths
    last: State
    paths: Floats  # (some draws, 3, nodes, taxa): log abundances, bends and disturbances


def sample(peak: Peak, warm_up: int, draws: int, rng: np.random.Generator) -> Draws:
    """`warm_up` counts draws too."""
    model, state = peak.model, replace(peak.state, doubt=0 * peak.state.doubt)
    batch = MANY_DRAWS if model.joint and model.joint_work > COSTLY else FEW_DRAWS
    kept: list[State] = []
    tilt: Tilt | None = None
    usual = peak.freedom
    paths, none, sweeps = [], np.empty(0), ceil(draws / batch)
    for count, sweep in enumerate(range(-ceil(warm_up / batch), sweeps), start=1):
        outcome = Sweep(model, state, rng, tilt).run(batch)
        tilt = tilt.averaged(outcome.tilt, count) if tilt and outcome.tilt else outcome.tilt
        usual = usual + RENEWAL * (outcome.evidence.freedom - usual)
        if sweep >= 0:
            kept += [
                replace(each, path=none, influences=none, sample_offsets=none, doubt=none)
                for each in (*outcome.earlier, outcome.state)
            ]
            if sweep % ceil(sweeps / PATHS) == 0:
                paths.append([outcome.path, outcome.steps.bend, outcome.steps.disturbance])
            if (sweep + 1) % ceil(sweeps / 3) == 0 or sweep + 1 == sweeps:
                log.info("Draw %d of %d", min(len(kept), draws), draws)
        levels = model.levels.drawn(state.levels, outcome.evidence, usual, rng)
        state = replace(outcome.state, levels=levels)
    return Draws(kept[:draws], state, np.array(paths))
