"""The filter's likelihood for gLV with further parts, whose parameters widen `theta`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.correction import NETWORK_SCALE, Correction, Layer, Term
from glvpinn.core.formula import LONGEST, constant_count, steps_of
from glvpinn.core.parameters import Parameters
from glvpinn.estimators.grey_box.ceiling import Ceiling, excess_growth
from glvpinn.estimators.posterior.course import NoiseKind, Scaled
from glvpinn.estimators.posterior.extra import Extra
from glvpinn.estimators.posterior.likelihood import Likelihood


@dataclass(frozen=True, eq=False)
class Part:
    """A term, or a few units of the network, with a normal prior on its parameters.

    A term's are its coefficient and the logs of K and L in their taxa's units. The network's are
    its output weights; its hidden weights are fixed.
    """

    term: Term
    values: Floats
    mean: Floats
    sd: Floats
    size: float = 1.0  # the formula's RMS in the data, by which it is divided
    hidden: Floats | None = None  # (taxa + 1, units), as in `Extra.weights`
    replaces: bool = False  # the linear effects of its sources are zero


class Corrected(Likelihood):
    """`value` and its derivatives include the penalty, if there is a `ceiling`."""

    def __init__(
        self,
        scaled: Scaled,
        kind: NoiseKind,
        parts: Sequence[Part],
        ceiling: Ceiling | None = None,
        grid: int = 0,
    ) -> None:
        super().__init__(scaled, kind, grid)
        self.parts, self.ceiling = tuple(parts), ceiling
        taxa, linear = scaled.shape
        ends = np.full(taxa, linear)
        self.cells: list[tuple[int, np.ndarray]] = []  # each part's row and columns
        for part in parts:
            row = part.term.target
            self.cells.append((row, ends[row] + np.arange(len(part.values))))
            ends[row] += len(part.values)
        self.shape = taxa, int(ends.max())
        drive = np.pad(self.course.drive, [(0, 0), (0, self.shape[1] - linear)])
        self.course = self.course._replace(drive=drive)
        self._named = [k for k, part in enumerate(parts) if part.hidden is None]
        self._targets = np.flatnonzero(ends > linear)
        self._blank = self._latest = self._wired()
        self._latest_theta = b""

    def on(self, scaled: Scaled, grid: int = 0) -> "Corrected":
        other = Corrected(scaled, self.kind, self.parts, grid=grid)
        other.reach = self.reach
        return other

    def with_parts(self, parts: Sequence[Part]) -> "Corrected":
        other = Corrected(self.scaled, self.kind, parts, self.ceiling)
        other.reach = self.reach
        return other

    def extra(self, theta: Floats) -> Extra:
        if (key := theta.tobytes()) != self._latest_theta:
            values, outputs = self._blank.values.copy(), theta[tuple(self._blank.wiring.T)]
            values[:, :3] = self._term_values(theta)
            self._latest_theta = key
            self._latest = self._blank._replace(values=values, outputs=outputs)
        return self._latest

    def parameters(self, theta: Floats) -> Parameters:
        scaled, blank, draws = self.scaled, self._blank, theta.shape[:-2]
        values = self._term_values(theta)
        values[..., 0] /= blank.values[:, 3] * scaled.time_unit
        linear, network = super().parameters(theta), None
        if units := len(blank.wiring):
            weights = np.pad(blank.weights[:-1].T, [(0, 0), (0, len(scaled.dose_units))])
            targets, columns = blank.wiring.T
            outputs = np.zeros((*draws, self.taxa, units))
            outputs[..., targets, np.arange(units)] = theta[..., targets, columns]
            network = Layer(
                NETWORK_SCALE * np.concatenate([scaled.abundance_units, scaled.dose_units]),
                np.broadcast_to(weights, (*draws, *weights.shape)),
                np.broadcast_to(blank.weights[-1], (*draws, units)),
                outputs / scaled.time_unit,
            )
            # What the network gives in an empty habitat is part of the growth rate.
            empty = network.outputs @ np.tanh(blank.weights[-1])
            linear, network = replace(linear, growth=linear.growth + empty), network.plus(-empty)
        terms = tuple(self.parts[k].term for k in self._named)
        unnamed = tuple(part.term for part in self.parts if part.hidden is not None)
        correction = Correction(terms, values, network, unnamed)
        return replace(linear, correction=correction)

    def value(self, theta: Floats, levels: Floats) -> float:
        excess, _ = self._excess(theta)
        return super().value(theta, levels) + float(np.sum(excess**2)) / 2

    def gradient(self, theta: Floats, levels: Floats) -> tuple[float, Floats, Floats]:
        value, d_theta, d_levels = super().gradient(theta, levels)
        excess, slopes = self._excess(theta)
        return value, d_theta + np.vecmat(excess, slopes), d_levels

    def information(self, theta: Floats, levels: Floats, joint: bool) -> Floats:
        information, (_, slopes) = super().information(theta, levels, joint), self._excess(theta)
        rows, width = self.taxa // len(information), self.shape[1]
        for target, own in enumerate(slopes):
            block, row = divmod(target, rows)
            cells = slice(row * width, (row + 1) * width)
            information[block, cells, cells] += own.T @ own
        return information

    def _excess(self, theta: Floats) -> tuple[Floats, Floats]:
        if self.ceiling is None:
            return np.zeros((self.taxa, 0)), np.zeros((self.taxa, 0, self.shape[1]))
        return excess_growth(self.ceiling, self.extra(theta), theta, self._targets)

    def _term_values(self, theta: Floats) -> Floats:
        """(..., terms, 3): the scaled coefficient, and K and L in the user's units."""
        values = np.zeros((*theta.shape[:-2], len(self._named), 3))
        for t, k in enumerate(self._named):
            row, columns = self.cells[k]
            values[..., t, : len(columns)] = theta[..., row, columns]
        units = self.scaled.abundance_units[self._blank.terms[:, :2]]
        values[..., 1:] = np.exp(values[..., 1:]) * units
        return values

    def _wired(self) -> Extra:
        terms, sizes, wiring = [], [], []
        steps: list[tuple[int, int, int, float]] = []
        weights = [np.empty((self.taxa + 1, 0))]
        for part, (row, columns) in zip(self.parts, self.cells, strict=True):
            if part.hidden is None:
                formula, first = part.term.formula, len(steps)
                steps += steps_of(formula)
                terms.append([*part.term.taxa, columns[0], constant_count(formula), first])
                terms[-1].append(len(steps))
                sizes.append(part.size)
            else:
                wiring += [(row, column) for column in columns]
                weights.append(part.hidden)
        program = np.reshape(steps, (-1, 4))
        return Extra(
            terms=np.array(terms, np.int64).reshape(-1, 7),
            values=np.repeat(np.reshape(sizes, (-1, 1)), 4, axis=1),
            steps=program[:, :3].astype(np.int64),
            numbers=program[:, 3].copy(),
            abundance_units=self.scaled.abundance_units,
            wiring=np.array(wiring, np.int64).reshape(-1, 2),
            weights=np.hstack(weights),
            outputs=np.empty(0),
            work=np.zeros(2 * LONGEST + len(wiring)),
        )
