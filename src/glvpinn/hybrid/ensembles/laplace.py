"""The Laplace approximation, the usual cheap alternative to an ensemble."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from glvpinn.core.seeds import stream
from glvpinn.hybrid.ensembles.ensemble import Ensemble
from glvpinn.hybrid.ensembles.linear import Linearised
from glvpinn.hybrid.ensembles.loss import Loss
from glvpinn.hybrid.ensembles.mod import candidates
from glvpinn.hybrid.ensembles.settings import Laplace
from glvpinn.hybrid.series import Series
from glvpinn.hybrid.starts import Starts

PRIOR_PRECISIONS = 10.0 ** np.arange(3, 9)


def laplace_ensemble(
    trained: Starts | Ensemble,
    series: Series | Sequence[Series],
    settings: Laplace | None = None,
    seed: int = 0,
) -> Ensemble:
    """Draws around the first model. The prior's precision maximises the evidence."""
    settings = settings or Laplace()
    loss = Loss(trained.model, series, (), settings)
    with threadpool_limits(1), np.errstate(all="ignore"):
        (centre,), threshold = loss.admitted(candidates(trained, 1))
        linear = Linearised(loss, most_times=max(len(one.times) for one in loss.series))
        noise = np.mean(linear.residuals(loss.paths(centre)) ** 2)
        _, singular, axes = np.linalg.svd(linear.jacobian(centre), full_matrices=False)
        curvatures = 2 * singular**2 / noise
        prior = min(
            PRIOR_PRECISIONS, key=lambda p: np.log1p(curvatures / p).sum() + p * (centre @ centre)
        )
        steps = stream(seed, "laplace").standard_normal((settings.members, len(centre)))
        steps -= (steps @ axes.T * (1 - (1 + curvatures / prior) ** -0.5)) @ axes
        draws = centre + steps / np.sqrt(prior)
        losses = np.array([loss.value(draw) for draw in draws])
    return Ensemble(loss.model, draws, losses, threshold, {"prior_precision": float(prior)})
