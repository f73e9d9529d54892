"""Check published fits against today's code, and start a new run from those that agree.

Usage: python -m glvpinn.studies.verify PUBLISHED [NEW_RUN_FOLDER] [--only FOLDER...] [--unchecked]
"""

import argparse
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from glvpinn.core.errors import InputError, suggest
from glvpinn.core.parameters import Parameters
from glvpinn.evaluation.errors import rmse
from glvpinn.studies import fit_job
from glvpinn.studies.blocks import Record, read_block
from glvpinn.studies.digest import canonical, fits_folder
from glvpinn.studies.task import Task

# A gLV refit agrees if it moves by less than this share of the estimate's own error. So must the
# best quartile of a UDE's objectives, and a forecast error of Study D, as shares of themselves.
# Sampling noise and another processor's rounding should stay below that.
TOLERANCE = 0.3
# Rounding sends an ensemble's members elsewhere, so only the size of their spread is compared.
SPREAD_FACTOR = 3
# Signs near the threshold flip. In Study F, their counts may move by this share of all pairs.
FLIPS = 0.1


def verify(folder: Path) -> bool:
    """Whether a folder of fits, which is one estimator's, agrees.

    One job of every method is tried, so that a change to one setting's code cannot hide. In
    Study F so is one of every generator, since each fault calls on another part of the model.
    """
    by_generator = folder.parent.name.startswith("verdicts_")
    jobs = {}
    for file in sorted(folder.glob("*.npz")):
        task = read_block(file)[1]["task"]
        jobs[_method(task), canonical(task["series"]) if by_generator else ""] = file
    return all(map(_agrees, jobs.values()))


def _method(task: dict[str, Any]) -> str:
    if "scenario" in task:  # MOD ensembles are slow, and a system's scenarios share their code.
        return canonical([task["system"], task["method"]["kind"]])
    return canonical([task.get(key) for key in ("method", "case", "recipe", "told")])


def _agrees(file: Path) -> bool:
    """Refit the first record of a job."""
    (stored, *_), job = read_block(file)
    try:
        if (kind := file.parts[-3]) == "mod":
            agrees = _mod_agrees(job["task"], stored, file.parent)
        elif kind.startswith("missing_"):
            agrees = _missing_agrees(job["task"], stored)
        elif kind.startswith("verdicts_"):
            agrees = _verdicts_agree(job["task"], stored)
        else:
            agrees = (_ude_agrees if kind == "ude" else _glv_agrees)(job["task"], stored)
    except (InputError, ValidationError):  # Its settings no longer exist.
        agrees = False
    print(f"{file}: {'agrees' if agrees else 'DIFFERS'}", flush=True)
    return agrees


def _glv_agrees(stored_task: dict[str, Any], stored: Record) -> bool:
    # A stored task may have keys that say nothing about the fit.
    task = Task.model_validate({key: stored_task[key] for key in Task.model_fields})
    again = next(fit_job.records_of(task))
    old, new = stored.arrays["estimate"], again.arrays["estimate"]
    if np.isnan(old).any() or np.isnan(new).any():
        return bool(stored.facts["status"] == again.facts["status"])
    estimate, truth = Parameters.from_matrix(old), task.series.simulation(stored.simulation).truth
    moved, error = rmse(Parameters.from_matrix(new), estimate), rmse(estimate, truth)
    return not any(moved[block] > TOLERANCE * error[block] for block in error)


def _missing_agrees(stored_task: dict[str, Any], stored: Record) -> bool:
    from glvpinn.studies.missing.fitting import records_of
    from glvpinn.studies.missing.settings import MissingTask

    again = next(records_of(MissingTask.model_validate(stored_task)))
    old, new = (record.facts.get("forecast_rmse", np.nan) for record in (stored, again))
    return bool(np.isclose(new, old, rtol=TOLERANCE, equal_nan=True))


def _verdicts_agree(stored_task: dict[str, Any], stored: Record) -> bool:
    from glvpinn.studies.verdicts.fitting import records_of

    old, new = stored.facts, next(records_of(Task.model_validate(stored_task))).facts
    moved = sum(abs(new[count] - old[count]) for count in ("links_found", "false_signs"))
    return bool(new["links"] == old["links"] and moved <= FLIPS * (old["links"] + old["zeros"]))


def _ude_agrees(stored_task: dict[str, Any], stored: Record) -> bool:
    from glvpinn.studies.ude.fitting import Trial
    from glvpinn.studies.ude.task import Task as UdeTask

    again = next(Trial(UdeTask.model_validate(stored_task)).records()).arrays
    # Objectives are sorted, and single starts may end in another minimum.
    old, new = (a["objective"][len(a["objective"]) // 4] for a in (stored.arrays, again))
    return bool(np.isclose(new, old, rtol=TOLERANCE, equal_nan=True))


def _mod_agrees(stored_task: dict[str, Any], stored: Record, folder: Path) -> bool:
    from glvpinn.studies.mod.fitting import Trial
    from glvpinn.studies.mod.settings import ModTask

    trial = Trial(ModTask.model_validate(stored_task))
    pair = (stored, next(trial.records(folder)))
    if "failed" in (statuses := {record.facts["status"] for record in pair}):
        return len(statuses) == 1
    old, new = map(trial.stored, pair)
    points = trial.region(old).filled(0)
    spreads = [
        np.median(np.linalg.trace(e.vector_field(points).covariance)) ** 0.5 for e in (old, new)
    ]
    return bool(max(spreads) < SPREAD_FACTOR * min(spreads))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m glvpinn.studies.verify")
    parser.add_argument("published", type=Path)
    parser.add_argument("run", type=Path, nargs="?", help="copy the fits that agree to this run")
    parser.add_argument("--only", nargs="+", metavar="FOLDER", help="of fits/, such as pinn")
    parser.add_argument("--unchecked", action="store_true", help="copy without refitting any")
    options = parser.parse_args(arguments)
    if not (folders := sorted(options.published.glob("fits/*/*"))):
        parser.error(f"{options.published} holds no fits. Check the path.")
    kinds = {folder.parent.name for folder in folders}
    for kind in set(options.only or ()) - kinds:
        parser.error(f"no fits of '{kind}' are published. {suggest(kind, kinds)}")
    if options.unchecked and not (options.run and options.only):
        parser.error("--unchecked needs a run folder, and --only with the fits that you trust.")
    chosen = [folder for folder in folders if folder.parent.name in (options.only or kinds)]
    agreeing = [folder for folder in chosen if options.unchecked or verify(folder)]
    if options.run is None:
        return 0 if agreeing == chosen else 1
    for folder in agreeing:
        # The copies must be newer than the workflow's scripts, or Snakemake would rerun them.
        target = options.run / "fits" / fits_folder(folder.parent.name)
        shutil.copytree(folder, target, copy_function=shutil.copy, dirs_exist_ok=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
