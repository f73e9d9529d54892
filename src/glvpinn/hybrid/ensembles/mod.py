"""Ensembles with maximised out-of-distribution disagreement (MOD), from any trained model."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from glvpinn.core.arrays import Floats
from glvpinn.hybrid.ensembles.ensemble import Ensemble
from glvpinn.hybrid.ensembles.joint import joint_ensemble
from glvpinn.hybrid.ensembles.loss import Loss
from glvpinn.hybrid.ensembles.region import Region
from glvpinn.hybrid.ensembles.routing import Router
from glvpinn.hybrid.ensembles.settings import Joint, Routing
from glvpinn.hybrid.penalties import Penalty
from glvpinn.hybrid.series import Series
from glvpinn.hybrid.starts import Starts


def mod_ensemble(
    trained: Starts | Ensemble,
    series: Series | Sequence[Series],
    region: Region,
    penalties: Penalty | Sequence[Penalty] = (),
    settings: Joint | Routing | None = None,
    seed: int = 0,
) -> Ensemble:
    """Members that all fit `series` and obey `penalties`, and differ over `region`.

    `Joint` starts from the best of the trained models, and `Routing` from the first of them.
    """
    settings = settings or Joint()
    loss = Loss(trained.model, series, penalties, settings)
    with threadpool_limits(1), np.errstate(all="ignore"):
        starts, threshold = loss.admitted(candidates(trained, settings.members))
        if isinstance(settings, Routing):
            return Router(loss, threshold, region, settings, seed).ensemble(starts[0])
        return joint_ensemble(loss, threshold, starts, region, settings, seed)


def candidates(trained: Starts | Ensemble, count: int) -> Floats:
    return (trained.best(count) if isinstance(trained, Starts) else trained).parameters[:count]
