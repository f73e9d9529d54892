"""Time the workflow on one core and on two, and what its jobs spend outside training.

Usage: python benchmarks/workflow_speed.py
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from glvpinn.studies.blocks import read_block

ROOT = Path(__file__).parents[1]
RUN = ROOT / "results/benchmark"


def sweep_seconds(cores):
    """The λ sweep on three simulations: four jobs of three full-length fits."""
    shutil.rmtree(RUN, ignore_errors=True)
    os.sched_setaffinity(0, cores)
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "results/benchmark/tables/studyB_lambda_sweep.csv",
    ]
    options = ["--cores", str(len(cores)), "--config", "run=benchmark", "simulations=3"]
    start = time.perf_counter()
    subprocess.run(command + options, cwd=ROOT, capture_output=True, check=True)
    return time.perf_counter() - start


def published_overhead():
    """The share of Study A's and B's jobs that was not training, and their peak memory."""
    published = ROOT / "results/published"
    studies = json.loads((published / "provenance.json").read_text())
    names = {name for study in ("study_a", "study_b") for name in studies[study]["files"]}
    jobs = [read_block(published / name) for name in names if name.startswith("fits/pinn")]
    training = sum(len(fits) * median(f.facts["core_seconds"] for f in fits) for fits, _ in jobs)
    total = sum(job["core_seconds"] for _, job in jobs)
    return 1 - training / total, max(job["peak_mb"] for _, job in jobs)


if __name__ == "__main__":
    pair = sorted(os.sched_getaffinity(0))[:2]
    one, two = sweep_seconds(pair[:1]), sweep_seconds(pair)
    print(f"One core {one:.0f} s, two cores {two:.0f} s: {one / two:.2f}×")
    print("Published jobs: {:.1%} import and tracing, {:.0f} MB".format(*published_overhead()))
