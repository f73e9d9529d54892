"""The dense network that stands in for the unknown term.

Starts lie along the last axis of every array, so that one vector instruction serves several.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from glvpinn.core.arrays import Flags, Floats
from glvpinn.core.errors import InputError
from glvpinn.hybrid.names import as_names, require
from glvpinn.hybrid.settings import Activation, Initialisation

Layers = list[tuple[Array, Array]]  # weights (out, in, starts) and biases (out, starts)

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gaussian": lambda x: jnp.exp(-x * x),
    "tanh": jnp.tanh,
    "gelu": jax.nn.gelu,
}
# Up to this many inputs, a written-out sum fuses with the activation and beats a matrix product.
UNROLLED_INPUTS = 8
# A product of two matrices keeps XLA from compiling a loop whole, so few lanes go one by one.
UNROLLED_LANES = 6


@dataclass(frozen=True)
class Network:
    """Reads the named `inputs` (states, forcings or `t`) and supplies the named `outputs`.

    `vanishes_with` names one input for each output, its substrate. The output is then the
    substrate times exp(network), so it is zero without substrate and positive with it.
    Training fills in the scales, unless they are given or `Training.scaled` is off.
    """

    inputs: Sequence[str]
    outputs: Sequence[str]
    hidden: Sequence[int] = (3, 3)
    activation: Activation = "tanh"
    initialisation: Initialisation = "glorot"
    vanishes_with: Sequence[str] = ()
    input_scales: Sequence[float] = ()
    output_scales: Sequence[float] = ()

    def __post_init__(self) -> None:
        for key in ("inputs", "outputs", "vanishes_with"):
            object.__setattr__(self, key, as_names(getattr(self, key)))
        for key in ("hidden", "input_scales", "output_scales"):
            object.__setattr__(self, key, tuple(np.atleast_1d(getattr(self, key)).tolist()))
        require([self.activation], ACTIVATIONS, "network", "activations")
        require([self.initialisation], get_args(Initialisation), "network", "initialisations")
        require(self.vanishes_with, self.inputs, "network.vanishes_with", "network's inputs")
        if not all(isinstance(width, int) and width > 0 for width in self.widths):
            raise InputError("network: give an input, an output, and whole widths above zero.")
        for key, partner in [
            ("vanishes_with", self.outputs),
            ("output_scales", self.outputs),
            ("input_scales", self.inputs),
        ]:
            if len(getattr(self, key)) not in (0, len(partner)):
                raise InputError(f"network.{key}: give one for each of {', '.join(partner)}.")
        if not all(0 < scale < np.inf for scale in (*self.input_scales, *self.output_scales)):
            raise InputError("network: scales must be positive and finite.")

    @property
    def widths(self) -> tuple[int, ...]:
        return (len(self.inputs), *self.hidden, len(self.outputs))

    @property
    def is_weight(self) -> Flags:
        """Which of the flat parameters are weights. Each layer's biases follow its weights."""
        return np.concatenate([np.arange(n * m + n) < n * m for m, n in pairwise(self.widths)])

    @property
    def size(self) -> int:
        return len(self.is_weight)

    def draw(self, random: np.random.Generator) -> Floats:
        """The flat initial parameters of one start."""
        parts = []
        for m, n in pairwise(self.widths):
            biases = np.zeros(n)
            if self.initialisation == "glorot":
                weights = random.uniform(-1, 1, n * m) * np.sqrt(6 / (m + n))
            elif self.initialisation == "fan_in":
                weights = random.uniform(-1, 1, n * m) * np.sqrt(3 / m)
                biases = random.uniform(-1, 1, n) / np.sqrt(m)
            else:
                weights = random.normal(0, 0.01, n * m)
            parts += [weights, biases]
        return np.concatenate(parts)

    def layers(self, flat: Array) -> Layers:
        """Cut (size, starts) into layers."""
        layers = []
        for m, n in pairwise(self.widths):
            weights, biases, flat = jnp.split(flat, [n * m, n * m + n])
            layers.append((weights.reshape(n, m, -1), biases))
        return layers

    def units(self, layers: Layers, values: Mapping[str, Array]) -> list[Array]:
        """What each layer reads, and then what the last one gives."""
        scales = self.input_scales or [1.0] * len(self.inputs)
        units = [jnp.stack([values[name] / s for name, s in zip(self.inputs, scales, strict=True)])]
        for weights, biases in layers[:-1]:
            units.append(ACTIVATIONS[self.activation](_affine(weights, biases, units[-1])))
        return [*units, _affine(*layers[-1], units[-1])]

    def __call__(self, layers: Layers, values: Mapping[str, Array]) -> dict[str, Array]:
        """The outputs by name. Each input is (starts,) or (times, starts)."""
        inputs, *_, last = self.units(layers, values)
        outputs = list(last)
        if self.vanishes_with:
            pairs = zip(self.vanishes_with, outputs, strict=True)
            outputs = [inputs[self.inputs.index(name)] * jnp.exp(output) for name, output in pairs]
        scales = self.output_scales or [1.0] * len(outputs)
        return {name: o * s for name, o, s in zip(self.outputs, outputs, scales, strict=True)}


def _affine(weights: Array, biases: Array, units: Array) -> Array:
    over_times = tuple(range(1, units.ndim - 1))
    total = jnp.expand_dims(biases, over_times)
    if len(units) > UNROLLED_INPUTS:
        if weights.shape[-1] == 1 and units.ndim == 2 and units.shape[1] <= UNROLLED_LANES:
            return total + jnp.stack([weights[..., 0] @ lane for lane in units.T], axis=1)
        if weights.shape[-1] == 1:
            return total + jnp.tensordot(weights[..., 0], units, 1)
        return total + jnp.einsum("ois,i...s->o...s", weights, units)
    for i in range(len(units)):
        total = total + jnp.expand_dims(weights[:, i], over_times) * units[i]
    return total
