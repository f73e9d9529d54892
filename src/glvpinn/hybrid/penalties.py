"""Penalties on implausible behaviour, which may look far beyond the last observation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from glvpinn.core.errors import InputError
from glvpinn.hybrid.names import TIME, as_names, asked_by
from glvpinn.hybrid.series import checked_times


@dataclass(frozen=True, eq=False)
class Penalty:
    """Adds `weight` × Σ violation² to the objective, or × Σ |violation| if `absolute`.

    `violation` returns an array that is zero where all is well. Its argument names (or `reads`)
    choose among the model's names. States, network outputs, forcings and `t` arrive as arrays
    over `times`.

    Example
    -------
    >>> ceiling = Penalty(lambda S, P: jnp.maximum(S + P - 5, 0), times=range(200), weight=0.1)
    """

    violation: Callable[..., Array]
    times: Any  # sorted numbers
    weight: float = 1.0
    absolute: bool = False
    reads: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "times", checked_times(self.times, "penalty"))
        object.__setattr__(self, "reads", as_names(self.reads) or asked_by(self.violation))
        if not 0 <= self.weight < np.inf:
            raise InputError(f"penalty.weight: give zero or a positive number, not {self.weight}.")

    def weighted(self, weight: float) -> "Penalty":
        """The same penalty at another weight, which needs no new compilation."""
        return replace(self, weight=weight)


def non_negative(names: str | Sequence[str], times: ArrayLike, weight: float = 1.0) -> Penalty:
    """Σ min(0, x)² over `times`, for the named states or network outputs."""
    return Penalty(_negative_parts, times, weight, reads=names)


def area(name: str, target: float, times: ArrayLike, weight: float = 1.0) -> Penalty:
    """|area − target|, for the trapezoid area under a state or network output on `times`."""

    def excess(t: Array, curve: Array) -> Array:
        return jnp.trapezoid(curve, t) - target

    return Penalty(excess, times, weight, absolute=True, reads=(TIME, name))


def _negative_parts(*curves: Array) -> Array:
    return jnp.minimum(jnp.stack(curves), 0)
