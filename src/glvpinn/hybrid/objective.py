"""The training objective of many starts at once: misfit + penalties + weight decay."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glvpinn.core.arrays import Floats
from glvpinn.hybrid import terms
from glvpinn.hybrid.adaptive import simulate
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.network import UNROLLED_INPUTS
from glvpinn.hybrid.penalties import Penalty
from glvpinn.hybrid.plan import lay_out
from glvpinn.hybrid.runge_kutta import Log
from glvpinn.hybrid.series import Series
from glvpinn.hybrid.settings import Training
from glvpinn.hybrid.xla import on_device

# Starts are evaluated in blocks of one size: any number of them then needs one compilation, and
# finished ones cost nothing.
TINY_BLOCK, WIDE_BLOCK = 40, 4


class Objective:
    """Every method takes parameters as (starts, size). A failed integration scores infinity."""

    def __init__(
        self,
        model: Model,
        series: Sequence[Series],
        penalties: Sequence[Penalty],
        settings: Training,
        horizon: float = 1.0,
    ) -> None:
        self.model, self.series = model, series
        active = [penalty for penalty in penalties if penalty.weight > 0]
        self.plans = [lay_out(model, one, active, settings) for one in series]
        if horizon < 1:
            self.plans = [(shape, plan.within(horizon)) for shape, plan in self.plans]
        self.decay = np.zeros(model.size)
        self.decay[: model.network.size] = horizon * settings.weight_decay * model.network.is_weight
        self._arguments = [(shape, on_device(plan)) for shape, plan in self.plans]
        self._block = TINY_BLOCK if max(model.network.widths) <= UNROLLED_INPUTS else WIDE_BLOCK
        if settings.starts == 1:
            self._block = 1
        self._steps = np.zeros((len(series), 0))
        knots = max(len(plan.course.stops) - 2 for _, plan in self.plans)
        rows = settings.max_steps + max(knots, 0)
        self._log = on_device(Log.blank(model.method, rows, len(model.states), self._block))

    @property
    def samples(self) -> int:
        """How many observed values, after the first time, the misfit covers."""
        return sum(int(np.count_nonzero(plan.precision[plan.rows > 0])) for _, plan in self.plans)

    def value_and_gradient(self, parameters: Floats) -> tuple[Floats, Floats]:
        value, gradient = parameters**2 @ self.decay, 2 * self.decay * parameters
        if self._steps.shape[1] != len(parameters):
            self._steps = np.zeros((len(self.plans), len(parameters)))
        for index, steps in enumerate(self._steps):
            # A block takes as long as its slowest start, so those that were alike go together.
            order = np.argsort(-steps)
            values, gradients, steps[order] = self._in_blocks(
                terms.value_and_gradient, index, parameters[order]
            )
            value[order] += values
            gradient[order] += gradients
        failed = ~(np.isfinite(value) & np.isfinite(gradient).all(axis=1))
        value[failed], gradient[failed] = np.inf, 0
        return value, gradient

    def curvature(self, parameters: Floats) -> Floats:
        """The Gauss–Newton matrix, (starts, size, size). Each penalty counts as one residual."""
        total = np.tile(np.diag(2 * self.decay), (len(parameters), 1, 1))
        for index, (_, plan) in enumerate(self.plans):
            residuals = np.flatnonzero(np.append(plan.precision, np.ones(len(plan.watches))))
            for matrix, point in zip(total, parameters, strict=True):
                copies = np.broadcast_to(point, (len(residuals), len(point)))
                (jacobian,) = self._in_blocks(terms.residual_gradient, index, copies, residuals)
                matrix += 2 * jacobian.T @ jacobian
        return total

    def accurate(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The objective and its misfit alone, by an independent solver at tight tolerance."""
        value, misfit = parameters**2 @ self.decay, np.zeros(len(parameters))
        for index, (_, plan) in enumerate(self.plans):
            curves = simulate(self.model, parameters, self.series[index], plan.course.times)
            path = np.stack([curves[name] for name in self.model.states], axis=-1)
            total, of_data = self._in_blocks(terms.value_on_path, index, parameters, path)
            value, misfit = value + total, misfit + of_data
        failed = ~np.isfinite(value)
        return np.where(failed, np.inf, value), np.where(failed, np.inf, misfit)

    def _in_blocks(
        self, kernel: Callable[..., Any], series: int, *arrays: NDArray[Any]
    ) -> list[Floats]:
        """Run a kernel, which has starts on its last axis, on arrays that have them first."""
        count = len(arrays[0])
        results = []
        for first in range(0, count, self._block):
            rows = np.minimum(np.arange(first, first + self._block), count - 1)
            blocks = (np.ascontiguousarray(np.moveaxis(array[rows], 0, -1)) for array in arrays)
            self._log, *result = kernel(*self._arguments[series], self._log, *blocks)
            results.append(result)
        joined = (np.concatenate(parts, axis=-1) for parts in zip(*results, strict=True))
        return [np.moveaxis(array, -1, 0)[:count] for array in joined]
