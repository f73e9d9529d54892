"""Fit a block of simulations, and count each fit's right and false signs."""

from collections.abc import Iterator

import numpy as np

from glvpinn.core.fit import Fit

# Not through `Fit.parameter_table`, so that a change to the verdicts reruns these jobs.
from glvpinn.evaluation.verdicts import parameter_table
from glvpinn.simulation.simulate import Simulation
from glvpinn.studies.blocks import Record, write_job
from glvpinn.studies.scored.fitting import Facts, scored_record
from glvpinn.studies.task import Task


def run_task(task_json: str, output: str) -> None:
    task = Task.model_validate_json(task_json)
    write_job(output, task, records_of(task))


def records_of(task: Task) -> Iterator[Record]:
    return (scored_record(task, index, verdict_counts) for index in task.simulations)


def verdict_counts(fit: Fit, simulation: Simulation) -> Facts:
    """Over the interactions between different taxa. Only a converged fit has signs."""
    study = simulation.study
    between = ~np.eye(len(study.taxa), dtype=bool)
    truth = simulation.truth.interactions[between]
    signs, lower, upper = np.zeros(len(truth)), np.nan * truth, np.nan * truth
    if fit.usable:
        rows = parameter_table(fit).query("kind == 'interaction' and target != source")
        lower, upper = rows.lower.to_numpy(), rows.upper.to_numpy()
        if fit.status == "ok":
            signs = rows.verdict.map({"positive": 1, "negative": -1}).fillna(0).to_numpy()
    linked, signed, right = truth != 0, signs != 0, signs == np.sign(truth)
    flags = {
        "signs": signed,
        "false_signs": signed & ~right,
        "links": linked,
        "links_found": linked & right,
        "zeros": ~linked,
        "zeros_signed": ~linked & signed,
        "intervals": linked & ~np.isnan(lower),
        "intervals_covering": linked & (lower <= truth) & (truth <= upper),
    }
    return {
        "taxa": len(study.taxa),
        "subjects": len(study.subjects),
        "samples": len(study.subjects[0].times),
        **{name: int(flag.sum()) for name, flag in flags.items()},
        "missing_terms": fit.diagnostics.get("misfit_detected"),
    }
