"""Core-seconds and peak memory of every command and Python function, on inputs of four sizes.

Usage: python benchmarks/interfaces.py [SIZE ...]
`datasets get` needs a network, or a folder in GLVPINN_DATA_MIRROR.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

# Taxa, subjects and samples. The last two have ten times the readings of the usual.
SIZES = {"small": (4, 3, 15), "usual": (10, 5, 30), "long": (10, 50, 30), "wide": (50, 10, 30)}
COMMANDS = {
    "fit": "fit study --out fit",
    "validate": "validate study --out check",
    "forecast": "forecast fit --remove species_1 --out forecast",
    "calibrate": "calibrate fit --simulations 1",
    **{f"export {kind}": f"export fit --format {kind}" for kind in ("sbml", "graphml", "netcdf")},
    "methods": "methods",
    "datasets list": "datasets list",
    "datasets get": "datasets get baranwal2022",
}


def design(size):
    species, replicates, samples = SIZES[size]
    return {
        "species": species,
        "replicates": replicates,
        "samples": samples,
        "connectance": min(2 / species, 0.5),
    }


def time_commands(size):
    changes = " ".join(f"--set {key}={value}" for key, value in design(size).items())
    simulate = f"simulate --generator sparse --seed 77 {changes} --out study"
    for name, command in {"simulate": simulate, **COMMANDS}.items():
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        child = subprocess.Popen([sys.executable, "-m", "glvpinn", *command.split()], **quiet)
        _, status, used = os.wait4(child.pid, 0)
        assert status == 0, command
        seconds, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss / 1000
        print(f"{size:6} glvpinn {name:16} {seconds:7.2f} s {megabytes:6.0f} MB", flush=True)


def time_functions(size):
    """With libraries loaded. The repeated fits of `validate` and `calibrate` run only once."""
    import glvpinn

    fit = glvpinn.load("fit")
    calls = {
        "simulate": lambda: glvpinn.simulate("sparse", seed=77, **design(size)),
        "read_study": lambda: glvpinn.read_study("study"),
        "write_study": lambda: glvpinn.write_study(fit.study, Path("copy"), overwrite=True),
        "load": lambda: glvpinn.load("fit"),
        "save": lambda: glvpinn.save(fit, "saved", overwrite=True),
        "write_report": lambda: glvpinn.write_report(fit, "report.html", overwrite=True),
        "forecast": lambda: fit.forecast(remove="species_1").table(),
        "export": lambda: glvpinn.export(fit, "model.xml", "sbml", overwrite=True),
    }
    refits = {
        "calibrate": lambda: glvpinn.calibrate(fit, simulations=1),
        "validate": lambda: glvpinn.validate("study"),
    }
    print(f"{size:6} {'fit()':24} {fit.core_seconds:7.2f} s")
    for name, call in (calls | refits).items():
        if name in calls:
            call()
        start = time.process_time()
        call()
        print(f"{size:6} {name + '()':24} {time.process_time() - start:7.2f} s", flush=True)


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    for size in sys.argv[1:] or SIZES:
        with TemporaryDirectory() as folder:
            os.chdir(folder)
            time_commands(size)
            # A process that has loaded the package would pass its size on to later commands.
            if os.fork() == 0:
                time_functions(size)
                os._exit(0)
            assert os.wait()[1] == 0
