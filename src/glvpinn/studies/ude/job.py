"""Run one job of the UDE study."""

import logging
from pathlib import Path

from glvpinn.studies.blocks import Record, write_block
from glvpinn.studies.provenance import cost, origin
from glvpinn.studies.ude.fitting import Trial
from glvpinn.studies.ude.task import Task

log = logging.getLogger(__name__)


def run_task(task_json: str, output: str) -> None:
    trial = Trial(task := Task.model_validate_json(task_json))
    records = []
    for position, weights in enumerate(task.weights):
        facts, arrays = trial.run(weights)
        log.info("%s", facts)
        records.append(Record(position, 0, facts, arrays))
    write_block(Path(output), records, {"task": task.model_dump(mode="json"), **origin(), **cost()})
