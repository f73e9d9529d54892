"""Accurate solutions of a hybrid model, by an adaptive solver with a bounded number of steps."""

from collections.abc import Mapping
from typing import Any

import diffrax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.origin import Origin, origin_of
from glvpinn.hybrid.scaling import sizes_of
from glvpinn.hybrid.series import Forcing, Series, checked_times, drive_at
from glvpinn.hybrid.xla import compiled, on_device

TOLERANCE, STIFF_TOLERANCE = 1e-9, 1e-8
MAX_STEPS = 20_000
# Times are padded to a multiple of this, so that nearly every call shares one compilation.
PADDED_TIMES = 4096


def simulate(
    model: Model, parameters: Floats, series: Series, times: ArrayLike
) -> dict[str, Floats]:
    """States and network outputs by name, each (starts, times), from the start of `series`.

    `parameters` is (starts, size). A solution that blows up, or needs more than `MAX_STEPS`
    steps, is NaN from there on.
    """
    origin, known = origin_of(model, series)
    times = checked_times(times, "simulate")
    if times[0] < series.times[0]:
        raise InputError(f"simulate.times: the series only starts at {series.times[0]:g}.")
    sizes = sizes_of(model, [series])
    shared = on_device(
        (
            known,
            series.times[0],
            np.pad(times, (0, -len(times) % PADDED_TIMES), mode="edge"),
            dict(series.forcings),
            np.array([sizes[name] for name in model.states]),
        )
    )
    names = (*model.states, *model.network.outputs)
    curves = np.full((len(names), len(parameters), len(times)), np.nan)
    # One by one: in a batch, every start would take as many steps as the hardest.
    for index in np.flatnonzero(np.isfinite(parameters).all(axis=1)):
        curves[:, index] = np.asarray(_solve(origin, parameters[index], *shared))[:, : len(times)]
    return dict(zip(names, curves, strict=True))


@compiled
def _solve(
    origin: Origin,
    flat: Array,
    known: Array,
    begin: Array,
    times: Array,
    forcings: Mapping[str, Forcing],
    sizes: Array,
) -> Array:
    model = origin.model
    parameters = model.unpack(flat[:, None])
    sizes = sizes[:, None]  # solving for states / sizes frees the tolerance from their units

    def slope(t: Any, y: Array, _: None) -> Array:
        return model.slope(parameters, y * sizes, drive_at(forcings, t)) / sizes

    tolerance = STIFF_TOLERANCE if model.stiff else TOLERANCE
    controller: Any = diffrax.PIDController(rtol=tolerance, atol=tolerance)
    if forcings:
        knots = jnp.concatenate([forcing.knots for forcing in forcings.values()])
        distinct = jnp.unique(knots, size=len(knots), fill_value=jnp.inf)
        controller = diffrax.ClipStepSizeController(controller, jump_ts=distinct)
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(slope),
        diffrax.Kvaerno5() if model.stiff else diffrax.Tsit5(),
        t0=begin,
        t1=times[-1],
        dt0=(times[-1] - begin) * 1e-6,
        y0=origin.states(parameters, known) / sizes,
        saveat=diffrax.SaveAt(ts=times),
        stepsize_controller=controller,
        adjoint=diffrax.ForwardMode(),
        max_steps=MAX_STEPS + sum(len(forcing.knots) for forcing in forcings.values()),
        throw=False,
    )
    states = jnp.moveaxis(jnp.asarray(solution.ys) * sizes, 0, 1)
    values = model.varying(parameters, states, drive_at(forcings, times[:, None]))
    curves = jnp.stack([values[name][:, 0] for name in (*model.states, *model.network.outputs)])
    return jnp.where(jnp.isfinite(states).all(axis=(0, 2)), curves, jnp.nan)
