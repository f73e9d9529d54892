"""A hybrid model: known equations, a network for the rest, and unknown constants."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.seeds import stream
from glvpinn.hybrid.names import TIME, as_names, asked_by, require
from glvpinn.hybrid.network import Layers, Network
from glvpinn.hybrid.tableaus import DORMAND_PRINCE, SDIRK, Tableau


class Unpacked(NamedTuple):
    """Flat parameters cut into their parts, with starts on the last axis."""

    layers: Layers
    unknowns: dict[str, Array]


@dataclass(frozen=True, eq=False)
class Model:
    """d(states)/dt = equations(...).

    `equations` returns one slope for each state. Its argument names say what it needs: states,
    the network's outputs, constants, unknowns, forcings and the time `t`. It is written for one
    point, with operators or `jax.numpy`. `unknowns` gives the (lower, upper) bounds of the
    constants to estimate; bounds that are arrays make an array of unknowns. A `stiff` model is
    integrated by implicit methods.

    Example
    -------
    >>> model = Model(
    ...     lambda S, P, v, k: (-v, v - k * P),
    ...     states=["S", "P"],
    ...     network=Network(inputs=["S"], outputs=["v"]),
    ...     unknowns={"k": (0.01, 1.0)},
    ... )
    """

    equations: Callable[..., Any]
    states: Sequence[str]
    network: Network
    constants: Mapping[str, ArrayLike] = field(default_factory=dict)
    unknowns: Mapping[str, tuple[ArrayLike, ArrayLike]] = field(default_factory=dict)
    forcings: Sequence[str] = ()
    stiff: bool = False

    def __post_init__(self) -> None:
        # Compiled code is reused for as long as the model lives, so it keeps its own copies.
        object.__setattr__(self, "states", as_names(self.states))
        object.__setattr__(self, "forcings", as_names(self.forcings))
        constants = {name: np.array(value, float)[()] for name, value in self.constants.items()}
        object.__setattr__(self, "constants", constants)
        object.__setattr__(self, "unknowns", {n: _bounds(n, b) for n, b in self.unknowns.items()})
        name, count = Counter(self.names).most_common(1)[0]
        if count > 1:
            raise InputError(f"model: '{name}' names two things ('{TIME}' is the time).")
        require(self.arguments, self.names, "equations", "model's names")
        readable = (TIME, *self.states, *self.forcings)
        require(self.network.inputs, readable, "network.inputs", "time, states and forcings")

    @property
    def names(self) -> tuple[str, ...]:
        parts = (self.states, self.network.outputs, self.constants, self.unknowns, self.forcings)
        return (TIME, *(name for part in parts for name in part))

    @cached_property
    def arguments(self) -> tuple[str, ...]:
        return asked_by(self.equations, self.names)

    @property
    def size(self) -> int:
        """The number of parameters: the network's, then the unknowns as logits."""
        return self.network.size + sum(np.size(lower) for lower, _ in self.unknowns.values())

    @property
    def method(self) -> Tableau:
        return SDIRK if self.stiff else DORMAND_PRINCE

    def draw(self, starts: int, seed: int) -> Floats:
        """Initial parameters, (starts, size). Unknowns are uniform between their bounds."""
        streams = (stream(seed, "start", start) for start in range(starts))
        unknowns = self.size - self.network.size
        return np.array([[*self.network.draw(s), *s.logistic(size=unknowns)] for s in streams])

    def unpack(self, flat: Array) -> Unpacked:
        """Cut (size, starts) into layers and unknowns."""
        weights, flat = jnp.split(flat, [self.network.size])
        unknowns = {}
        for name, bounds in self.unknowns.items():
            lower, upper = (np.asarray(bound)[..., None] for bound in bounds)
            logits, flat = jnp.split(flat, [lower.size])
            share = jax.nn.sigmoid(logits.reshape(*lower.shape[:-1], -1))
            unknowns[name] = lower + (upper - lower) * share
        return Unpacked(self.network.layers(weights), unknowns)

    def shared(self, flat: Array, lanes: int) -> Unpacked:
        """One start's parameters for many lanes. Only the weights are not repeated."""
        layers, unknowns = self.unpack(flat[:, None])
        return Unpacked(
            [(weights, biases.repeat(lanes, -1)) for weights, biases in layers],
            {name: value.repeat(lanes, -1) for name, value in unknowns.items()},
        )

    def varying(
        self, parameters: Unpacked, states: Array, drive: Mapping[str, Array]
    ) -> dict[str, Array]:
        """All but the constants, by name, with starts on the last axis.

        `states` is (states, starts) or (states, times, starts). `drive` holds the time and the
        forcings, which broadcast against one state.
        """
        named = self.named(states, drive)
        return named | self.network(parameters.layers, named) | parameters.unknowns

    def named(self, states: Array, drive: Mapping[str, Array]) -> dict[str, Array]:
        named = {**dict(zip(self.states, states, strict=True)), **drive}
        return dict(zip(named, jnp.broadcast_arrays(*named.values()), strict=True))

    def slope(self, parameters: Unpacked, states: Array, drive: Mapping[str, Array]) -> Array:
        """The vector field at (states, starts)."""
        return jnp.stack(jax.vmap(self.slopes, -1)(self.varying(parameters, states, drive)))

    def slopes(self, varying: Mapping[str, Array]) -> list[Array]:
        """The user's equations at one point."""
        values = {**self.constants, **varying}
        try:
            result = self.equations(**{name: values[name] for name in self.arguments})
        except jax.errors.JAXTypeError as error:
            raise InputError(
                "equations: use operators and jax.numpy (jnp.exp, jnp.where) in place of "
                "NumPy, math and `if`, which cannot be differentiated."
            ) from error
        parts = result if isinstance(result, tuple | list) else jnp.atleast_1d(result)
        slopes = [jnp.asarray(part, float) for part in parts]
        if len(slopes) != len(self.states) or any(slope.ndim for slope in slopes):
            raise InputError(f"equations: return one number for each of {', '.join(self.states)}.")
        return slopes


def _bounds(name: str, bounds: Any) -> tuple[Floats, Floats]:
    try:
        lower, upper = np.array(np.broadcast_arrays(*bounds), float)
        if np.isfinite([lower, upper]).all() and np.all(lower < upper):
            return lower, upper
    except (TypeError, ValueError):
        pass
    raise InputError(f"unknowns.{name}: give finite bounds as (lower, upper), not {bounds!r}.")
