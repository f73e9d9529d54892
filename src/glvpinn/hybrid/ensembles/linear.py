"""The loss near one point, as a least-squares problem."""

from collections.abc import Sequence

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.hybrid.ensembles.loss import Loss
from glvpinn.hybrid.ensembles.sensitivity import sensitivities


class Linearised:
    """Neighbouring samples say much the same, so a longer series is pooled into `most_times`."""

    def __init__(self, loss: Loss, most_times: int) -> None:
        self.loss, self.pools = loss, []
        for bundle in loss.bundles:
            precision = bundle.lanes.precision
            count = min(most_times, len(precision))
            edges = np.arange(count + 1) * len(precision) // count
            weights = np.sqrt(np.add.reduceat(precision**2, edges[:-1])).transpose(2, 0, 1)
            self.pools.append((bundle, edges, weights))

    def residuals(self, paths: Sequence[Floats]) -> Floats:
        parts = []
        for (bundle, edges, weights), path in zip(self.pools, paths, strict=True):
            sums = np.add.reduceat(bundle.residuals(path) * bundle.lanes.precision, edges[:-1])
            parts.append(sums.transpose(2, 0, 1)[weights > 0] / weights[weights > 0])
        return np.concatenate(parts)

    def jacobian(self, flat: Floats) -> Floats:
        rows = []
        for bundle, edges, weights in self.pools:
            middles = (edges[:-1] + edges[1:] - 1) // 2
            derivatives = sensitivities(bundle, flat, middles, np.arange(len(flat)))
            rows.append(derivatives[weights > 0] * weights[weights > 0, None])
        return np.concatenate(rows)
