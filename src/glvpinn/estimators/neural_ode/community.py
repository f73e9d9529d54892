"""A microbial community as a hybrid model, and its trained networks as corrections to gLV.

A state is asinh(x / scale): like log x for common taxa, and exactly zero for absent ones.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from glvpinn.core.arrays import Floats
from glvpinn.core.correction import NETWORK_SCALE, Layer
from glvpinn.core.fit import Fit
from glvpinn.core.parameters import Parameters
from glvpinn.core.study import Study, Subject, edges_within
from glvpinn.forecasting.scenario import fitted_samples
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.network import Network
from glvpinn.hybrid.series import Forcing, Series

DURATION = 5.0  # of the study in the model's time, which makes usual rates about one
INPUT_SCALE = 2.0


class Community:
    def __init__(self, study: Study) -> None:
        self.study, self.taxa = study, len(study.taxa)
        self.time_unit = study.duration / DURATION
        self.scales = NETWORK_SCALE * np.append(study.typical_abundances, study.largest_doses)
        self.names = _names("x", self.taxa) + _names("u", len(study.perturbations))

    def squashed(self, x: Floats, u: Floats) -> dict[str, Floats]:
        """The states and forcings by name, from abundances and doses given as rows."""
        return dict(zip(self.names, np.arcsinh(np.hstack([x, u]) / self.scales).T, strict=True))

    def model(self, width: int, known: Parameters | None = None) -> Model:
        """The network supplies the per-capita rates, or what it adds to the `known` ones."""
        sizes = self.taxa, len(self.study.perturbations), width
        if known is None:
            return _black_box(*sizes)

        def rates(inputs: Array) -> Array:
            x, u = jnp.split((self.scales * jnp.sinh(inputs))[:, None], [self.taxa])
            return jnp.ravel(self.time_unit * known.rate(x, u, jnp))

        return _model(*sizes, rates)

    def starts(self, model: Model, count: int, seed: int, output_scale: float) -> Floats:
        """Random networks whose outputs are shrunk, so that the solver can always follow them."""
        drawn = model.draw(count, seed)
        drawn[:, -self.taxa * (model.network.hidden[-1] + 1) :] *= output_scale
        return drawn

    def series(self, fit: Fit) -> list[Series]:
        """Each begins at the fit's own abundances, and a new one wherever a taxon enters."""
        first = min(subject.times[0] for subject in self.study.subjects)
        designs = {s.perturbations: self._forcings(s, first) for s in self.study.subjects}
        found = []
        for index, subject in enumerate(self.study.subjects):
            starts = np.arcsinh(fitted_samples(fit, index) / self.scales[: self.taxa])
            readings = np.arcsinh(subject.abundances / self.scales[: self.taxa])
            entries = np.union1d(subject.present.argmax(axis=0), [len(subject.times) - 1])
            for begin, end in pairwise(np.union1d([0], entries)):
                rows, present = slice(begin, end + 1), np.flatnonzero(subject.present[begin])
                found.append(
                    Series(
                        subject.times[rows] / self.time_unit,
                        {self.names[i]: readings[rows, i] for i in present},
                        dict(zip(self.names, starts[begin].tolist(), strict=False)),
                        designs[subject.perturbations],
                        {self.names[i]: 1.0 for i in present},
                    )
                )
        return found

    def layer(self, model: Model, flat: Floats) -> Layer:
        """The networks in (members, size), in the user's units."""
        weights, biases, outputs, offsets = (
            np.moveaxis(np.asarray(array), -1, 0)
            for layer in model.network.layers(jnp.asarray(flat.T))
            for array in layer
        )
        layer = Layer(self.scales, weights / INPUT_SCALE, biases, outputs / self.time_unit)
        return layer.plus(offsets / self.time_unit)

    def _forcings(self, subject: Subject, first: float) -> dict[str, Forcing]:
        times = np.append(first, edges_within(subject.perturbations, first, np.inf))
        named = self.squashed(np.zeros((len(times), self.taxa)), self.study.inputs(subject, times))
        return {
            name: Forcing.through(times / self.time_unit, named[name], "step")
            for name in self.names[self.taxa :]
        }


def _names(letter: str, count: int) -> list[str]:
    return [f"{letter}{index}" for index in range(count)]


def _model(taxa: int, doses: int, width: int, known: Callable[[Array], Any]) -> Model:
    states, forcings, outputs = _names("x", taxa), _names("u", doses), _names("rate", taxa)

    def equations(**values: Array) -> Array:
        inputs, learnt = (jnp.stack([values[n] for n in g]) for g in (states + forcings, outputs))
        return jnp.tanh(inputs[:taxa]) * (known(inputs) + learnt)

    scales = [INPUT_SCALE] * (taxa + doses)
    network = Network(states + forcings, outputs, [width], input_scales=scales)
    return Model(equations, states, network, forcings=forcings)


@cache
def _black_box(taxa: int, doses: int, width: int) -> Model:
    """Compiled code belongs to a model object, so studies of one size share it."""
    return _model(taxa, doses, width, lambda _: 0.0)
