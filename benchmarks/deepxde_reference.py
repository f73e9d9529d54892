"""The `scaling` PINN in plain DeepXDE, as a peer for `pinn_speed.py`. It shares no PINN code.

Usage: python benchmarks/deepxde_reference.py paper|best STEPS
Prints the core-seconds of one step, without import, graph building and warm-up.
"""

import os
import sys
import time

os.environ.update(
    DDE_BACKEND="tensorflow.compat.v1",
    TF_CPP_MIN_LOG_LEVEL="3",
    TF_NUM_INTRAOP_THREADS="1",
    TF_NUM_INTEROP_THREADS="1",
)

import deepxde as dde
import numpy as np
from deepxde.backend import tf

from glvpinn.simulation.named import named_generator
from glvpinn.simulation.simulate import simulate


def build(style):
    subject = simulate(named_generator("single"), 0).study.subjects[0]
    times = subject.times[:, None].astype("float32")
    observed = subject.abundances.astype("float32")
    species = observed.shape[1]
    growth = dde.Variable(np.full(species, 1.2, "float32"))
    interactions = dde.Variable(-np.eye(species, dtype="float32"))
    susceptibility = dde.Variable(np.zeros(species, "float32"))

    def vector_field(t, x):
        step = tf.cast(t >= 5, x.dtype)
        coupling = tf.matmul(x, interactions / 10, transpose_b=True)
        return x * (growth + coupling + step * susceptibility / 5)

    def one_residual_a_species(t, x):
        field = vector_field(t, x)
        return [dde.grad.jacobian(x, t, i=i) - field[:, i : i + 1] for i in range(species)]

    def both_terms_on_the_same_rows(t, x):
        return [dde.grad.jacobian(x, t, j=0) - vector_field(t, x), x - observed]

    geometry = dde.geometry.TimeDomain(0, 10)
    if style == "paper":
        conditions = [
            dde.icbc.PointSetBC(times, observed[:, i : i + 1], component=i) for i in range(species)
        ]
        data = dde.data.PDE(geometry, one_residual_a_species, conditions, anchors=times)
    else:
        dde.config.set_default_autodiff("forward")
        data = dde.data.PDE(geometry, both_terms_on_the_same_rows, [], anchors=times)
    net = dde.nn.FNN([1, 128, 128, 128, species], "swish", "Glorot normal")
    net.apply_feature_transform(lambda t: tf.concat([t, tf.sin(t), tf.sin(2 * t)], axis=1))
    model = dde.Model(data, net)
    model.compile("adam", lr=1e-3, verbose=0)
    return model


def main(style, steps):
    model = build(style)
    model.train(iterations=20, verbose=0)
    start = time.process_time()
    model.train(iterations=steps, display_every=steps + 20, verbose=0)
    print((time.process_time() - start) / steps)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
