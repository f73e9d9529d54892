"""What BFGS and Gauss–Newton share: the starts still running, and when each one stops."""

from typing import Any

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.hybrid.adam import Evaluate
from glvpinn.hybrid.settings import Training
from glvpinn.hybrid.starts import Status

GRADIENT_TOLERANCE = 1e-8
# A start that rejects this many trial points in a row has stalled, which bounds its cost.
MAX_TRIALS = 30


class Outcome:
    """Where every start ended, and why."""

    def __init__(self, initial: Floats) -> None:
        self.point = initial.copy()
        self.value = np.full(len(initial), np.inf)
        self.status = np.full(len(initial), Status.FAILED, object)
        self.iterations = np.zeros(len(initial), int)

    def keep_lower(self, other: "Outcome") -> None:
        lower = other.value < self.value
        for name, array in vars(self).items():
            array[lower] = getattr(other, name)[lower]


class Descent:
    """Each round tries one point for every running start, so none waits for another's search.

    Every array attribute has a row for each running start, and loses it when that start ends.
    """

    def __init__(self, evaluate: Evaluate, initial: Floats, settings: Training) -> None:
        self.evaluate, self.settings, self.outcome = evaluate, settings, Outcome(initial)
        self.ids, self.point = np.arange(len(initial)), initial.copy()
        self.value, self.gradient = evaluate(initial)
        self.iterations, self.trials, self.calm = np.zeros((3, len(initial)), int)
        self.moved = np.full(len(initial), np.inf)

    def run(self) -> Outcome:
        while self._retire():
            self.round()
        return self.outcome

    def round(self) -> None:
        raise NotImplementedError

    def move(self, accepted: Flags, point: Floats, value: Floats, gradient: Floats) -> None:
        small = np.abs(value - self.value) <= self.settings.objective_tolerance * np.abs(value)
        self.calm = np.where(accepted, (self.calm + 1) * small, self.calm)
        self.moved = np.where(accepted, np.abs(point - self.point).max(axis=1), self.moved)
        self.iterations = self.iterations + accepted
        self.trials = np.where(accepted, 0, self.trials + 1)
        self.value = np.where(accepted, value, self.value)
        self.point = np.where(accepted[:, None], point, self.point)
        self.gradient = np.where(accepted[:, None], gradient, self.gradient)

    def _retire(self) -> bool:
        """Record the starts that have ended. Returns whether any are left."""
        reasons = {  # a later reason overrides an earlier one
            Status.ITERATION_LIMIT: self.iterations >= self.settings.iterations,
            Status.STALLED: self.trials >= MAX_TRIALS,
            Status.CONVERGED: (self.calm >= 2)
            | (self.moved <= self.settings.parameter_tolerance)
            | (np.abs(self.gradient).max(axis=1) <= GRADIENT_TOLERANCE),
            Status.FAILED: ~np.isfinite(self.value),
        }
        ended = np.any(list(reasons.values()), axis=0)
        if ended.any():
            for status, applies in reasons.items():
                self.outcome.status[self.ids[applies]] = status
            for name in ("point", "value", "iterations"):
                getattr(self.outcome, name)[self.ids[ended]] = getattr(self, name)[ended]
            arrays: dict[str, Any] = vars(self)
            arrays |= {n: a[~ended] for n, a in arrays.items() if isinstance(a, np.ndarray)}
        return len(self.ids) > 0
