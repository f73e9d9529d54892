"""Train the paper's Michaelis–Menten setting with glvpinn, and with plain diffrax, optax and SciPy.

    python benchmarks/ude.py [--peer-starts 10]

Both sides get the same data, initial networks, tolerances and stopping rules, and each runs in a
process of its own. The peer trains the first few starts one after another, and its time is
scaled up to all of them, with its compilation counted once. Times are CPU seconds.
"""

import argparse
import multiprocessing
import time
from pathlib import Path

import numpy as np
import yaml

from glvpinn.studies.ude.task import Design, Recipe, Task

CONFIG = yaml.safe_load((Path(__file__).parents[1] / "config/ude.yaml").read_text())["ude"]
RECIPE = Recipe(**CONFIG["recipes"]["paper"])
WEIGHT, SEED = 1e-5, 1


def ours():
    from glvpinn.hybrid import train
    from glvpinn.studies.ude.fitting import Trial

    design = Design(interval=5, duration=40, noise=0.05, draw=0)
    task = Task(
        case="michaelis_menten",
        design=design,
        recipe=RECIPE,
        weights=(),
        top=1,
        keep=1,
        seed=0,
        code="",
    )
    trial = Trial(task)
    penalty = trial.case.penalties["penalty"].weighted(WEIGHT)
    began = time.process_time()
    starts = train(trial.model, trial.data, penalty, RECIPE, SEED)
    seconds = time.process_time() - began
    observed = np.transpose([trial.data.observed[name] for name in "SP"])
    return seconds, starts.objective, starts.initial, observed


def peer(initial, observed):
    import diffrax
    import jax
    import jax.numpy as jnp
    import optax
    from scipy.optimize import minimize

    jax.config.update("jax_enable_x64", True)

    def slope(t, y, layers):
        units = y
        for weights, biases in layers[:-1]:
            units = jnp.exp(-((weights @ units + biases) ** 2))
        (flux,) = layers[-1][0] @ units + layers[-1][1]
        return jnp.array([0.05 * y[0] - flux, flux - 0.08 * y[1]])

    def objective(flat):
        layers = []
        for n, m in [(3, 2), (3, 3), (3, 3), (1, 3)]:
            weights, biases, flat = jnp.split(flat, [n * m, n * m + n])
            layers.append((weights.reshape(n, m), biases))
        states = diffrax.diffeqsolve(
            diffrax.ODETerm(slope),
            diffrax.Tsit5(),
            t0=0.0,
            t1=200.0,
            dt0=None,
            y0=jnp.array(observed[0]),
            args=layers,
            saveat=diffrax.SaveAt(ts=jnp.arange(201.0)),
            stepsize_controller=diffrax.PIDController(RECIPE.tolerance, RECIPE.tolerance),
            max_steps=RECIPE.max_steps,
            throw=False,
        ).ys
        misfit = jnp.sum((states[:41:5] - observed) ** 2)
        return misfit + WEIGHT * jnp.sum(jnp.minimum(states, 0) ** 2)

    optimiser = optax.adam(RECIPE.learning_rate)

    def adam(flat):
        def step(carry, _):
            flat, state = carry
            value, gradient = jax.value_and_grad(objective)(flat)
            update, state = optimiser.update(gradient, state)
            return (flat + update, state), (value, flat)

        carry = (flat, optimiser.init(flat))
        _, (values, points) = jax.lax.scan(step, carry, length=RECIPE.adam_steps)
        return points[jnp.nanargmin(values)]

    def bfgs(flat):
        history = []

        def stop_when_calm(intermediate_result):
            history.append(intermediate_result.fun)
            changes = np.abs(np.diff(history[-3:]))
            if len(changes) == 2 and changes.max() <= RECIPE.objective_tolerance * history[-1]:
                raise StopIteration

        options = {
            "maxiter": RECIPE.iterations,
            "gtol": 1e-8,
            "xrtol": RECIPE.parameter_tolerance,
            "hess_inv0": 0.01 / np.abs(evaluate(flat)[1]).max() * np.eye(len(flat)),
        }
        return minimize(
            evaluate, flat, jac=True, method="BFGS", callback=stop_when_calm, options=options
        ).fun

    began = time.process_time()
    evaluate = jax.jit(jax.value_and_grad(objective)).lower(initial[0]).compile()
    warm_up = jax.jit(adam).lower(initial[0]).compile()
    compiled = time.process_time()
    objectives = [float(bfgs(np.asarray(warm_up(flat)))) for flat in initial]
    return compiled - began, (time.process_time() - compiled) / len(initial), objectives


def alone(function, *arguments):
    """In a new process, so that neither side finds anything compiled."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer-starts", type=int, default=10)
    count = parser.parse_args().peer_starts
    seconds, objectives, initial, observed = alone(ours)
    compiling, each, peer_objectives = alone(peer, initial[:count], observed)
    peer_seconds = compiling + each * len(initial)
    print(f"glvpinn: {seconds:.1f} s for {len(initial)} starts, compiled, trained and checked")
    print(f"peer: {peer_seconds:.0f} s, from {count} starts at {each:.2f} s and its compilation")
    print(f"ratio: {peer_seconds / seconds:.1f}")
    print(
        f"median objective of those {count} starts: glvpinn {np.median(objectives[:count]):.3g}, "
        f"peer {np.median(peer_objectives):.3g}"
    )
