"""How a deviation from the path crosses each step of the Hermite–Simpson rule."""

import numpy as np

from glvpinn.core.arrays import Flags, Floats
from glvpinn.inference.kernels.jit import compiled
from glvpinn.inference.kernels.small import invert, product


@compiled
def transitions(
    slopes: Floats, span: Floats, moving: Flags, loadings: Floats, decay: Floats, size: int
) -> tuple[Floats, Floats]:
    """`Linear.advance` and `Linear.response`, for states of this `size`.

    `slopes` is (3, nodes, taxa, taxa): those of the rates by log abundance at the start, middle
    and end of each step. The states after the taxa are the unmeasured influences, which keep the
    share `decay` of their value. Any other state, like a taxon that is not moving, starts afresh.
    """
    nodes, (taxa, influences) = len(span), loadings.shape
    advance, response = np.empty((nodes, size, size)), np.empty((nodes, size, size))
    before, after = np.empty((size, size)), np.empty((size, size))
    early, late = np.empty((taxa, taxa)), np.empty((taxa, taxa))
    for k in range(nodes):
        h = span[k]
        for i in range(size):
            for j in range(size):
                before[i, j], after[i, j] = 0.0, i == j
        product(slopes[1, k], slopes[0, k], early)
        product(slopes[1, k], slopes[2, k], late)
        for i in range(taxa):
            if moving[k, i]:
                for j in range(taxa):
                    middle = 2 * slopes[1, k, i, j]
                    before[i, j] = h / 6 * (slopes[0, k, i, j] + middle + h / 2 * early[i, j])
                    after[i, j] -= h / 6 * (slopes[2, k, i, j] + middle - h / 2 * late[i, j])
                before[i, i] += 1
                for f in range(influences):
                    after[i, taxa + f] = -h * loadings[i, f]
        for f in range(taxa, taxa + influences):
            before[f, f] = decay[k]
        invert(after, response[k])
        product(response[k], before, advance[k])
    return advance, response
