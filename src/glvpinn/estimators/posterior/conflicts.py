"""Stated priors that the data contradict."""

import numpy as np

from glvpinn.core.study import Study
from glvpinn.core.words import listing
from glvpinn.estimators.posterior.selection import find_peak
from glvpinn.estimators.posterior.settings import PosteriorSettings
from glvpinn.inference.knowledge import STATED, gather

CONFLICT = 4.0  # SDs


def conflict_warnings(study: Study, settings: PosteriorSettings) -> tuple[str, ...]:
    """Each statement is held against the peak of a fit that knows none of them."""
    if not settings.priors and settings.ranges is None:
        return ()
    lifted = tuple(belief for belief in settings.priors if belief.sign == "any")
    free = find_peak(study, settings.model_copy(update={"priors": lifted, "ranges": None}))
    scaled, theta = free.model.grid.scaled, free.state.theta
    stated = gather(scaled, settings.ranges, settings.priors, settings.interactions)
    outside = (theta - theta.clip(stated.lower, stated.upper)) ** 2 > CONFLICT**2 * free.variances
    apart = (theta - stated.mean) ** 2 > CONFLICT**2 * (free.variances + 1 / stated.precision)
    normal = (stated.group == STATED) & stated.free & ~stated.uniform
    estimates, sds = theta / scaled.factors, np.sqrt(free.variances) / scaled.factors
    sources = ["", *study.taxa, *study.perturbations]
    found = [
        (f"the effect of {sources[column]} on" if column else "the growth of")
        + f" {study.taxa[row]} ({estimates[row, column]:.3g} ± {sds[row, column]:.2g})"
        for row, column in np.argwhere((outside | apart & normal) & study.informed)
    ]
    if not found:
        return ()
    told = " and ".join(f"`{key}`" for key in ("priors", "ranges") if getattr(settings, key))
    return (
        f"The data contradict what is stated under {told} about {listing(found, 8)}. The values "
        "are those without the statements. The fit obeys them, which distorts other estimates too.",
    )
