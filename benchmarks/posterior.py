"""Time `posterior` on one core, from the paper's design to 100 taxa.

Usage: python benchmarks/posterior.py [CASE ...]
Each case runs in a process of its own. `deepxde` is the paper's fit, for the ratio, and `fast_pinn`
times that method on the paper's design.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

# Each case is a generator and a number of simulations.
CASES = {
    "single": ({"extends": "single"}, 9),
    "different_ic": ({"extends": "different_ic"}, 9),
    "8x4x36": ({"extends": "sparse", "samples": 36}, 3),
    "25x95x4": (
        {"extends": "sparse", "species": 25, "replicates": 95, "samples": 4, "duration": 600},
        1,
    ),
    "100x5x75": (
        {"extends": "sparse", "species": 100, "replicates": 5, "samples": 75, "connectance": 0.05},
        1,
    ),
}
PAPER_STEPS, TIMED_STEPS = 20_000, 400  # DeepXDE's cost a step is constant.


def fit_case(name, method="posterior"):
    from glvpinn.estimators.method import named_method
    from glvpinn.estimators.run import run_method
    from glvpinn.simulation.named import named_generator
    from glvpinn.simulation.simulate import simulate

    entry, count = CASES[name]
    generator, method = named_generator("case", {"case": entry}), named_method(method)
    fits, first = [], 0.0
    for seed in range(count):
        fits.append(run_method(simulate(generator, 1000 + seed).study, method, seed))
        first = first or time.process_time()
    seconds = median(fit.core_seconds for fit in fits[1:] or fits)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{name}, {method.name}: {seconds:.2f} core-seconds a fit; {first:.1f} for a new "
        f"process's first, with compilation; {memory:.2f} GB; "
        f"{sum(fit.status == 'ok' for fit in fits)} of {count} ok"
    )


def main(names):
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    for name in names or [*CASES, "fast_pinn", "deepxde"]:
        if name == "deepxde":
            script = Path(__file__).with_name("deepxde_reference.py")
            command = [sys.executable, script, "paper", str(TIMED_STEPS)]
            done = subprocess.run(
                command, env=os.environ | threads, capture_output=True, check=True
            )
            step = done.stdout.split()[-1]
            print(f"deepxde: {PAPER_STEPS * float(step):.0f} core-seconds a fit")
            continue
        case = ["single", name] if name == "fast_pinn" else [name]
        with tempfile.TemporaryDirectory() as empty:
            cold = os.environ | threads | {"NUMBA_CACHE_DIR": empty}
            subprocess.run([sys.executable, __file__, "--here", *case], env=cold, check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        fit_case(*sys.argv[2:])
    else:
        main(sys.argv[1:])
