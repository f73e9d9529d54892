"""The Runge–Kutta methods used in training, and the algebra of an implicit stage."""

from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from scipy.integrate import RK45

from glvpinn.core.arrays import Floats

TERMS = 5  # of the polynomial that fills in a step


@dataclass(frozen=True, eq=False)
class Tableau:
    """A method whose last stage lies at the end of the step."""

    coupling: Floats  # (stages, stages), below the diagonal
    diagonal: float  # zero for an explicit method
    error: Floats  # the weights of the error estimate
    error_order: int
    dense: Floats  # (stages, TERMS - 1): the weights of each power of the share of the step

    @property
    def stages(self) -> int:
        return len(self.error)

    @property
    def nodes(self) -> Floats:
        return self.coupling.sum(axis=1) + self.diagonal

    @property
    def weights(self) -> Floats:
        return self.coupling[-1] + self.diagonal * np.eye(self.stages)[-1]


DORMAND_PRINCE = Tableau(
    np.vstack([np.pad(RK45.A, [(0, 0), (0, 2)]), np.append(RK45.B, 0)]), 0.0, RK45.E, 5, RK45.P
)
# The L-stable method of order 4 in Hairer and Wanner, Solving ODEs II, section IV.6.
SDIRK = Tableau(
    np.array(
        [
            [0, 0, 0, 0, 0],
            [1 / 2, 0, 0, 0, 0],
            [17 / 50, -1 / 25, 0, 0, 0],
            [371 / 1360, -137 / 2720, 15 / 544, 0, 0],
            [25 / 24, -49 / 48, 125 / 16, -85 / 12, 0],
        ]
    ),
    1 / 4,
    np.array([-3 / 16, -27 / 32, 25 / 32, 0, 1 / 4]),
    4,
    np.array(
        [
            [11 / 3, -463 / 72, 217 / 36, -20 / 9],
            [11 / 2, -385 / 16, 661 / 24, -10],
            [-125 / 18, 20125 / 432, -8875 / 216, 250 / 27],
            [0, -85 / 4, 85 / 6, 0],
            [-11 / 9, 557 / 108, -359 / 54, 80 / 27],
        ]
    ),
)


def combined(weights: Floats | Array, arrays: Array) -> Array:
    # Written out, because XLA sends a product or a reduction to a routine for large arrays.
    return sum((weights[i] * arrays[i] for i in range(1, len(arrays))), weights[0] * arrays[0])


def state_jacobian(slope: Callable[[Array], Array], states: Array) -> Array:
    """d(slope j)/d(state i) at (states, lanes), as (i, j, lanes)."""
    directions = jnp.eye(len(states))[..., None] * jnp.ones_like(states)
    return jax.vmap(lambda direction: jax.jvp(slope, (states,), (direction,))[1])(directions)


def resolvent(jacobian: Array, length: Array) -> Array:
    """The inverse of I − length × jacobian, on the first two axes.

    LAPACK would break up the compiled loop. There is no pivoting: a step so long that it needs
    any fails its error test, and a short one leaves the matrix near I.
    """
    size = len(jacobian)
    identity = jnp.eye(size).reshape(size, size, *[1] * (jacobian.ndim - 2))

    def eliminate(pivot: Array, rows: Array) -> Array:
        row = rows[pivot] / rows[pivot, pivot]
        return rows - (rows[:, pivot] - identity[:, pivot])[:, None] * row

    both = jnp.concatenate(jnp.broadcast_arrays(identity - length * jacobian, identity), axis=1)
    return lax.fori_loop(0, size, eliminate, both)[:, size:]
