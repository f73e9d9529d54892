"""A Markov chain of sweeps, and what is kept of it."""

import logging
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.search import Peak
from glvpinn.inference.state import State
from glvpinn.inference.sweep import Sweep

log = logging.getLogger(__name__)

PATHS = 80
FORGETTING = 0.1


@dataclass(frozen=True, eq=False)
class Draws:
    states: list[State]  # without their paths
    paths: Floats  # (some draws, 2, nodes, taxa): log abundances, and the bend of each step


def sample(peak: Peak, warm_up: int, draws: int, rng: np.random.Generator) -> Draws:
    model, state, usual = peak.model, peak.state, peak.freedom
    kept, paths, none = [], [], np.empty(0)
    state = replace(state, doubt=0 * state.doubt)
    for sweep in range(-warm_up, draws):
        outcome = Sweep(model, state, rng).run()
        if sweep >= 0 and sweep % ceil(draws / PATHS) == 0:
            paths.append([state.path, outcome.bend])
        # A step that followed the present freedom would linger where the levels matter.
        levels = model.levels.drawn(state.levels, outcome.evidence, usual, rng)
        usual = usual + FORGETTING * (outcome.evidence.freedom - usual)
        state = replace(outcome.state, levels=levels)
        if sweep >= 0:
            kept.append(replace(state, path=none, influences=none, sample_offsets=none, doubt=none))
            if (sweep + 1) % ceil(draws / 3) == 0 or sweep + 1 == draws:
                log.info("Draw %d of %d", sweep + 1, draws)
    return Draws(kept, np.array(paths))
