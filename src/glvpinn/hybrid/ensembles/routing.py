"""The paper's MOD: each new member leaves one base model along directions that keep the fit."""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import eigh

from glvpinn.core.arrays import Floats, Indices
from glvpinn.core.seeds import stream
from glvpinn.hybrid.ensembles.disagreement import determinant_gradient, log_variance_gradient
from glvpinn.hybrid.ensembles.ensemble import Ensemble
from glvpinn.hybrid.ensembles.field import Field
from glvpinn.hybrid.ensembles.loss import Loss
from glvpinn.hybrid.ensembles.minimise import lbfgs, steepest_descent
from glvpinn.hybrid.ensembles.region import Region
from glvpinn.hybrid.ensembles.sensitivity import sensitivities
from glvpinn.hybrid.ensembles.settings import Routing

KICK = 0.01
LONGEST_GRADIENT = 10
SHORTEST_STEP, STEP_AFTER_REPAIR = 1e-3, 0.1
GRADIENT_STEPS = 20
REPAIRED = 0.9  # of the threshold
WAYPOINTS = 5  # kept of each member's route


@dataclass
class Route:
    checkpoints: list[Floats]  # all meet the threshold; the last is where the member stands
    iterations: int = 0
    repairs: int = 0
    others: list[Floats] = field(default_factory=list)  # the fields of the earlier members


class Router:
    def __init__(
        self, loss: Loss, threshold: float, region: Region, settings: Routing, seed: int
    ) -> None:
        self.loss, self.threshold, self.region = loss, threshold, region
        self.settings, self.seed = settings, seed
        self.field = Field(loss.model, region.filled(seed))

    def ensemble(self, base: Floats) -> Ensemble:
        settings, network = self.settings, self.loss.model.network
        self.full_rank = self.field.freedom(base)[1] == len(self.loss.model.states)
        members, losses, routes = [base], [self.loss.accurate(base)], []
        for index in range(1, settings.members):
            self.rng = stream(self.seed, "member", index)
            drawn = np.sort(self.rng.permutation(network.size)[: settings.coordinates])
            self.coordinates = np.concatenate([drawn, np.arange(network.size, len(base))])
            for _ in range(1 + settings.restarts):
                route = Route([base], others=[self.field(member) for member in members])
                self._travel(route)
                if route.iterations >= min(settings.restart_before, settings.iterations):
                    break
            last = [self._minimised(route.checkpoints[-1])] if settings.polish else []
            member, value = self.loss.last_admitted([*route.checkpoints, *last], self.threshold)
            members.append(member)
            losses.append(value)
            routes.append(route)
        facts = {name: [getattr(r, name) for r in routes] for name in ("iterations", "repairs")}
        shares = np.linspace(0, 1, WAYPOINTS + 1)[1:]
        passed = [
            r.checkpoints[round(s * (len(r.checkpoints) - 1))] for r in routes for s in shares
        ]
        return Ensemble(
            self.loss.model,
            np.array(members),
            np.array(losses),
            self.threshold,
            facts,
            np.array(passed),
        )

    def _travel(self, route: Route) -> None:
        point, length = route.checkpoints[0], 1.0
        trial: Floats
        value = self.loss.value(point)
        for iteration in range(1, self.settings.iterations + 1):
            if iteration == 1:
                trial = point + self._kick(point)
                value = self.loss.value(trial)
            else:
                direction = self._direction(point, route, iteration)
                trial, value, length = self._step(point, value, direction, length)
            if value > self.threshold:
                route.repairs += 1
                earlier = route.checkpoints[::-1][: self.settings.retreats]
                for trial in map(self._minimised, [point, *earlier]):
                    if (value := self.loss.value(trial)) <= REPAIRED * self.threshold:
                        break
                else:
                    break
                length = STEP_AFTER_REPAIR
            point, route.iterations = trial, iteration
            if iteration % 2 == 0:
                route.checkpoints.append(point)
        route.checkpoints.append(point)

    def _kick(self, point: Floats) -> Floats:
        sizes = point[self.coordinates]
        noise = self.rng.standard_normal(len(sizes))
        return self._placed(KICK * sizes * self._flat_part(noise, self._jacobian(point) * sizes))

    def _direction(self, point: Floats, route: Route, iteration: int) -> Floats:
        fields = np.array([*route.others, self.field(point)])
        by_determinant = (
            self.full_rank
            and len(fields) > fields.shape[2]
            and iteration >= self.settings.determinant_after
        )
        weights = self.region.subset(self.rng)
        chosen, of_field = weights > 0, np.zeros(fields.shape[1:])
        measure = determinant_gradient if by_determinant else log_variance_gradient
        of_field[chosen] = measure(fields[:, chosen])[-1] * weights[chosen, None]
        gradient = self.field.pulled(point, of_field)[self.coordinates]
        flat = self._flat_part(gradient, self._jacobian(point, self.settings.curvature_times))
        return self._placed(flat / max(1, np.linalg.norm(flat) / LONGEST_GRADIENT))

    def _step(
        self, point: Floats, value: float, direction: Floats, length: float
    ) -> tuple[Floats, float, float]:
        settings, threshold = self.settings, self.threshold
        after = self.loss.value(point + length * direction)
        small, large = (
            min(threshold, value + share * threshold)
            for share in (settings.small_rise, settings.large_rise)
        )
        tried = {length: after}
        while after < small and 2 * length <= settings.longest_step:
            length *= 2
            after = tried[length] = self.loss.value(point + length * direction)
        while after > large and length >= SHORTEST_STEP:
            length /= 2
            after = tried.get(length) or self.loss.value(point + length * direction)
        return point + length * direction, after, max(length, SHORTEST_STEP)

    def _jacobian(self, point: Floats, count: int | None = None) -> Floats:
        """Of the observed values at `count` random times, or at all, weighted by √range."""
        rows = []
        for bundle in self.loss.bundles:
            precision = bundle.lanes.precision.transpose(2, 0, 1)
            times: Indices = np.sort(1 + self.rng.permutation(precision.shape[1] - 1)[:count])
            root_counts = np.sqrt(np.count_nonzero(precision, axis=1, keepdims=True))
            per_range = (precision * root_counts)[:, times]
            derivatives = sensitivities(bundle, point, times, self.coordinates)
            rows.append(derivatives[per_range > 0] / np.sqrt(per_range[per_range > 0, None]))
        return np.nan_to_num(np.concatenate(rows), posinf=0, neginf=0)

    def _flat_part(self, vector: Floats, jacobian: Floats) -> Floats:
        """Few directions are steep, so it is cheaper to find those and take them out."""
        steep = (self.settings.flatness, np.inf)
        if len(jacobian) < len(vector):
            values, left = eigh(jacobian @ jacobian.T, subset_by_value=steep, check_finite=False)
            return vector - jacobian.T @ (left @ (left.T @ (jacobian @ vector) / values))
        _, axes = eigh(jacobian.T @ jacobian, subset_by_value=steep, check_finite=False)
        return vector - axes @ (axes.T @ vector)

    def _placed(self, values: Floats) -> Floats:
        full = np.zeros(self.loss.model.size)
        full[self.coordinates] = values
        return full

    def _minimised(self, point: Floats) -> Floats:
        """With a lower loss, by the network's parameters alone."""
        weights, constants = np.split(point, [self.loss.model.network.size])

        def evaluate(trial: Floats) -> tuple[float, Floats]:
            value, gradient = self.loss.value_and_gradient(np.concatenate([trial, constants]))
            return value, gradient[: len(trial)]

        weights = steepest_descent(evaluate, weights, GRADIENT_STEPS)
        return np.concatenate(
            [lbfgs(evaluate, weights, self.settings.repair_iterations), constants]
        )
