"""A standard ensemble: independent starts, of which those that fit well enough are kept."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.seeds import stream
from glvpinn.hybrid.adam import adam
from glvpinn.hybrid.ensembles.ensemble import Ensemble
from glvpinn.hybrid.ensembles.loss import LEAST_THRESHOLD, Loss
from glvpinn.hybrid.ensembles.minimise import lbfgs
from glvpinn.hybrid.ensembles.settings import Standard
from glvpinn.hybrid.ensembles.shooting import Shooting
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.penalties import Penalty
from glvpinn.hybrid.series import Series


class TooFewMembers(InputError):
    """`most_starts` starts did not fill the ensemble."""


def standard_ensemble(
    model: Model,
    series: Series | Sequence[Series],
    penalties: Penalty | Sequence[Penalty] = (),
    settings: Standard | None = None,
    seed: int = 0,
    initial: Floats | None = None,
) -> Ensemble:
    """Train starts in turn, by default random ones, until enough meet the threshold."""
    settings = settings or Standard()
    threshold = settings.threshold or LEAST_THRESHOLD
    whole = Loss(model, series, penalties, settings)
    seen = [without_held_out(one, settings.held_out) for one in whole.series]
    training = Loss(model, seen, penalties, settings)
    shooting = Shooting(training, settings.segment, settings.continuity)
    initial = model.draw(settings.most_starts, seed) if initial is None else initial
    members, losses = [], []
    with threadpool_limits(1), np.errstate(all="ignore"):
        for flat in initial[: settings.most_starts]:
            point = shooting.extended(flat)[None]
            point = adam(shooting.evaluate, point, settings.adam_steps, settings.learning_rate)
            flat = _finished(training, whole, point[0, : model.size], settings)
            losses.append(whole.accurate(flat))
            if losses[-1] < threshold:
                members.append(flat)
            if len(members) == settings.members:
                kept = np.array([loss for loss in losses if loss < threshold])
                return Ensemble(model, np.array(members), kept, threshold, {"starts": len(losses)})
    raise TooFewMembers(
        f"Only {len(members)} of {len(losses)} starts reached a loss below {threshold:g}, and "
        f"{settings.members} are needed. The median loss was {np.median(losses):.3g}. Raise "
        "`threshold` if the data are noisy, or else `adam_steps`, `iterations` or `most_starts`."
    )


def without_held_out(series: Series, share: float) -> Series:
    """With gaps at a share of the times, never the first. All series of one length, and so all
    ensembles, share them."""
    count = len(series.times)
    hidden = 1 + stream(0, "held out").permutation(count - 1)[: int(share * count)]
    gaps = np.isin(np.arange(count), hidden)
    observed = {name: np.where(gaps, np.nan, values) for name, values in series.observed.items()}
    return replace(series, observed=observed)


def _finished(training: Loss, whole: Loss, flat: Floats, settings: Standard) -> Floats:
    pairs = zip(whole.bundles, training.bundles, strict=True)
    held_out = [
        (every, (every.lanes.precision > 0) & (b.lanes.precision == 0)) for every, b in pairs
    ]
    if settings.patience is None or not any(hidden.any() for _, hidden in held_out):
        return lbfgs(training.value_and_gradient, flat, settings.iterations)
    best, lowest, waited = flat, np.inf, 0

    def visit(point: Floats) -> None:
        nonlocal best, lowest, waited
        paths = zip(held_out, training.latest, strict=True)
        error = sum(np.sum(b.residuals(path)[hidden] ** 2) for (b, hidden), path in paths)
        waited += 1
        if error < lowest:
            best, lowest, waited = point.copy(), error, 0
        if waited == settings.patience:
            raise StopIteration

    lbfgs(training.value_and_gradient, flat, settings.iterations, visit)
    return best
