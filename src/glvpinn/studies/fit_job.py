"""Run one fitting job."""

import logging
from collections.abc import Iterator

from glvpinn.estimators.method import parse_method
from glvpinn.estimators.run import run_member
from glvpinn.studies.blocks import Record, write_job
from glvpinn.studies.task import Task

log = logging.getLogger(__name__)


def run_task(task_json: str, output: str) -> None:
    task = Task.model_validate_json(task_json)
    write_job(output, task, records_of(task))


def records_of(task: Task) -> Iterator[Record]:
    method, series = parse_method("job", task.method), task.series
    for index in task.simulations:
        study = series.visible(series.simulation(index).study)
        for member in task.members:
            fit = run_member(study, method, series.fit_seed(index), member)
            log.info("Simulation %d, member %d: %s %s", index, member, fit.status, fit.diagnostics)
            yield Record.of(index, member, fit)
