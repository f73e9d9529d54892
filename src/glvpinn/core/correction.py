"""What a model adds to the per-capita rates of gLV: named terms, and a small network."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from glvpinn.core.arrays import Floats, Indices
from glvpinn.core.formula import evaluate, names_in

ABSENT = 1e-100  # stands for zero, at which a formula such as x / (x + y) has no value
NETWORK_SCALE = 0.15  # of a typical abundance or dose: above it, the network reads logarithms

Identity = tuple[str, int, tuple[int, ...]]


@dataclass(frozen=True)
class Term:
    """A coefficient times `formula`, in the rate of `target`. Taxa are given by position."""

    form: str
    formula: str  # empty for a part of the network
    target: int
    sources: tuple[int, ...]
    support: float = np.nan  # the log Bayes factor for including it
    stability: float = np.nan  # the share of refits to part of the subjects that picked it

    @property
    def taxa(self) -> tuple[int, int, int]:
        """Those that the formula calls x, y and own."""
        x, y = (*self.sources, self.target, self.target)[:2]
        return x, y, self.target

    @property
    def identity(self) -> Identity:
        return self.form, self.target, self.sources


@dataclass(frozen=True, eq=False)
class Layer:
    """outputs · tanh(weights · asinh([x, u] / scales) + biases). Leading axes hold draws."""

    scales: Floats  # (taxa + perturbations,), without draws
    weights: Floats  # (..., units, taxa + perturbations)
    biases: Floats  # (..., units)
    outputs: Floats  # (..., taxa, units)

    def hidden(self, x: Any, u: Any, xp: Any = np) -> Any:
        taxa, scales = x.shape[-2], self.scales[:, None]
        of_taxa = self.weights[..., :taxa] @ xp.arcsinh(x / scales[:taxa])
        of_doses = self.weights[..., taxa:] @ xp.arcsinh(u / scales[taxa:])
        return xp.tanh(of_taxa + of_doses + self.biases[..., None])

    def map(self, function: Callable[[Floats], Floats]) -> Self:
        weights, biases, outputs = map(function, (self.weights, self.biases, self.outputs))
        return replace(self, weights=weights, biases=biases, outputs=outputs)

    def reordered(self, taxa: Indices, perturbations: Indices) -> Self:
        inputs = np.append(taxa, len(taxa) + perturbations)
        return replace(
            self,
            scales=self.scales[inputs],
            weights=self.weights[..., inputs],
            outputs=self.outputs[..., taxa, :],
        )

    def plus(self, constants: Floats) -> Self:
        """With (..., taxa) added to the rates, by one more unit that is always one."""
        blank = np.zeros((*constants.shape[:-1], 1, len(self.scales)))
        return self.beside(type(self)(self.scales, blank, blank[..., 0] + 20, constants[..., None]))

    def beside(self, other: Self) -> Self:
        """The sum of two layers of the same scales and draws."""
        return type(self)(
            self.scales,
            np.concatenate([self.weights, other.weights], axis=-2),
            np.concatenate([self.biases, other.biases], axis=-1),
            np.concatenate([self.outputs, other.outputs], axis=-1),
        )


@dataclass(frozen=True, eq=False)
class Correction:
    """In the user's units. Leading axes hold draws."""

    terms: tuple[Term, ...]  # the best supported first
    values: Floats  # (..., terms, 3): the coefficient, K and L
    network: Layer | None = None
    unnamed: tuple[Term, ...] = ()  # which taxa the network links, where that is known
    alone: bool = False  # the network is the whole rate, which gLV parameters only summarise

    def rate(self, x: Any, u: Any, xp: Any = np) -> Any:
        """Points are columns, as in `per_capita_rate`."""
        total = self.network.outputs @ self.network.hidden(x, u, xp) if self.network else 0 * x
        for index, term in enumerate(self.terms):
            coefficient, *constants = (self.values[..., index, k, None] for k in range(3))
            abundances = [xp.maximum(x[..., taxon, :], ABSENT) for taxon in term.taxa]
            value = coefficient * evaluate(term.formula, [*abundances, *constants], xp)
            total = total + (np.arange(x.shape[-2]) == term.target)[:, None] * value[..., None, :]
        return total

    def links(self) -> list[tuple[int, int]]:
        """The (target, source) pairs whose effect M alone no longer gives."""
        return [
            (term.target, source)
            for term in (*self.terms, *self.unnamed)
            for source in (*term.sources, *[term.target] * ("own" in names_in(term.formula)))
        ]

    def map(self, function: Callable[[Floats], Floats]) -> Self:
        network = self.network and self.network.map(function)
        return replace(self, values=function(self.values), network=network)

    def reordered(self, taxa: Indices, perturbations: Indices) -> Self:
        places = np.argsort(taxa).tolist()

        def moved(terms: tuple[Term, ...]) -> tuple[Term, ...]:
            return tuple(
                replace(t, target=places[t.target], sources=tuple(places[j] for j in t.sources))
                for t in terms
            )

        network = self.network and self.network.reordered(taxa, perturbations)
        return replace(self, terms=moved(self.terms), network=network, unnamed=moved(self.unnamed))
