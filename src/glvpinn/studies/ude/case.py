"""A case: a hybrid model with its penalties, and with measured data or a truth to simulate."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.seeds import stream
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.names import asked_by
from glvpinn.hybrid.penalties import Penalty
from glvpinn.hybrid.series import Forcing, Series, drive_at
from glvpinn.hybrid.starts import Starts
from glvpinn.studies.ude.task import Design

MAX_SAMPLES = 10_000


@dataclass(frozen=True, eq=False)
class Truth:
    """The real system, which only the scoring and the making of data may see."""

    outputs: Callable[..., Any]  # what the network stands in for; its arguments name their values
    start: Mapping[str, float]
    times: Floats  # on which forecasts are scored, from the start
    unknowns: Mapping[str, Any] = field(default_factory=dict)
    forcings: Mapping[str, Forcing] = field(default_factory=dict)

    def solve(self, model: Model, times: Floats) -> dict[str, Floats]:
        """States and outputs at `times`, by SciPy, so that no code is shared with training."""
        arguments = asked_by(self.outputs)

        def named(t: Any, states: Floats) -> dict[str, Any]:
            values = {**model.constants, **self.unknowns, **drive_at(self.forcings, np.asarray(t))}
            values |= dict(zip(model.states, states, strict=True))
            outputs = self.outputs(*(values[name] for name in arguments))
            outputs = outputs if isinstance(outputs, tuple | list) else [outputs]
            return values | dict(zip(model.network.outputs, outputs, strict=True))

        def slope(t: float, states: Floats) -> Floats:
            values = named(t, states)
            return np.atleast_1d(model.equations(**{n: values[n] for n in model.arguments}))

        start = [self.start[name] for name in model.states]
        span = (self.times[0], times[-1])
        path = solve_ivp(slope, span, start, "LSODA", times, rtol=1e-10, atol=1e-12)
        if not path.success or not np.isfinite(path.y).all():
            raise InputError(f"the case's truth cannot be integrated to {times[-1]:g}.")
        values = named(times, path.y)
        return {n: values[n] + 0 * times for n in (*model.states, *model.network.outputs)}


@dataclass(frozen=True, eq=False)
class Case:
    """What a sweep trains. The config gives weights to the `penalties` by their names.

    With `measured` data, a `truth` is only drawn for comparison. Without, each design samples all
    states from the truth, and forecasts are scored against it.
    """

    model: Model
    penalties: Mapping[str, Penalty] = field(default_factory=dict)
    measured: Series | None = None
    truth: Truth | None = None
    substrates: Sequence[str] = ()  # for each output, the input without which it vanishes
    standard_errors: Mapping[str, Floats] = field(default_factory=dict)  # of the measured data
    samples: Mapping[Design, Series] = field(default_factory=dict)  # used in place of a draw
    summary: Callable[[Starts], dict[str, float]] | None = None  # more columns, from the top starts

    def data(self, design: Design, seed: int) -> Series:
        """All samples of a design, with those that it holds out."""
        interval, duration, noise = design.interval, design.duration, design.noise
        if self.measured:
            if {interval, duration, noise, design.draw} != {None}:
                raise InputError("this case has measured data. Drop the sweep's sampling design.")
            return self.measured
        if not self.truth:
            raise InputError("give the case `measured` data or a `truth`.")
        if interval is None or duration is None or noise is None or design.draw is None:
            raise InputError("give this sweep lists for interval, duration, noise and draw.")
        if known := self.samples.get(design.model_copy(update={"held_out": 0})):
            return known
        if not 1 <= (gaps := int(duration / interval + 1e-9)) < MAX_SAMPLES:
            raise InputError(f"interval and duration must give from 2 to {MAX_SAMPLES} samples.")
        times = self.truth.times[0] + interval * np.arange(gaps + 1)
        clean, whole = (self.truth.solve(self.model, t) for t in (times, self.truth.times))
        random = stream(seed, "noise", str((interval, duration, noise, design.draw)))
        observed = {}
        for name in self.model.states:
            values = random.normal(clean[name], noise * np.abs(whole[name]).max())
            is_amount = whole[name].min() > -1e-9  # and so cannot be measured below zero
            observed[name] = values.clip(0) if is_amount else values
        return Series(times, observed, forcings=self.truth.forcings)
