"""Check published fits against today's code, and start a new run from those that agree.

Usage: python -m glvpinn.studies.verify PUBLISHED [NEW_RUN_FOLDER]
"""

import json
import random
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from glvpinn.core.errors import InputError
from glvpinn.core.parameters import Parameters
from glvpinn.evaluation.errors import rmse
from glvpinn.studies import fit_job
from glvpinn.studies.blocks import Record, read_block
from glvpinn.studies.task import Task

JOBS_A_FOLDER = 3
# A gLV refit agrees if it moves by less than this share of the estimate's own error, and a UDE
# refit if the best quartile of its objectives moves by less than this share of itself. Sampling
# noise and another processor's rounding should stay below both.
TOLERANCE = 0.3


def verify(published: Path) -> dict[Path, bool]:
    """For each folder of fits, which is one estimator's, whether a random sample of it agrees."""
    folders: dict[Path, set[Path]] = defaultdict(set)
    for study in json.loads((published / "provenance.json").read_text()).values():
        for file in map(Path, study["files"]):
            if file.parts[0] == "fits":
                folders[file.parent].add(published / file)
    return {
        folder: all(map(_agrees, random.sample(sorted(files), min(JOBS_A_FOLDER, len(files)))))
        for folder, files in folders.items()
    }


def _agrees(file: Path) -> bool:
    """Refit the first record of a job."""
    (stored, *_), job = read_block(file)
    try:
        agrees = (_ude_agrees if file.parent.name == "ude" else _glv_agrees)(job["task"], stored)
    except (InputError, ValidationError):  # Its settings no longer exist.
        agrees = False
    print(f"{file}: {'agrees' if agrees else 'DIFFERS'}", flush=True)
    return agrees


def _glv_agrees(stored_task: dict[str, Any], stored: Record) -> bool:
    task = Task.model_validate(stored_task)
    again = next(fit_job.records_of(task))
    old, new = stored.arrays["estimate"], again.arrays["estimate"]
    if np.isnan(old).any() or np.isnan(new).any():
        return bool(stored.facts["status"] == again.facts["status"])
    estimate, truth = Parameters.from_matrix(old), task.series.simulation(stored.simulation).truth
    moved, error = rmse(Parameters.from_matrix(new), estimate), rmse(estimate, truth)
    return not any(moved[block] > TOLERANCE * error[block] for block in error)


def _ude_agrees(stored_task: dict[str, Any], stored: Record) -> bool:
    from glvpinn.studies.ude.fitting import Trial
    from glvpinn.studies.ude.task import Task as UdeTask

    task = UdeTask.model_validate(stored_task)
    again = Trial(task).run(task.weights[0])[1]
    # Objectives are sorted, and single starts may end in another minimum.
    old, new = (a["objective"][len(a["objective"]) // 4] for a in (stored.arrays, again))
    return bool(np.isclose(new, old, rtol=TOLERANCE, equal_nan=True))


def main(published: Path, run: Path | None = None) -> int:
    if run and run.exists():
        print(f"{run} exists. Snakemake resumes it by itself; to start anew, move it away.")
        return 2
    verdicts = verify(published)
    if run is None:
        return 0 if all(verdicts.values()) else 1
    for folder, agrees in verdicts.items():
        if agrees:
            shutil.copytree(published / folder, run / folder)
    return 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:3])))
