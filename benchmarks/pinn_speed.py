"""Time one 20,000-step `scaling` fit against DeepXDE, side by side on one core.

Usage: python benchmarks/pinn_speed.py [ROUNDS]
Every contender runs in a process of its own, in turn, and the median round is reported.
"""

import os
import subprocess
import sys
import tempfile
import time
from json import loads
from pathlib import Path
from statistics import median

STEPS = 20_000
# DeepXDE's cost a step is constant, so a shorter run stands for the whole.
PEER_STEPS = {"best": 5000, "paper": 400}
REFERENCE = Path(__file__).with_name("deepxde_reference.py")


def glvpinn_fits():
    """Core-seconds of a process's first fit, which compiles, of its second, and of the floor."""
    from glvpinn.estimators.method import named_method
    from glvpinn.estimators.run import run_method
    from glvpinn.simulation.named import named_generator
    from glvpinn.simulation.simulate import simulate

    method = named_method("scaling", {"rescale": False})
    for seed in (0, 1):
        study = simulate(named_generator("single"), seed).study
        print(run_method(study, method, seed).core_seconds)
    print(matrix_products())


def matrix_products():
    """The six 202 × 128 × 128 products of each step, and nothing else."""
    from glvpinn.estimators.pinn.backend import tf

    @tf.function(jit_compile=True, autograph=False)
    def chain(x, kernel, count):
        return tf.while_loop(lambda i, _: i < count, lambda i, x: (i + 1, x @ kernel), (0, x))

    x, kernel = tf.ones((202, 128)), tf.eye(128)
    chain(x, kernel, tf.constant(1))
    start = time.process_time()
    chain(x, kernel, tf.constant(6 * STEPS))
    return time.process_time() - start


def run(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def command_overhead():
    """Seconds that the whole `glvpinn fit` process adds to its fitting."""
    with tempfile.TemporaryDirectory() as folder:
        run("-m", "glvpinn", "simulate", "--out", f"{folder}/data")
        start = time.perf_counter()
        data, out = f"{folder}/data/data.csv", f"{folder}/fit"
        run("-m", "glvpinn", "fit", data, "--out", out, "--method", "scaling")
        return time.perf_counter() - start - loads(Path(out, "fit.json").read_text())["seconds"]


def main(rounds):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    results = []
    for _ in range(rounds):
        peers = [STEPS * float(run(REFERENCE, *peer)[-1]) for peer in PEER_STEPS.items()]
        results.append([*peers, *map(float, run(__file__, "glvpinn"))])
    best, paper, first, ours, floor = map(median, zip(*results, strict=True))
    print(f"DeepXDE as the paper uses it  {paper:7.1f} s  {paper / ours:5.1f}× glvpinn")
    print(f"DeepXDE at its best           {best:7.1f} s  {best / ours:5.2f}× glvpinn")
    print(f"glvpinn                       {ours:7.1f} s  ({first:.1f} s with compilation)")
    print(f"Its matrix products alone     {floor:7.1f} s")
    print(f"`glvpinn fit` adds            {command_overhead():7.1f} s")


if __name__ == "__main__":
    if sys.argv[1:] == ["glvpinn"]:
        glvpinn_fits()
    else:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
