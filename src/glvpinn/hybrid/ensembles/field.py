"""One member's vector field at many points."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.seeds import stream
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.names import TIME, asked_by, require
from glvpinn.hybrid.xla import compiled, on_device

CHUNK = 1024  # points whose hidden units stay in the processor's cache


class Field:
    def __init__(self, model: Model, points: Mapping[str, ArrayLike]) -> None:
        names = (*model.states, *model.forcings)
        require(points, (*names, TIME), "points", "time, states and forcings")
        timed = TIME in (*asked_by(model.equations), *model.network.inputs)
        if missing := [name for name in (*names, *[TIME] * timed) if name not in points]:
            raise InputError(f"The region or points need values for {', '.join(missing)}.")
        named = {TIME: 0.0, **points}
        columns = np.broadcast_arrays(*(np.ravel(value).astype(float) for value in named.values()))
        self.model, self.count = model, len(columns[0])
        width = min(self.count, CHUNK)
        padded = np.pad(columns, [(0, 0), (0, -self.count % width)], "edge")
        chunks = padded.reshape(len(columns), -1, width)
        self._points = on_device(dict(zip(named, chunks, strict=True)))

    def __call__(self, flat: Floats) -> Floats:
        """(points, states)."""
        return np.asarray(_field(self.model, self._points, flat))[: self.count]

    def pulled(self, flat: Floats, of_field: Floats) -> Floats:
        """The gradient by the parameters of a function whose gradient by the field is given."""
        return np.asarray(_pulled(self.model, self._points, flat, of_field))

    def freedom(self, flat: Floats) -> tuple[np.ndarray, int]:
        """The states whose slopes depend on the parameters, and in how many directions these can
        move. A flux from one state to another moves both slopes, but in one direction."""
        field = self(flat)
        if not (sound := np.isfinite(field).all(axis=1)).all():
            index = sound.argmin()
            point = (f"{n} = {np.ravel(self._points[n])[index]:g}" for n in self.model.states)
            raise InputError(
                f"The equations have no value at {', '.join(point)}. Narrow the region."
            )
        nudges = stream(0, "nudges").normal(0, 0.01, (field.shape[1] + 1, len(flat)))
        changes = np.stack([self(flat + nudge) - field for nudge in nudges], axis=-1)
        sizes = np.abs(changes).max(axis=(0, 2))
        ranks = np.linalg.matrix_rank(changes[:, sizes > 0] / sizes[sizes > 0, None], tol=1e-6)
        return np.flatnonzero(sizes), int(ranks.max())


def _evaluate(model: Model, points: dict[str, Array], flat: Array) -> Array:
    parameters = model.shared(flat, points[TIME].shape[1])

    def chunk(named: dict[str, Array]) -> Array:
        states = jnp.stack([named[name] for name in model.states])
        drive = {name: value for name, value in named.items() if name not in model.states}
        return model.slope(parameters, states, drive).T

    return jax.lax.map(chunk, points).reshape(-1, len(model.states))


_field = compiled(_evaluate)


@compiled
def _pulled(model: Model, points: dict[str, Array], flat: Array, of_field: Array) -> Array:
    return jax.grad(lambda p: jnp.sum(_evaluate(model, points, p)[: len(of_field)] * of_field))(
        flat
    )
