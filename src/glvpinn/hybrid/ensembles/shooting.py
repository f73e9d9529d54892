"""Multiple shooting: short segments, each from its own start, keep early training on course."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from glvpinn.core.arrays import Flags, Floats
from glvpinn.hybrid.ensembles.bundle import Lanes, alike, integrated, squares
from glvpinn.hybrid.ensembles.loss import Loss, averaged
from glvpinn.hybrid.origin import Origin
from glvpinn.hybrid.runge_kutta import Log
from glvpinn.hybrid.series import Series
from glvpinn.hybrid.xla import compiled, on_device

TOLERANCE = 1e-3  # errors have no time to grow within a segment


class Shooting:
    """A point is the model's parameters, then a shift of every segment's start.

    Later segments start at the data. The shifts count only where some state is not observed there.
    """

    def __init__(self, loss: Loss, segment: int, continuity: float) -> None:
        self.loss, self.parts = loss, []
        model = loss.model
        for group in alike(model, [one for one in loss.series if one.observed and one.span > 0]):
            cut = [(one, *piece) for one in group for piece in _segments(one, segment)]
            if not cut:
                continue
            whole, pieces, later, free = zip(*cut, strict=True)
            units = np.array([[s.sd.get(n, loss.sizes[n]) for s in whole] for n in model.states])
            joins = (np.array(later), units * free, np.sqrt(continuity) / units * later)
            bundle = loss.bundle(pieces, tolerance=TOLERANCE, least_steps=0)
            self.parts.append((bundle, on_device(joins)))
        self.ends = np.cumsum([model.size, *(bundle.lanes.start.size for bundle, _ in self.parts)])

    def extended(self, flat: Floats) -> Floats:
        return np.pad(flat, (0, self.ends[-1] - len(flat)))

    def evaluate(self, points: Floats) -> tuple[Floats, Floats]:
        """The value and gradient of a single row, as `adam` wants them."""
        flat, *shifts = np.split(points[0], self.ends[:-1])
        value, gradient = self.loss.penalty(flat)
        of_shifts = []
        for (bundle, joins), shift in zip(self.parts, shifts, strict=True):
            bundle.log, *results = _value_and_gradient(
                bundle.origin, bundle.shared, bundle.log, joins, flat, shift
            )
            part, of_flat, of_shift = map(np.asarray, results)
            value, gradient = value + float(part), gradient + of_flat
            of_shifts.append(of_shift)
        return np.array([value]), np.concatenate([gradient, *of_shifts])[None]


def _segments(series: Series, length: int) -> list[tuple[Series, bool, bool]]:
    """Each segment, whether it follows another, and whether its start is estimated."""
    times = np.unique(series.times[~np.isnan(list(series.observed.values())).all(axis=0)])
    times = np.union1d(times, series.times[:1])
    guess = {name: 0.0 if isinstance(v, str) else v for name, v in series.start.items()}
    segments = []
    for first in range(0, len(times) - 1, length - 1):
        kept = np.isin(series.times, times[first : first + length])
        observed = {name: values[kept] for name, values in series.observed.items()}
        piece = replace(series, times=series.times[kept], observed=observed, start={})
        start = {**guess, **piece.start} if first else series.start
        free = len(piece.start) < len(series.start)
        segments.append((averaged(replace(piece, start=start)), first > 0, free))
    return segments


@compiled
def _value_and_gradient(
    origin: Origin,
    lanes: Lanes,
    log: Log,
    joins: tuple[Flags, Array, Array],
    flat: Array,
    shift: Array,
) -> tuple[Log, Array, Array, Array]:
    later, units, gap_weights = joins

    def value(flat: Array, shift: Array) -> tuple[Array, Log]:
        solution = integrated(origin, lanes, log, flat, later, units * shift.reshape(units.shape))
        gaps = solution.states[0] - jnp.roll(solution.states[-1], 1, axis=-1)
        return squares(lanes, solution.states) + jnp.sum((gap_weights * gaps) ** 2), solution.log

    (total, written), gradients = jax.value_and_grad(value, (0, 1), has_aux=True)(flat, shift)
    return written, total, *gradients
