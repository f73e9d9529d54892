"""One subject's network, and its share of the Gauss–Newton system.

The hidden layer has rectified quartic units that switch on at times placed from the samples, and
units of lower power at every jump of an input, so that the slope can jump too. Only the output
weights are trained. They are held in the equivalent B-spline basis, which is well conditioned
and lets each point touch only five of them a taxon.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from glvpinn.core.arrays import Floats
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Study, Subject, edges_within
from glvpinn.estimators.grid import breaks_for, kinked_basis, refined

DEGREE = 4
POINTS_A_PIECE = 4
# Holds the weights that nothing else does, such as those of a taxon that is not yet there.
WEIGHT_PRECISION = 1e-3


@dataclass(frozen=True, eq=False)
class Linearised:
    """The normal equations, with the network's weights whitened so that they drop out."""

    root: Floats  # lower Cholesky factor of the weights' block
    coupling: Floats  # root⁻¹ × the block between weights and parameters
    gradient: Floats  # root⁻¹ × the weights' gradient
    information: Floats  # on the parameters, once the weights are eliminated
    parameter_gradient: Floats

    def weight_step(self, parameter_step: Floats) -> Floats:
        pull = self.gradient + self.coupling @ parameter_step
        return -solve_triangular(self.root, pull, lower=True, trans="T", check_finite=False)

    def output_variances(self, basis: Floats, parameter_covariance: Floats) -> Floats:
        """The variance of log x, as (times, taxa), at the times where `basis` was evaluated."""
        inverse = solve_triangular(self.root, np.eye(len(self.root)), lower=True)
        response = inverse.T @ self.coupling
        functions = basis.shape[1]
        own = inverse.reshape(len(inverse), functions, -1).transpose(2, 1, 0)
        left, right = (
            matrix.reshape(functions, len(own), -1).transpose(1, 0, 2)
            for matrix in (response @ parameter_covariance, response)
        )
        covariance = own @ own.transpose(0, 2, 1) + left @ right.transpose(0, 2, 1)
        return ((basis @ covariance) * basis).sum(axis=2).T


class Network:
    def __init__(self, study: Study, subject: Subject, units: int, floors: Floats | None) -> None:
        """`floors` stand in for zeros under log noise, and are None under additive noise."""
        self.subject, times = subject, subject.times
        entries = times[1:][(subject.present[1:] != subject.present[:-1]).any(axis=1)]
        edges = edges_within(subject.perturbations, times[0], times[-1])
        kinks = np.union1d(edges, entries[entries < times[-1]])
        pieces = min(units, 3 * (len(times) - 1))
        breaks = refined(breaks_for(times, kinks, pieces // 3 + 2), pieces)
        self.basis = kinked_basis(breaks, kinks, DEGREE)

        nodes, shares = np.polynomial.legendre.leggauss(POINTS_A_PIECE)
        halves = np.diff(breaks)[:, None] / 2
        points = (breaks[:-1, None] + halves * (1 + nodes)).ravel()
        self.inputs = study.inputs(subject, points)
        self.present = subject.present_at(points)
        self.quadrature = np.sqrt(halves * shares).reshape(-1, 1) * self.present
        self.values, self.slopes = self.basis(points), self.basis(points, 1)
        self.first_unit = (self.values[::POINTS_A_PIECE] > 0).argmax(axis=1)
        # How many of the weights the physics term governs: all in use but the initial state.
        in_use = ((self.values > 0).T @ self.present).sum(axis=0)
        self.governed = int(np.maximum(in_use - 1, 0).sum())

        self.additive = floors is None
        self.at_samples, self.seen = self.basis(times), subject.observed
        readings = np.where(self.seen, subject.abundances, 1.0)
        logs = np.log(np.maximum(readings, 0.01 if floors is None else floors))
        self.readings = readings if self.additive else logs
        self.start = self._interpolate(logs)

    def _interpolate(self, logs: Floats) -> Floats:
        """Weights that follow the readings roughly, and never overshoot them."""
        centres = np.convolve(self.basis.t[1:-1], np.ones(DEGREE) / DEGREE, "valid")
        columns = [
            np.interp(centres, self.subject.times[seen], log[seen]) if seen.any() else 0 * centres
            for log, seen in zip(logs.T, self.seen.T, strict=True)
        ]
        return np.stack(columns, axis=1)

    def misfit(self, weights: Floats) -> tuple[Floats, Floats]:
        """Predicted minus measured on the noise's scale, and its derivative by log x."""
        logs = self.at_samples @ weights
        predicted = np.exp(logs) if self.additive else logs
        derivative = predicted if self.additive else np.ones_like(logs)
        return (predicted - self.readings) * self.seen, derivative * self.seen

    def residual(self, weights: Floats, matrix: Floats) -> tuple[Floats, Floats]:
        """The gLV residual of log x, whose squares sum to its integral, and x itself."""
        x = np.exp(self.values @ weights) * self.present
        rate = Parameters.from_matrix(matrix).rate(x.T, self.inputs.T).T
        return (self.slopes @ weights - rate) * self.quadrature, x

    def cost(self, weights: Floats, matrix: Floats, sds: Floats, physics: float) -> float:
        data = np.sum((self.misfit(weights)[0] / sds) ** 2)
        law = physics * np.sum(self.residual(weights, matrix)[0] ** 2)
        return float(data + law + WEIGHT_PRECISION * np.sum((weights - self.start) ** 2)) / 2

    def linearise(self, weights: Floats, matrix: Floats, sds: Floats, physics: float) -> Linearised:
        taxa = weights.shape[1]
        errors, x = self.residual(weights, matrix)
        errors, scale = errors * np.sqrt(physics), self.quadrature * np.sqrt(physics)
        terms = np.hstack([np.ones((len(x), 1)), x, self.inputs])

        # The derivative of each residual by the few weights in use on its piece.
        near = np.repeat(self.first_unit, POINTS_A_PIECE)[:, None] + np.arange(DEGREE + 1)
        values, slopes = (np.take_along_axis(b, near, 1) for b in (self.values, self.slopes))
        feedback = matrix[:, 1 : taxa + 1] * x[:, None, :]
        by_weight = scale[:, :, None, None] * (
            slopes[:, None, :, None] * np.eye(taxa)[:, None, :]
            - values[:, None, :, None] * feedback[:, :, None, :]
        )
        by_parameter = -scale[:, :, None] * terms[:, None, :]

        pieces, width = len(self.first_unit), (DEGREE + 1) * taxa
        local = by_weight.reshape(pieces, POINTS_A_PIECE, taxa, width)
        stacked = local.reshape(pieces, -1, width).transpose(0, 2, 1)
        squares = stacked @ stacked.transpose(0, 2, 1)
        pulls = stacked @ errors.reshape(pieces, -1, 1)
        by_piece = by_parameter.reshape(pieces, POINTS_A_PIECE, taxa, -1).transpose(0, 2, 1, 3)
        mixed = (local.transpose(0, 2, 3, 1) @ by_piece).transpose(0, 2, 1, 3)

        misfit, sensitivity = (part / sds for part in self.misfit(weights))
        gradient = self.at_samples.T @ (misfit * sensitivity)
        gradient = (gradient + WEIGHT_PRECISION * (weights - self.start)).ravel()
        curvature = WEIGHT_PRECISION * np.eye(weights.size)
        for taxon, column in enumerate(sensitivity.T):
            curvature[taxon::taxa, taxon::taxa] += (self.at_samples.T * column**2) @ self.at_samples
        coupling = np.zeros((weights.size, matrix.size))
        for piece, first in enumerate(self.first_unit * taxa):
            span = slice(first, first + width)
            curvature[span, span] += squares[piece]
            gradient[span] += pulls[piece, :, 0]
            coupling[span] += mixed[piece].reshape(width, -1)

        root = cholesky(curvature, lower=True, check_finite=False)
        both = solve_triangular(
            root, np.column_stack([coupling, gradient]), lower=True, check_finite=False
        )
        coupling, gradient = both[:, :-1], both[:, -1]
        information = -coupling.T @ coupling
        for taxon, rows in enumerate(by_parameter.transpose(1, 0, 2)):
            span = slice(taxon * len(rows.T), (taxon + 1) * len(rows.T))
            information[span, span] += rows.T @ rows
        direct = np.einsum("pik,pi->ik", by_parameter, errors).ravel()
        return Linearised(root, coupling, gradient, information, direct - coupling.T @ gradient)
