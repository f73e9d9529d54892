"""MOD with all members moving at once, until their disagreement stops growing.

In each round every member steps along the part of the disagreement's gradient that leaves its
paths alone. Gauss–Newton corrections then pull it back to the data, which allows far longer steps
than a limit on the rise of the loss would.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from glvpinn.core.arrays import Floats
from glvpinn.core.seeds import stream
from glvpinn.hybrid.ensembles.bands import squared_radius
from glvpinn.hybrid.ensembles.disagreement import bounded_volume, widest_sd
from glvpinn.hybrid.ensembles.ensemble import Ensemble
from glvpinn.hybrid.ensembles.field import Field
from glvpinn.hybrid.ensembles.linear import Linearised
from glvpinn.hybrid.ensembles.loss import Loss
from glvpinn.hybrid.ensembles.region import Region
from glvpinn.hybrid.ensembles.settings import Joint

POOLED_TIMES = 34
FIRST_STEP = 0.01  # as a share of the parameters' norm
LONGER, SHORTER = 1.4, 0.5
CORRECTIONS, TRIALS = 4, 4
MARGIN = 0.9  # of the threshold, which leaves room for the solver's error
MOMENTUM = 0.8
WINDOW = 10


class Member:
    def __init__(self, linear: Linearised, point: Floats, threshold: float) -> None:
        self.linear, self.loss, self.route = linear, linear.loss, [point]
        value = self.loss.value(point)
        self.limit = max(MARGIN * threshold, value)
        self.roomy = (value + self.limit) / 2
        self.length = FIRST_STEP * float(np.linalg.norm(point))
        # A direction is flat if a move as long as the parameters' norm stays within the threshold.
        self.flatness = threshold / float(point @ point)
        self.damping = 100 * self.flatness
        self.heading: Floats = np.zeros(len(point))

    @property
    def point(self) -> Floats:
        return self.route[-1]

    def advance(self, gradient: Floats) -> None:
        self._jacobian = self.linear.jacobian(self.point)
        self._gram = self._jacobian @ self._jacobian.T
        if not np.isfinite(self._gram).all():
            return
        self._undo_steep = self._undoing(self.flatness)
        # The heading averages out the gradient's swings across a ridge.
        self.heading = self._flat_part(MOMENTUM * self.heading + _unit(self._flat_part(gradient)))
        for _ in range(TRIALS):
            trial, value = self._corrected(self.point + self.length * _unit(self.heading))
            # Half of the room stays free, or the member would jam against the threshold.
            self.length *= LONGER if value < self.roomy else SHORTER
            if value <= self.limit:
                self.route.append(trial)
                return

    def _corrected(self, point: Floats) -> tuple[Floats, float]:
        """Levenberg's steps, all with the Jacobian from before the move."""
        best, lowest, trial = point, np.inf, point
        for _ in range(1 + CORRECTIONS):
            paths, (cost, of_cost) = self.loss.paths(trial), self.loss.penalty(trial)
            if (value := self.loss.misfit(paths) + cost) < lowest:
                self.damping = max(self.damping / (1 if trial is point else 3), self.flatness)
                best, lowest, residuals = trial, value, self.linear.residuals(paths)
                escape = self._flat_part(of_cost) if cost else of_cost
                retreat = cost * escape / (escape @ of_cost or 1)
            elif trial is not point:
                self.damping, retreat = 10 * self.damping, retreat / 4
            if not self.roomy <= lowest < np.inf:
                break
            trial = best + self._undoing(self.damping)(residuals) - retreat
        return best, lowest

    def _flat_part(self, vector: Floats) -> Floats:
        return vector + self._undo_steep(self._jacobian @ vector)

    def _undoing(self, damping: float) -> Callable[[Floats], Floats]:
        """The shortest change of the parameters that cancels given residuals, if damped."""
        ridge = (damping + 1e-13 * np.trace(self._gram)) * np.eye(len(self._gram))
        factor = cho_factor(self._gram + ridge, check_finite=False)
        return lambda residuals: -cho_solve(factor, residuals, check_finite=False) @ self._jacobian


def joint_ensemble(
    loss: Loss, threshold: float, starts: Floats, region: Region, settings: Joint, seed: int
) -> Ensemble:
    field, linear = Field(loss.model, region.filled(seed)), Linearised(loss, POOLED_TIMES)
    count, rng = settings.members, stream(seed, "joint")
    members = [Member(linear, starts[i % len(starts)], threshold) for i in range(count)]
    varying, rank = field.freedom(starts[0])
    radius = np.sqrt(squared_radius(count, rank if count > len(varying) else 1))
    units = settings.reach * _aim(np.array([field(start)[:, varying] for start in starts]), radius)
    for member in members:  # Copies of one model have no gradient to part them.
        member.advance(rng.standard_normal(loss.model.size))

    history: list[float] = []
    settled = False
    while len(history) < settings.rounds and not settled:
        fields = np.array([field(member.point) for member in members])
        value, gradient = bounded_volume(fields[..., varying] / units)
        overshot = bool(history) and value < history[-1]
        history.append(value)
        of_fields = np.zeros(fields.shape)
        of_fields[..., varying] = gradient / units
        for member, of_field in zip(members, of_fields, strict=True):
            member.length *= SHORTER / LONGER if overshot else 1
            member.advance(field.pulled(member.point, of_field))
        settled = max(history) - max(history[:-WINDOW], default=-np.inf) < settings.least_gain

    parameters, losses = zip(
        *(loss.last_admitted(m.route, threshold) for m in members), strict=True
    )
    facts = {"rounds": len(history), "settled": settled, "gain": history[-1] - history[0]}
    return Ensemble(loss.model, np.array(parameters), np.array(losses), threshold, facts)


def _aim(fields: Floats, radius: float) -> Floats:
    """(points, states): the SD to grow to, from the fields of the given models.

    It lets the region reach as far as the field is large. Where those models already differ by
    more in some direction, that is the least that they do not know, and it holds for all.
    """
    sizes = np.sqrt(np.mean(fields.mean(axis=0) ** 2, axis=0))
    sizes[sizes == 0] = 1
    return sizes * widest_sd(fields / sizes).clip(1 / radius)[:, None]


def _unit(vector: Floats) -> Floats:
    return vector / (np.linalg.norm(vector) or 1)
