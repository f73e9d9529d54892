"""A set of parts fitted together with gLV, and the evidence for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from glvpinn.estimators.grey_box.ceiling import Ceiling
from glvpinn.estimators.grey_box.parts import Part
from glvpinn.estimators.grey_box.terms import Added
from glvpinn.inference.prior import Prior
from glvpinn.inference.search import BREAKDOWNS, Peak, climb
from glvpinn.inference.state import Model, State

ROUNDS = 14


@dataclass(frozen=True, eq=False)
class Fitted:
    peak: Peak
    plain: Prior  # of gLV alone
    ceiling: Ceiling

    @property
    def evidence(self) -> float:
        """Its logarithm, given the hierarchy and the noise levels; −∞ if the fit failed."""
        return self.peak.log_evidence

    @cached_property
    def parts(self) -> list[Part]:
        """With their fitted values."""
        terms, theta = self.peak.model.terms, self.peak.state.theta
        if not isinstance(terms, Added):
            return []
        pairs = zip(terms.parts, terms.cells, strict=True)
        return [replace(part, values=theta[cells]) for part, cells in pairs]

    def with_parts(self, parts: Sequence[Part]) -> tuple[Model, State]:
        """These in place of its own, and all else as it stands."""
        model, state = self.peak.model, self.peak.state
        terms = Added(parts, model.grid.scaled, self.ceiling)
        knowledge = terms.knowledge(self.plain.knowledge)
        theta = terms.theta(state.theta).clip(knowledge.lower, knowledge.upper)
        return (
            replace(model, prior=Prior(knowledge), terms=terms if parts else None),
            replace(state, theta=theta, zeros=np.zeros(theta.shape, dtype=bool)),
        )

    def relabelled(self, parts: Sequence[Part]) -> Self:
        """Its own parts, in another order or with other notes."""
        model, state = self.with_parts(parts)
        return replace(self, peak=replace(self.peak, model=model, state=state))

    def refitted(self, parts: Sequence[Part], rounds: int = ROUNDS) -> Self:
        # The noise levels would take the misfit of the starting values for noise.
        start = self.climbed(*self.with_parts(parts), 1, learn=False)
        return start.climbed(start.peak.model, start.peak.state, rounds)

    def climbed(self, model: Model, state: State, rounds: int, learn: bool = True) -> Self:
        try:
            peak = climb(model, state, rounds, learn)
        except BREAKDOWNS:
            peak = replace(self.peak, model=model, state=state, log_evidence=-np.inf)
        return replace(self, peak=peak)
