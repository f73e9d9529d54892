"""The DeepXDE network, and the same function with its time derivative carried alongside."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import truncnorm

from glvpinn.core.seeds import derive_seed, stream
from glvpinn.estimators.pinn.backend import dde, keras, tf
from glvpinn.estimators.pinn.settings import PinnSettings


def features(times: Any, settings: PinnSettings) -> Any:
    return tf.concat([times, *(tf.sin(f * times) for f in settings.frequencies)], axis=1)


def build_network(taxa: int, settings: PinnSettings, seed: int) -> Any:
    """A `dde.nn.FNN`. DeepXDE's own seed reaches neither its weights nor its dropout masks."""
    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy(settings.precision)
    try:
        sizes = [1, *[settings.width] * settings.layers, taxa]
        net = dde.nn.FNN(sizes, _swish, "zeros", dropout_rate=settings.dropout)
    finally:
        keras.config.set_dtype_policy(policy)
    # TensorFlow caches a kernel for each variable name, so ever new names would fill the memory.
    for index, layer in enumerate([net, *net.denses]):
        layer.name = f"layer_{index}"
    net.apply_feature_transform(lambda times: features(times, settings))
    net(np.zeros((1, 1), settings.precision))
    for index, kernel in enumerate(net.trainable_variables[::2]):
        kernel.assign(_glorot_normal(kernel.shape, stream(seed, "weights", index)))
    for index, layer in enumerate(net.denses):
        if isinstance(layer, keras.layers.Dropout):
            layer.seed_generator.state.assign([derive_seed(seed, "dropout", index), 0])
    return net


def _swish(z: Any) -> Any:
    # TensorFlow's own registers a gradient at every trace, which keeps that graph for ever.
    return z * tf.sigmoid(z)


def _glorot_normal(shape: tuple[int, int], rng: np.random.Generator) -> Any:
    # As Keras defines it: cut off at two SDs, and widened to keep the variance.
    sd = np.sqrt(2 / sum(shape)) / truncnorm.std(-2, 2)
    return truncnorm.rvs(-2, 2, scale=sd, size=shape, random_state=rng)


def input_with_slope(times: Any, settings: PinnSettings) -> tuple[Any, Any]:
    slopes = [tf.ones_like(times), *(f * tf.cos(f * times) for f in settings.frequencies)]
    return features(times, settings), tf.concat(slopes, axis=1)


def output_with_slope(
    weights: Sequence[Any], inputs: tuple[Any, Any], masks: Any = None
) -> tuple[Any, Any]:
    """x and dx/dt in one pass. `weights` alternate kernels and biases; `masks` apply dropout."""
    value, slope = inputs
    hidden_layers = len(weights) // 2 - 1
    for layer, (kernel, bias) in enumerate(zip(weights[::2], weights[1::2], strict=True)):
        value, slope = value @ kernel + bias, slope @ kernel
        if layer < hidden_layers:
            gate = tf.sigmoid(value)
            value *= gate
            slope *= gate + value * (1 - gate)
            if masks is not None:
                value, slope = value * masks[layer], slope * masks[layer]
    return value, slope
