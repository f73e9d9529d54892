"""A set of parts fitted together with gLV, and the evidence for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.correction import Identity
from glvpinn.estimators.grey_box.likelihood import Corrected, Part
from glvpinn.estimators.posterior.course import Scaled
from glvpinn.estimators.posterior.gaussian import Gaussian
from glvpinn.estimators.posterior.knowledge import STATED, Knowledge
from glvpinn.estimators.posterior.optimise import Point, climb
from glvpinn.estimators.posterior.prior import Prior

ROUNDS = 25
MOST_IN_A_RATE = 48  # parameters of the parts of one target
WIDEST = 6  # prior SDs: beyond them a formula's constant could overflow


@dataclass(frozen=True, eq=False)
class Model:
    likelihood: Corrected
    plain: Prior  # of gLV alone
    prior: Prior
    point: Point

    @property
    def joint(self) -> bool:
        """Whether the curvature links taxa. Evidences compare only if this ignores the parts."""
        taxa, linear = self.likelihood.scaled.shape
        largest = taxa * (linear + MOST_IN_A_RATE)
        return self.plain.knowledge.coupled and self.likelihood.affords_joint(largest)

    def has_room_for(self, part: Part) -> bool:
        beside = [p for p in self.likelihood.parts if p.term.target == part.term.target]
        return sum(len(each.values) for each in (part, *beside)) <= MOST_IN_A_RATE

    @cached_property
    def evidence(self) -> float:
        """Its logarithm by Laplace's approximation, given the hierarchy and the noise levels."""
        point, prior, free = self.point, self.prior, self.prior.knowledge.free
        if (value := self.likelihood.value(point.theta, point.levels)) == np.inf:
            return -np.inf
        mean, precision = prior.normal(point.hierarchy)
        shrinking = self._posterior().log_determinant - np.log(precision[free]).sum()
        offsets = point.levels - prior.level_mean
        squares = np.sum(precision * (point.theta - mean) ** 2 * free)
        squares += offsets @ prior.level_precision @ offsets
        return float(-value - (squares + shrinking) / 2)

    def predictive(self, other: Scaled) -> float:
        """The log density of other subjects' readings, averaged over the parameters likewise.

        At the peak alone, a model would lose by its own uncertainty, and the larger one more.
        """
        theta, levels, likelihood = self.point.theta, self.point.levels, self.likelihood.on(other)
        value, slope, _ = likelihood.gradient(theta, levels)
        if value == np.inf:
            return -np.inf
        more = likelihood.information(theta, levels, self.joint)
        both, knowledge = self._posterior(more), self.prior.knowledge
        step = -both.solve(slope)
        blocks = step.reshape(len(more), -1)
        stiffness = -np.vdot(slope, step) - np.vdot(blocks, np.matvec(more, blocks))
        # Far from the data, the quadratic model would promise more than the step gives.
        for share in (1.0, 0.5, 0.2):
            moved = (theta + share * step).clip(knowledge.lower, knowledge.upper)
            value = min(value, likelihood.value(moved, levels) + share**2 * stiffness / 2)
        shrinking = both.log_determinant - self._posterior().log_determinant
        return float(-value - shrinking / 2)

    @cached_property
    def _information(self) -> Floats:
        point = self.point
        return self.likelihood.information(point.theta, point.levels, self.joint)

    def _posterior(self, more: Floats | float = 0.0) -> Gaussian:
        _, precision = self.prior.normal(self.point.hierarchy)
        return Gaussian(self._information + more, precision, self.prior.knowledge.free)

    @property
    def parts(self) -> list[Part]:
        """With their fitted values."""
        pairs = zip(self.likelihood.parts, self.likelihood.cells, strict=True)
        return [replace(part, values=self.point.theta[cells]) for part, cells in pairs]

    def annotated(self, facts: Mapping[Identity, Mapping[str, Any]]) -> Self:
        """With some fields of some of its terms changed."""
        parts = [
            replace(part, term=replace(part.term, **facts.get(part.term.identity, {})))
            for part in self.parts
        ]
        return replace(self, likelihood=self.likelihood.with_parts(parts))

    def refitted(self, parts: Sequence[Part]) -> Self:
        """Fitted with these parts in place of its own."""
        likelihood = self.likelihood.with_parts(parts)
        knowledge = _widened(self.plain.knowledge, likelihood)
        prior = Prior(knowledge, self.plain.held_levels)
        linear = likelihood.scaled.shape[1]
        theta = _padded(self.point.theta[:, :linear], likelihood, 0.0)
        for part, cells in zip(parts, likelihood.cells, strict=True):
            theta[cells] = part.values
        point = replace(self.point, theta=theta.clip(knowledge.lower, knowledge.upper))
        if likelihood.value(point.theta, point.levels) < np.inf:
            point, _ = climb(likelihood, prior, point, ROUNDS, self.joint)
        return type(self)(likelihood, self.plain, prior, point)


def _padded(matrix: np.ndarray, likelihood: Corrected, value: float) -> np.ndarray:
    added = likelihood.shape[1] - matrix.shape[1]
    return np.pad(matrix, [(0, 0), (0, added)], constant_values=value)


def _widened(plain: Knowledge, likelihood: Corrected) -> Knowledge:
    """Cells that no part uses are fixed at zero."""
    fills = {"lower": 0, "upper": 0, "group": STATED, "mean": 0, "precision": 1, "uniform": False}
    wide = Knowledge(**{k: _padded(getattr(plain, k), likelihood, v) for k, v in fills.items()})
    for part, cells in zip(likelihood.parts, likelihood.cells, strict=True):
        wide.mean[cells], wide.precision[cells] = part.mean, part.sd**-2
        wide.lower[cells], wide.upper[cells] = -np.inf, np.inf
        if part.hidden is None:
            constants = cells[0], cells[1][1:]
            wide.lower[constants] = (part.mean - WIDEST * part.sd)[1:]
            wide.upper[constants] = (part.mean + WIDEST * part.sd)[1:]
        if part.replaces:
            linear = part.term.target, 1 + np.array(part.term.sources, int)
            wide.lower[linear] = wide.upper[linear] = 0
    return wide
