"""Where a fitted community settles, and which taxa hold that state together.

Every question is answered for each draw of the parameters, with all perturbations off.
"""

from dataclasses import dataclass

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.fit import Fit
from glvpinn.core.parameters import Parameters

MOST_REMOVALS = 25
# Abundances are in units of each taxon's typical one.
RARE, PRESENT, RUNAWAY = 1e-6, 1e-3, 1e6
ROUNDS, STEPS, PIVOTS = 12, 60, 4
# For models beyond gLV:
NEWTON_STEPS, TANGENT_STEPS, NUDGE = 6, 15, 1e-6


@dataclass(frozen=True, eq=False)
class SteadyStates:
    """Stable states that no missing taxon can invade. NaN where a community reaches none."""

    abundances: Floats  # (communities, taxa)
    return_time: Floats  # (communities,): for a small disturbance to shrink by a factor e
    runaway: Flags  # (communities,): it grows without limit

    @property
    def settled(self) -> Flags:
        return ~np.isnan(self.return_time)

    @property
    def restless(self) -> Flags:
        return ~self.settled & ~self.runaway


@dataclass(frozen=True, eq=False)
class Stability:
    """The whole community, and what taking out one taxon does to the draws that settle."""

    whole: SteadyStates  # one community a draw
    removed: tuple[int, ...]  # the taxa that were taken out, one at a time
    # (settled draws, removed): Bray–Curtis dissimilarity of the other taxa before and after,
    # or NaN where they settle no more.
    change: Floats


def assess_stability(fit: Fit) -> Stability:
    """Start every taxon at its typical abundance. A fit without draws counts as one draw."""
    typical = fit.study.typical_abundances
    taxa = len(typical)
    # The work grows with the cube of the taxa.
    draws = fit.some_draws(int(np.clip(2e6 / taxa**3, 40, 300)))
    seen = fit.study.informed[:, 0]
    whole = steady_states(draws, np.where(seen, typical, 0.0), typical)
    settled = draws.at(whole.settled)
    before = whole.abundances[whole.settled]
    largest = np.argsort(-before.sum(axis=0), kind="stable")
    removed = tuple(largest[seen[largest]][:MOST_REMOVALS].tolist()) if seen.sum() > 1 else ()
    change = np.zeros((len(before), len(removed)))
    for column, taxon in enumerate(removed):
        others = seen & (np.arange(taxa) != taxon)
        start = np.where(others, np.maximum(before, RARE * typical), 0.0)
        after = steady_states(settled, start, typical).abundances
        change[:, column] = bray_curtis(before[:, others], after[:, others])
    return Stability(whole, removed, change)


def bray_curtis(first: Floats, second: Floats) -> Floats:
    total = (first + second).sum(axis=-1)
    return np.abs(first - second).sum(axis=-1) / np.where(total == 0, 1, total)


def steady_states(draws: Parameters, start: Floats, typical: Floats) -> SteadyStates:
    """Where each draw goes from `start`. Taxa that start at zero stay out.

    The algebra alone can land on a saddle, or on the wrong one of two stable states, and
    integration alone never quite arrives. So rough steps along the dynamics suggest the
    survivors, and their equilibrium is then solved exactly and checked.
    """
    growth = draws.growth
    state = np.broadcast_to(start / typical, growth.shape).copy()
    allowed = state > 0
    found = np.full(growth.shape, np.nan)
    return_time = np.full(len(growth), np.nan)
    runaway = np.zeros(len(growth), dtype=bool)
    for _ in range(ROUNDS):
        if not (left := np.flatnonzero(np.isnan(return_time) & ~runaway)).size:
            break
        some = draws.at(left)
        state[left] = _follow(some, typical, state[left], allowed[left])
        runaway[left] = state[left].max(axis=1) >= RUNAWAY
        candidate, slowest = _newton(some, typical, state[left], allowed[left])
        stable = (slowest < 0) & ~runaway[left]
        found[left[stable]] = candidate[stable] * typical
        return_time[left[stable]] = -1 / slowest[stable]
    return SteadyStates(found, return_time, runaway)


def _undisturbed(model: Parameters) -> Floats:
    return np.zeros((model.susceptibility.shape[-1], 1))


def _rate(model: Parameters, state: Floats) -> Floats:
    return model.rate(state[..., None], _undisturbed(model))[..., 0]


def _tangent(draws: Parameters, typical: Floats, state: Floats) -> Parameters:
    """The gLV model, in typical abundances, that has the draws' rates and slopes at `state`."""
    growth, slopes = draws.growth, draws.interactions * typical
    if draws.correction is not None:
        points = state[..., None] + NUDGE * np.eye(len(typical), len(typical) + 1)
        rates = draws.rate(points * typical[:, None], _undisturbed(draws))
        slopes = (rates[..., :-1] - rates[..., -1:]) / NUDGE
        growth = rates[..., -1] - np.matvec(slopes, state)
    return Parameters(growth, slopes, draws.susceptibility[..., :0])


def _newton(
    draws: Parameters, typical: Floats, state: Floats, allowed: Flags
) -> tuple[Floats, Floats]:
    """As `_equilibrium`, which for gLV is exact at once."""
    for _ in range(NEWTON_STEPS if draws.correction else 1):
        model, before = _tangent(draws, typical, state), state
        found, slowest = _equilibrium(model, state > PRESENT, allowed)
        state = np.nan_to_num(found).clip(0, RUNAWAY)
        if (arrived := np.abs(state - before).max(axis=1) < PRESENT).all():
            break
    return found, np.where(arrived | (draws.correction is None), slowest, np.nan)


def _follow(draws: Parameters, typical: Floats, state: Floats, allowed: Flags) -> Floats:
    """Euler steps in log x, each as long as its community's fastest feedback permits."""
    for count in range(STEPS):
        if count % TANGENT_STEPS == 0:
            strength = np.abs(_tangent(draws, typical, state).interactions)
        rate = _rate(draws, state * typical)
        feedback = np.where(state > PRESENT, (strength @ state[..., None])[..., 0], 0)
        pace = np.where(allowed, np.maximum(feedback, rate), 0).max(axis=1, keepdims=True)
        step = np.clip(0.7 * rate / np.maximum(pace, 1e-100), -10, 1)
        state = np.clip(state * np.exp(step), RARE, RUNAWAY) * allowed
    return state


def _equilibrium(model: Parameters, alive: Flags, allowed: Flags) -> tuple[Floats, Floats]:
    """An equilibrium near the guess `alive`, and its largest eigenvalue, or NaN if none is."""
    identity = np.eye(alive.shape[1])
    for _ in range(PIVOTS):
        system = np.where(alive[:, :, None] & alive[:, None, :], model.interactions, -identity)
        solvable = np.linalg.slogdet(system).sign != 0
        system[~solvable] = -identity
        state = np.linalg.solve(system, -(model.growth * alive)[..., None])[..., 0]
        rate = _rate(model, state)
        wrong = np.where(alive, state <= 0, allowed & (rate > 0))
        if not wrong.any():
            break
        alive = alive ^ wrong
    valid = solvable & ~wrong.any(axis=1)
    # The return time is the survivors' own: the rest only have to be unable to invade.
    jacobian = (state[:, :, None] * system)[valid]
    fast = np.abs(jacobian).sum(axis=(1, 2)) + np.abs(model.growth[valid]).max(axis=1)
    jacobian -= fast[:, None, None] * identity * ~alive[valid, :, None]
    slowest = np.full(len(state), np.nan)
    slowest[valid] = np.linalg.eigvals(jacobian).real.max(axis=1)
    return state, slowest
