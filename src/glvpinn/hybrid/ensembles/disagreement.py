"""Gradients of the measures of disagreement, by each of the fields (members, points, states)."""

import numpy as np

from glvpinn.core.arrays import Floats

VARIANCE_FLOOR = 1e-8


def log_variance_gradient(fields: Floats) -> Floats:
    deviations = fields - fields.mean(axis=0)
    return 2 / len(fields) * deviations / (fields.var(axis=0) + VARIANCE_FLOOR)


def determinant_gradient(fields: Floats) -> Floats:
    deviations, covariance = _moments(fields, len(fields))
    # The adjugate, from the eigenvalues, since the covariance may be singular.
    values, axes = np.linalg.eigh(covariance)
    others = np.where(np.eye(values.shape[1]), 1, values[:, None]).prod(axis=2)
    return 2 / len(fields) * np.matvec((axes * others[:, None]) @ axes.mT, deviations)


def bounded_volume(fields: Floats) -> tuple[float, Floats]:
    """The mean of log det Σ − tr Σ, per state and halved, and its gradient.

    It is highest where Σ = I: it gains most where members agree, in whichever direction, and
    gains nothing by widening further. With too few members for a determinant, Σ is its diagonal.
    """
    members, points, states = fields.shape
    deviations, covariance = _moments(fields, members - 1)
    identity = np.eye(states)
    covariance = covariance * (1 if members > states else identity) + VARIANCE_FLOOR * identity
    value = np.linalg.slogdet(covariance)[1] - np.trace(covariance, axis1=1, axis2=2)
    gradient = np.matvec(np.linalg.inv(covariance) - identity, deviations) / (members - 1)
    return float(value.mean() / (2 * states)), gradient / (points * states)


def widest_sd(fields: Floats) -> Floats:
    """At each point, the SD along the direction in which the members differ most."""
    _, covariance = _moments(fields, max(len(fields) - 1, 1))
    return np.sqrt(np.linalg.eigvalsh(covariance)[:, -1].clip(0))


def _moments(fields: Floats, divisor: int) -> tuple[Floats, Floats]:
    deviations = fields - fields.mean(axis=0)
    return deviations, deviations.transpose(1, 2, 0) @ deviations.transpose(1, 0, 2) / divisor
