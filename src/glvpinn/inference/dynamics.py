"""The gLV equation between neighbouring nodes of a path, by the Hermite–Simpson rule.

The rule is of fourth order and implicit. Since the path is given, nothing is solved forward in
time, so no value of the parameters can blow up.
"""

from typing import NamedTuple

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.inference.state import Model, State

SIMPSON = np.array([1, 4, 1]) / 6
SHARPEST_BEND = 1.0


class Steps(NamedTuple):
    """Arrays of three are at the start, the middle and the end of each step."""

    x: Floats  # (3, nodes, taxa)
    mean: Floats  # (nodes, taxa): abundances over the step
    bend: Floats  # (nodes, taxa): how far the middle lies above the chord, in log abundance
    limitation: Floats  # (nodes, taxa): the subject's factor on M_ii
    disturbance: Floats  # (nodes, taxa): what the equation leaves unexplained of the step
    slopes: Floats  # (3, nodes, taxa, taxa) of rates by log abundances, or their diagonal alone
    term_features: Floats  # (nodes, taxa × columns): slopes of rates by the terms' parameters


def steps_of(model: Model, state: State) -> Steps:
    """Where a taxon enters, the disturbance is its distance from the first reading."""
    grid, theta, taxa = model.grid, state.theta, model.taxa
    matrix, span = theta[:, 1 : 1 + taxa], grid.span[:, None]
    limitation = np.exp(state.offsets[:, 1])[grid.subject]
    own = np.diagonal(matrix) * (limitation - 1)
    end, start = state.path, state.path[grid.previous]

    def feedback(x: Floats) -> tuple[Floats, Floats | None, Floats]:
        linear = x @ matrix.T + own * x
        if model.terms is None:
            return linear, None, np.empty((*x.shape, 0))
        parts = model.terms.at(x.reshape(-1, taxa), theta)
        rates, slopes, features = (p.reshape(*x.shape[:2], *p.shape[1:]) for p in parts)
        return linear + rates, slopes, features

    x = np.empty((3, *end.shape))
    x[0], x[2] = np.exp(start) * grid.moving, np.exp(end) * grid.moving
    outer = feedback(x[::2])
    bend = (span / 8 * (outer[0][0] - outer[0][1])).clip(-SHARPEST_BEND, SHARPEST_BEND)
    x[1] = np.exp((start + end) / 2 + bend) * grid.moving
    inner = feedback(x[1:2])

    def averaged(ends: Floats, middle: Floats) -> Floats:
        return (ends[0] + ends[1]) * SIMPSON[0] + middle[0] * SIMPSON[1]

    rate = averaged(outer[0], inner[0]) + theta[:, 0] + state.offsets[grid.subject, 0]
    rate += grid.doses @ theta[:, 1 + taxa : grid.scaled.shape[1]].T
    rate += (grid.courses.bases[state.memory] @ state.jumps.T)[grid.course_step]
    rate += state.influences @ state.loadings.T
    disturbance = end - np.where(grid.moving, start + span * rate, grid.guess)

    slopes = np.diagonal(matrix) * limitation * x
    if model.joint:
        diagonal, slopes = slopes, matrix * x[:, :, None]
        slopes.reshape(3, -1, taxa * taxa)[..., :: taxa + 1] = diagonal
    for places, added in ((slice(0, 3, 2), outer[1]), (slice(1, 2), inner[1])):
        if added is not None:
            slopes[places] += added if model.joint else np.diagonal(added, axis1=2, axis2=3)
    features = averaged(outer[2], inner[2]).reshape(len(end), -1)
    return Steps(x, averaged(x[::2], x[1:2]), bend, limitation, disturbance, slopes, features)
