"""One thing that may be added to a taxon's rate, and its value and slopes in scaled units."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.correction import ABSENT, NETWORK_SCALE, Term
from glvpinn.core.formula import evaluate

# The prior of log K, in its taxon's typical abundance.
CONSTANT_MEAN, CONSTANT_SD = np.log(0.5), 1.2
WIDEST = 6  # prior SDs: beyond them a formula's constant could overflow
NUDGE = 1e-6  # of a logarithm, for a finite difference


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
    hidden: Floats | None = None  # (taxa + 1, units): weights, and then biases
    replaces: bool = False  # the linear effects of its sources are zero

    @property
    def named(self) -> bool:
        return self.hidden is None

    @property
    def can_replace(self) -> bool:
        return self.named and len(self.term.sources) == 1

    @property
    def coefficients(self) -> int:
        """How many of its parameters, which come first, it is linear in."""
        return 1 if self.named else len(self.values)

    def constants(self, values: Floats, units: Floats) -> Floats:
        """(..., 2): K and L in the user's units."""
        logs, reach = np.zeros((*values.shape[:-1], 2)), WIDEST * CONSTANT_SD
        logs[..., : values.shape[-1] - 1] = values[..., 1:]
        logs = logs.clip(CONSTANT_MEAN - reach, CONSTANT_MEAN + reach)
        return np.exp(logs) * units[list(self.term.taxa[:2])]

    def basis(self, x: Floats, units: Floats) -> Floats:
        """(points, coefficients): what those multiply, at abundances of (points, taxa)."""
        if self.hidden is not None:
            return np.tanh(np.arcsinh(x / NETWORK_SCALE) @ self.hidden[:-1] + self.hidden[-1])
        variables = self._variables(x, self.values, units)
        return evaluate(self.term.formula, variables, np)[:, None] / self.size

    def at(self, x: Floats, values: Floats, units: Floats) -> tuple[Floats, Floats, Floats]:
        """Its rate, and the slopes by log abundances and by `values`. Points are rows."""
        if self.hidden is not None:
            basis = self.basis(x, units)
            by_input = (1 - basis**2) @ (self.hidden[:-1] * values).T
            return basis @ values, by_input * x / np.sqrt(x**2 + NETWORK_SCALE**2), basis
        nudges = _nudges(len(self.term.sources), len(values) - 1, "own" in self.term.formula)
        variables = [v * n for v, n in zip(self._variables(x, values, units), nudges, strict=True)]
        shapes = evaluate(self.term.formula, variables, np) / self.size
        changes = (shapes[1:] - shapes[0]) * (values[0] / NUDGE)
        slopes, count = np.zeros(x.shape), len(values) - 1
        for taxon, change in zip(
            (*self.term.sources, self.term.target), changes[count:], strict=False
        ):
            slopes[:, taxon] += change
        return values[0] * shapes[0], slopes, np.vstack([shapes[:1], changes[:count]]).T

    def _variables(self, x: Floats, values: Floats, units: Floats) -> list[Floats]:
        abundances = [np.maximum(x[:, taxon] * units[taxon], ABSENT) for taxon in self.term.taxa]
        return [*abundances, *self.constants(values, units)]


@cache
def _nudges(sources: int, constants: int, own: bool) -> Floats:
    """(variables, cases, 1): factors that nudge nothing, and then K, L, x, y and own if used."""
    used = [*range(3, 3 + constants), *range(sources), *[2] * own]
    return np.exp(NUDGE * (np.arange(5)[:, None] == [-1, *used]))[..., None]
