"""Where a series starts, checked against the model."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.hybrid.model import Model, Unpacked
from glvpinn.hybrid.names import require
from glvpinn.hybrid.series import Series


class Origin(NamedTuple):
    """The part of an initial state that compiled code depends on."""

    model: Model
    estimated: tuple[str | None, ...]  # for each state, the unknown that it starts from

    def states(self, parameters: Unpacked, known: Array) -> Array:
        """The initial (states, starts)."""
        starts = parameters.layers[0][1].shape[-1]
        rows = [
            parameters.unknowns[name] if name else jnp.full(starts, known[index])
            for index, name in enumerate(self.estimated)
        ]
        return jnp.stack(rows)


def origin_of(model: Model, series: Series) -> tuple[Origin, Floats]:
    """The origin, and the initial values that are known (zero for the others)."""
    require(series.observed, model.states, "series.observed", "states")
    require(series.start, model.states, "series.start", "states")
    require(series.forcings, model.forcings, "series.forcings", "model's forcings")
    require(model.forcings, series.forcings, "model.forcings", "series' forcings")
    for name in model.states:
        if name not in series.start:
            raise InputError(
                f"series.start: '{name}' is not observed at the first time. Give its value there, "
                "or the name of an unknown that stands for it."
            )
    values = [series.start[name] for name in model.states]
    estimated = tuple(value if isinstance(value, str) else None for value in values)
    scalars = [name for name, (lower, _) in model.unknowns.items() if np.ndim(lower) == 0]
    require(filter(None, estimated), scalars, "series.start", "single unknowns")
    known = np.array([0 if isinstance(value, str) else value for value in values], float)
    return Origin(model, estimated), known
