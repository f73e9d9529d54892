"""Find the posterior's peak from no knowledge of it, on nodes that are close enough."""

from dataclasses import dataclass, replace

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.courses import Courses
from glvpinn.inference.dynamics import steps_of
from glvpinn.inference.grid import lay_out
from glvpinn.inference.levels import moved
from glvpinn.inference.state import Model, State
from glvpinn.inference.sweep import Sweep

BREAKDOWNS = (ArithmeticError, np.linalg.LinAlgError)
SETTLED = 0.02  # a gain in log evidence, for each taxon
CREEPING, MOST_HASTE = 0.4, 6.0
REACH = 2.0  # the longest step, in the fastest time scale, at a noise of `USUAL_NOISE`
USUAL_NOISE = 0.05
NOTICEABLE = 0.02  # an abundance, in its taxon's typical one
MOST_PIECES = 12  # between two samples
MOST_ADDED = 3, 150  # nodes: for each sample, and besides


@dataclass(frozen=True, eq=False)
class Peak:
    model: Model
    state: State
    log_evidence: float
    variances: Floats  # of theta
    freedom: Floats  # the effective degrees of freedom of each level
    settled: bool


def climb(model: Model, state: State, rounds: int, learn: bool = True, shaped: bool = True) -> Peak:
    """Gauss–Newton steps. The levels and the hierarchy follow, if it is to `learn` them."""
    before, settled = -np.inf, False
    step: Floats = np.zeros(len(state.levels))
    haste = np.ones(len(state.levels))
    sound = state
    for done in range(rounds):
        try:
            outcome, sound = Sweep(model, state, None, shaped=shaped).run(), state
        except BREAKDOWNS:
            if not done:
                raise
            state = sound
            break
        levels, hierarchy = state.levels, state.hierarchy
        if learn:
            last, step = step, model.levels.toward_peak(levels, outcome.evidence)
            # A level that creeps on in one direction may take longer steps.
            creeping = (step * last > last**2 / 2) & (np.abs(haste * step) < CREEPING)
            haste = np.where(creeping, 1.6 * haste, np.maximum(haste / 2, 1)).clip(max=MOST_HASTE)
            levels, hierarchy = moved(levels, haste * step), outcome.state.hierarchy
        state = replace(outcome.state, levels=levels, hierarchy=hierarchy)
        if settled := abs(outcome.log_evidence - before) < SETTLED * model.taxa:
            break
        before = outcome.log_evidence
    freedom = outcome.evidence.freedom
    return Peak(model, state, outcome.log_evidence, outcome.variances, freedom, settled)


def refined(model: Model, state: State) -> tuple[Model, State]:
    """With nodes between the samples wherever the path turns too fast for one step."""
    grid, steps, taxa = model.grid, steps_of(model, state), model.taxa
    noticed = steps.x.max(axis=0) > NOTICEABLE
    strengths = state.theta[:, 1 : 1 + taxa] ** 2
    feedback = grid.span[:, None] * np.sqrt(steps.x.max(axis=0) ** 2 @ strengths.T)
    change = np.abs(state.path - state.path[grid.previous] - steps.disturbance / 2)
    work = (np.maximum(change, feedback) * noticed).max(axis=1)
    noise = np.sqrt(model.levels.variances(state.levels)["measurement"].min())
    reach = REACH * np.clip((noise / USUAL_NOISE) ** 0.25, 0.2, 1.0)
    base = lay_out(grid.scaled, grid.courses)
    reach = max(reach, work.sum() / (MOST_ADDED[0] * len(base.span) + MOST_ADDED[1]))

    added = []
    for subject in range(len(grid.starts) - 1):
        times, done = grid.times_of(subject), work[grid.subject == subject].cumsum() / reach
        marks = np.interp(np.unique(base.times_of(subject)), times, done)
        pieces = np.ceil(np.diff(marks)).clip(1, MOST_PIECES).astype(int)
        between = [
            np.linspace(low, high, count + 1)[1:-1]
            for low, high, count in zip(marks, marks[1:], pieces, strict=False)
            if count > 1
        ]
        added.append(np.interp(np.concatenate([[], *between]), done, times))
    new = lay_out(grid.scaled, grid.courses, added)
    return replace(model, grid=new), state.moved(grid, new)


def with_courses(peak: Peak, courses: Courses) -> tuple[Model, State]:
    """With other steps. The courses start flat, since the next sweep solves for them anyway."""
    old, state = peak.model, peak.state
    nodes = [old.grid.times_of(subject) for subject in range(len(old.grid.starts) - 1)]
    model = replace(old, grid=lay_out(old.grid.scaled, courses, nodes))
    levels = model.levels.start.copy()
    for name, block in model.levels.blocks.items():
        known = state.levels[old.levels.blocks[name]]
        levels[block] = known.mean() if name == "upset" else known
    flat = np.zeros((model.taxa, courses.size))
    state = replace(state, levels=levels, jumps=flat, jump_weights=flat + 1)
    return model, state.moved(old.grid, model.grid)
