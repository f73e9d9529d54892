"""Sizes taken from the data, which make training independent of the user's units."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from glvpinn.hybrid.model import Model
from glvpinn.hybrid.names import TIME
from glvpinn.hybrid.network import Network
from glvpinn.hybrid.series import Series
from glvpinn.hybrid.xla import compiled


def sizes_of(model: Model, series: Sequence[Series]) -> dict[str, float]:
    """The largest magnitude seen of the time, each state and each forcing, or else 1."""
    seen: dict[str, list[Any]] = {name: [0.0] for name in (TIME, *model.states, *model.forcings)}
    for one in series:
        seen[TIME] += list(one.times)
        for name, values in one.observed.items():
            seen[name] += list(values)
        for name, value in one.start.items():
            seen[name] += model.unknowns[value] if isinstance(value, str) else [value]
        for name, forcing in one.forcings.items():
            seen[name] += list(forcing.at(forcing.knots))
    return {name: float(np.nanmax(np.abs(values))) or 1.0 for name, values in seen.items()}


def scaled(model: Model, series: Sequence[Series]) -> tuple[Model, list[Series]]:
    """The model and series with every scale filled in that the user left open.

    An output's scale is the least value that would move some state by its own size in the span
    of the longest series.
    """
    sizes = sizes_of(model, series)
    span = max(one.span for one in series)
    effects = dict(zip(model.states, _effects(model, sizes), strict=True))
    leverage = [
        span * max(abs(float(effects[state][output])) / sizes[state] for state in model.states)
        for output in model.network.outputs
    ]
    network = replace(
        model.network,
        input_scales=model.network.input_scales or [sizes[n] for n in model.network.inputs],
        output_scales=model.network.output_scales
        or [1 / value if 0 < value < np.inf else 1.0 for value in leverage],
    )
    weighted = [replace(s, sd={n: s.sd.get(n, sizes[n]) for n in s.observed}) for s in series]
    return _with_network(model, network), weighted


@compiled
def _effects(model: Model, sizes: dict[str, Array]) -> list[dict[str, Array]]:
    """d(slope)/d(output), for each state, at a typical point."""
    middles = {name: jnp.array(bounds).mean(axis=0) for name, bounds in model.unknowns.items()}
    outputs = dict.fromkeys(model.network.outputs, 0.0)
    return jax.jacfwd(lambda values: model.slopes(values | middles | sizes))(outputs)


@lru_cache(maxsize=32)
def _with_network(model: Model, network: Network) -> Model:
    # Compiled code belongs to one model object, so equal scales must give the same object.
    return replace(model, network=network)
