"""Adam on a `Pinn`, with many steps in one XLA program."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from glvpinn.core.seeds import derive_seed
from glvpinn.estimators.pinn.backend import tf
from glvpinn.estimators.pinn.loss import total_loss
from glvpinn.estimators.pinn.model import BETA_1, BETA_2, EPSILON, Pinn
from glvpinn.estimators.pinn.network import input_with_slope, output_with_slope
from glvpinn.estimators.pinn.points import Points
from glvpinn.estimators.pinn.settings import PinnSettings

Tensors = list[Any]
MASK_POSITIONS = 100_000


class CompiledTrainer:
    def __init__(self, model: Pinn, seed: int) -> None:
        self.model = model
        self.seed = derive_seed(seed, "masks")
        self.moments = [[tf.zeros_like(variable) for variable in model.variables]] * 2

    def train(self, points: Points, first: int, last: int) -> None:
        """Take the steps from `first` up to `last`."""
        values = [variable.read_value() for variable in self.model.variables]
        counters = map(tf.constant, (first, last, self.seed))
        values, *self.moments = _loop(self.model.settings)(values, *self.moments, points, *counters)
        self.model.assign(values)


# The loop takes tensors, not one model's variables, so that all the fits of a job share a trace.
@lru_cache(maxsize=4)
def _loop(settings: PinnSettings) -> Callable[..., tuple[Tensors, ...]]:
    @tf.function(jit_compile=True, autograph=False)
    def loop(
        values: Tensors,
        means: Tensors,
        squares: Tensors,
        points: Points,
        first: Any,
        last: Any,
        seed: Any,
    ) -> tuple[Tensors, ...]:
        inputs = input_with_slope(points.times, settings)
        masks_at = _dropout_masks(points.times.shape[0], seed, first, settings)

        def step(index: Any, values: Tensors, means: Tensors, squares: Tensors) -> tuple[Any, ...]:
            with tf.GradientTape() as tape:
                tape.watch(values)
                outputs = output_with_slope(values[:-1], inputs, masks_at(index))
                loss = total_loss(values, outputs, points, index, settings)
            gradients = tape.gradient(loss, values)
            return index + 1, *_adam(values, means, squares, gradients, index + 1, settings)

        state = first, values, means, squares
        return tf.while_loop(lambda index, *_: index < last, step, state)[1:]

    return loop


def _dropout_masks(
    points: int, seed: Any, first: Any, settings: PinnSettings
) -> Callable[[Any], Any]:
    """Each step's masks are a window, at a random place, on one long random mask.

    Drawing every unit afresh at every step would take three times as long as the step itself.
    """
    if not settings.dropout:
        return lambda index: None
    shape = settings.layers, points, settings.width
    size = math.prod(shape)
    draws = tf.random.stateless_uniform([size + MASK_POSITIONS], [seed, -1 - first])
    pool = tf.cast(draws >= settings.dropout, settings.precision) / (1 - settings.dropout)

    def masks_at(index: Any) -> Any:
        start = tf.random.stateless_uniform([1], [seed, index], 0, MASK_POSITIONS, tf.int32)
        return tf.reshape(tf.slice(pool, start, [size]), shape)

    return masks_at


def _adam(
    values: Tensors,
    means: Tensors,
    squares: Tensors,
    gradients: Tensors,
    count: Any,
    settings: PinnSettings,
) -> tuple[Tensors, Tensors, Tensors]:
    count = tf.cast(count, settings.precision)
    rate = settings.learning_rate * tf.sqrt(1 - BETA_2**count) / (1 - BETA_1**count)
    means = [m + (g - m) * (1 - BETA_1) for m, g in zip(means, gradients, strict=True)]
    squares = [s + (g * g - s) * (1 - BETA_2) for s, g in zip(squares, gradients, strict=True)]
    values = [
        value - rate * mean / (tf.sqrt(square) + EPSILON)
        for value, mean, square in zip(values, means, squares, strict=True)
    ]
    return values, means, squares
