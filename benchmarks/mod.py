"""Time one Lotka–Volterra MOD ensemble, with glvpinn's derivatives and with direct ones.

    python benchmarks/mod.py [--peer-iterations 50]

The direct implementation is the same algorithm on plain jitted diffrax: members in turn, and at
every iteration a forward-mode Jacobian through the solver. It runs a few iterations a member,
and is scaled up with its compilation counted once. Times are CPU seconds.
"""

import argparse
import resource
import time

import numpy as np
from ude import alone

from glvpinn.hybrid import Routing, Standard, mod_ensemble, standard_ensemble
from glvpinn.studies.mod.data import box_around, training_data
from glvpinn.studies.mod.systems import hybrid_model

MODEL = hybrid_model("lotka_volterra", "full", (32, 32))
DATA = training_data("lotka_volterra", 0.2, seed=1)
SETTINGS = Routing(threshold=1e-3, tolerance=1e-5)


def trained():
    settings = Standard(members=2, learning_rate=0.05, segment=15)
    return standard_ensemble(MODEL, DATA, settings=settings, seed=1).parameters


def ours(parameters):
    from glvpinn.hybrid import Ensemble

    began = time.process_time()
    base = Ensemble(MODEL, parameters, np.zeros(1), SETTINGS.threshold)
    ensemble = mod_ensemble(base, DATA, box_around(DATA), settings=SETTINGS)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return time.process_time() - began, peak, repr(ensemble)


def direct(parameters, iterations):
    import diffrax
    import jax
    import jax.numpy as jnp
    from threadpoolctl import threadpool_limits

    from glvpinn.hybrid.ensembles.loss import Loss
    from glvpinn.hybrid.ensembles.routing import Router

    jax.config.update("jax_enable_x64", True)
    observed = np.array([np.transpose(list(one.observed.values())) for one in DATA])
    ranges = np.array([list(one.sd.values()) for one in DATA])[:, None]

    def slope(t, units, layers):
        for weights, biases in layers[:-1]:
            units = jax.nn.gelu(weights @ units + biases)
        return layers[-1][0] @ units + layers[-1][1]

    def paths(flat, times, adjoint):
        layers = [(w[..., 0], b[..., 0]) for w, b in MODEL.unpack(flat[:, None]).layers]
        return jax.vmap(
            lambda start: (
                diffrax.diffeqsolve(
                    diffrax.ODETerm(slope),
                    diffrax.Tsit5(),
                    t0=0.0,
                    t1=10.0,
                    dt0=0.1,
                    y0=start,
                    args=layers,
                    saveat=diffrax.SaveAt(ts=times),
                    # glvpinn allows tolerance × (size + |state|), and the sizes are about 3.
                    stepsize_controller=diffrax.PIDController(SETTINGS.tolerance, 3e-5),
                    adjoint=adjoint,
                    max_steps=SETTINGS.max_steps,
                    throw=False,
                ).ys
            )
        )(observed[:, 0])

    def misfit(flat, adjoint):
        return jnp.sum(((paths(flat, DATA[0].times, adjoint) - observed) / ranges) ** 2) / 101

    @jax.jit
    def jacobian(flat, coordinates, times):
        def weighted(values):
            moved = flat.at[coordinates].set(values)
            return (paths(moved, times, diffrax.ForwardMode()) * np.sqrt(ranges)).ravel()

        return jax.jacfwd(weighted)(flat[coordinates])

    value = jax.jit(lambda flat: misfit(flat, diffrax.ForwardMode()))
    both = jax.jit(
        jax.value_and_grad(lambda flat: misfit(flat, diffrax.RecursiveCheckpointAdjoint()))
    )

    class DirectLoss(Loss):
        def value(self, flat):
            return float(value(flat))

        def value_and_gradient(self, flat):
            return tuple(map(np.asarray, both(flat)))

    class DirectRouter(Router):
        def _jacobian(self, point, count=None):
            times = np.sort(self.rng.permutation(DATA[0].times[1:])[:count])
            return np.asarray(jacobian(point, self.coordinates, times))

    def seconds(**changes):
        settings = SETTINGS.model_copy(update=changes | {"polish": False})
        loss = DirectLoss(MODEL, DATA, (), settings)
        began = time.process_time()
        with threadpool_limits(1):
            DirectRouter(loss, SETTINGS.threshold, box_around(DATA), settings, 0).ensemble(
                parameters[0]
            )
        return time.process_time() - began

    return seconds(members=2, iterations=2), seconds(iterations=iterations) / iterations


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer-iterations", type=int, default=50)
    iterations = parser.parse_args().peer_iterations
    parameters = alone(trained)
    seconds, peak, ensemble = alone(ours, parameters)
    print(f"glvpinn: {seconds:.1f} s with compilation, {peak:.2f} GB, {ensemble}")
    compiling, each = alone(direct, parameters, iterations)
    peer_seconds = compiling + each * SETTINGS.iterations
    print(f"direct: {peer_seconds:.0f} s, from {iterations} iterations a member, without polishing")
    print(f"ratio: {peer_seconds / seconds:.1f}")
