"""A set of parts as the engine's `Terms`. Their parameters widen `theta`."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.correction import NETWORK_SCALE, Correction, Layer
from glvpinn.core.parameters import Parameters
from glvpinn.estimators.grey_box.ceiling import Ceiling
from glvpinn.estimators.grey_box.parts import Part
from glvpinn.inference.knowledge import STATED, Knowledge
from glvpinn.inference.scaling import Scaled

NUDGE = 1e-4  # the largest change of a log abundance, for a finite difference


class Added:
    def __init__(self, parts: Sequence[Part], scaled: Scaled, ceiling: Ceiling) -> None:
        self.parts, self.scaled, self.ceiling = tuple(parts), scaled, ceiling
        self.taxa, self.linear = scaled.shape
        ends = np.full(self.taxa, self.linear)
        self.cells: list[tuple[int, slice]] = []  # each part's row and columns
        for part in parts:
            row = part.term.target
            self.cells.append((row, slice(ends[row], ends[row] + len(part.values))))
            ends[row] += len(part.values)
        self.width = int(ends.max())
        self._placed = list(zip(self.parts, self.cells, strict=True))
        self.curved = np.zeros((self.taxa, self.width), dtype=bool)
        for part, (row, columns) in self._placed:
            self.curved[row, columns.start + part.coefficients : columns.stop] = True

    def at(self, x: Floats, theta: Floats) -> tuple[Floats, Floats, Floats]:
        rates, slopes = np.zeros(x.shape), np.zeros((*x.shape, self.taxa))
        features = np.zeros((*x.shape, self.width - self.linear))
        for part, (row, columns) in self._placed:
            rate, slope, by_values = part.at(x, theta[row, columns], self.scaled.abundance_units)
            rates[:, row] += rate
            slopes[:, row] += slope
            features[:, row, columns.start - self.linear : columns.stop - self.linear] = by_values
        return rates, slopes, features

    def along(self, x: Floats, theta: Floats, directions: Floats) -> Floats:
        slopes = np.zeros(theta.shape)
        for part, (row, columns) in self._placed:
            if directions[:, row].any():
                relative = directions[:, row] / np.where(x > 0, x, np.inf)
                lengths = np.abs(relative).max(axis=1, keepdims=True) / NUDGE
                both = np.vstack([x, x + x * relative / np.where(lengths > 0, lengths, 1)])
                _, _, features = part.at(both, theta[row, columns], self.scaled.abundance_units)
                slopes[row, columns] = lengths[:, 0] @ (features[len(x) :] - features[: len(x)])
        return slopes[:, self.linear :]

    def penalty(self, theta: Floats) -> tuple[Floats, Floats]:
        """The weighted growth at the ceiling, of the taxa that have a part."""
        growth = np.zeros((self.taxa, len(self.ceiling.states)))
        slopes = np.zeros((*growth.shape, self.width))
        for part, (row, columns) in self._placed:
            x = self.ceiling.raised(row)
            if columns.start == self.linear:
                slopes[row, :, 0], slopes[row, :, 1 : 1 + self.taxa] = 1, x
                growth[row] = slopes[row] @ theta[row]
            rate, _, by_values = part.at(x, theta[row, columns], self.scaled.abundance_units)
            growth[row] += rate
            slopes[row, :, columns] = by_values
        weights = self.ceiling.root_weight * (growth > 0)
        return weights * growth, weights[..., None] * slopes

    def added_to(self, linear: Parameters, theta: Floats) -> Parameters:
        scaled, network = self.scaled, self._network(theta)
        named = [(part, theta[..., *cells]) for part, cells in self._placed if part.named]
        values = np.zeros((*theta.shape[:-2], len(named), 3))
        for index, (part, own) in enumerate(named):
            values[..., index, 0] = own[..., 0] / (part.size * scaled.time_unit)
            values[..., index, 1:] = part.constants(own, scaled.abundance_units)
        if network:
            # What the network gives in an empty habitat is part of the growth rate.
            empty = np.matvec(network.outputs, np.tanh(network.biases))
            linear, network = replace(linear, growth=linear.growth + empty), network.plus(-empty)
        terms = tuple(part.term for part, _ in named)
        unnamed = tuple(part.term for part in self.parts if not part.named)
        return replace(linear, correction=Correction(terms, values, network, unnamed))

    def theta(self, old: Floats) -> Floats:
        """The gLV parameters of `old`, beside the parts' values."""
        theta = self._padded(old[:, : self.linear], 0.0)
        for part, cells in self._placed:
            theta[cells] = part.values
        return theta

    def knowledge(self, plain: Knowledge) -> Knowledge:
        """Cells that no part uses are fixed at zero."""
        fills = {"group": STATED, "precision": 1}
        names = [field.name for field in fields(plain)]
        wide = replace(
            plain, **{k: self._padded(getattr(plain, k), fills.get(k, 0)) for k in names}
        )
        for part, cells in self._placed:
            wide.mean[cells], wide.precision[cells] = part.mean, part.sd**-2
            wide.lower[cells], wide.upper[cells] = -np.inf, np.inf
            if part.replaces:
                linear = part.term.target, 1 + np.array(part.term.sources, int)
                wide.lower[linear] = wide.upper[linear] = 0
                wide.uniform[linear] = False
        return wide

    def _padded(self, matrix: np.ndarray, value: float) -> np.ndarray:
        return np.hstack(
            [matrix, np.full((self.taxa, self.width - self.linear), value, matrix.dtype)]
        )

    def _network(self, theta: Floats) -> Layer | None:
        scaled, draws, network = self.scaled, theta.shape[:-2], None
        scales = NETWORK_SCALE * np.concatenate([scaled.abundance_units, scaled.dose_units])
        for part, (row, columns) in self._placed:
            if part.hidden is not None:
                weights = np.pad(part.hidden[:-1].T, [(0, 0), (0, len(scaled.dose_units))])
                outputs = np.zeros((*draws, self.taxa, len(weights)))
                outputs[..., row, :] = theta[..., row, columns] / scaled.time_unit
                layer = Layer(
                    scales,
                    np.broadcast_to(weights, (*draws, *weights.shape)),
                    np.broadcast_to(part.hidden[-1], (*draws, len(weights))),
                    outputs,
                )
                network = network.beside(layer) if network else layer
        return network
