"""Moves on a normal distribution: which coefficients are zero, and draws within bounds."""

from math import acos, atan2, cos, hypot, log, pi, sin

from glvpinn.core.arrays import Flags, Floats, Indices
from glvpinn.inference.kernels.jit import compiled

MOST_BOUNCES = 2000


@compiled
def flip(
    system: Floats,
    included: Flags,
    order: Indices,
    precision: Floats,
    costs: Floats,
    counts: Floats,
    thresholds: Floats,
) -> None:
    """Gibbs steps for whether each coefficient in `order` is zero, with all values integrated out.

    `system` is the posterior's [precision | precision × mean] with every coefficient in, and is
    destroyed. `costs` holds the log normalisers of their priors. `counts` of links and of zeros
    give the beta-binomial odds. `thresholds` are logistic random numbers.
    """
    for c in range(len(system)):
        if included[c]:
            _sweep(system, c, 1.0)
    for step in range(len(order)):
        c = order[step]
        curvature, pull = system[c, c], system[c, -1]
        if included[c]:
            curvature = -1 / curvature
            pull *= curvature
        curvature = max(curvature, precision[c])
        counts[0 if included[c] else 1] -= 1
        odds = (pull * pull / curvature - log(curvature)) / 2 - costs[c]
        wanted = odds + log(counts[0] / counts[1]) > thresholds[step]
        counts[0 if wanted else 1] += 1
        if wanted != included[c]:
            _sweep(system, c, 1.0 if wanted else -1.0)
            included[c] = wanted


@compiled
def _sweep(system: Floats, c: int, direction: float) -> None:
    """Goodnight's operator, which puts a coefficient into a regression or takes it out."""
    pivot, row = 1 / system[c, c], system[c].copy()
    for i in range(len(system)):
        factor = row[i] * pivot
        for j in range(len(row)):
            system[i, j] -= factor * row[j]
        system[i, c] = direction * factor
    for j in range(len(row)):
        system[c, j] = direction * row[j] * pivot
    system[c, c] = -pivot


@compiled
def bounce(
    offset: Floats, velocity: Floats, covariance: Floats, lower: Floats, upper: Floats
) -> None:
    """A quarter turn of exact Hamiltonian motion in a centred normal, reflected at the bounds.

    The method is that of Pakman and Paninski (2014).
    """
    left = pi / 2
    for _ in range(MOST_BOUNCES):
        flight, wall = left, -1
        for i in range(len(offset)):
            radius = hypot(offset[i], velocity[i])
            for side, bound in ((1.0, upper[i]), (-1.0, -lower[i])):
                if bound < radius:
                    phase = atan2(side * velocity[i], side * offset[i])
                    time = phase - acos(max(bound / radius, -1.0))
                    time = max(time, 0.0) if phase > 0 else time + 2 * pi
                    if time < flight:
                        flight, wall = time, i
        for i in range(len(offset)):
            moved = offset[i] * cos(flight) + velocity[i] * sin(flight)
            velocity[i] = velocity[i] * cos(flight) - offset[i] * sin(flight)
            offset[i] = min(max(moved, lower[i]), upper[i])
        if wall < 0:
            return
        left -= flight
        kick = -2 * velocity[wall] / covariance[wall, wall]
        for i in range(len(offset)):
            velocity[i] += kick * covariance[wall, i]
