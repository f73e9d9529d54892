"""Fit one simulation, and keep its scores."""

import logging
from collections.abc import Callable
from typing import Any

from glvpinn.core.fit import Fit
from glvpinn.estimators.method import parse_method
from glvpinn.estimators.run import run_method
from glvpinn.simulation.simulate import Simulation
from glvpinn.studies.blocks import Record
from glvpinn.studies.task import Task

log = logging.getLogger(__name__)

Facts = dict[str, Any]


def scored_record(
    task: Task,
    index: int,
    score: Callable[[Fit, Simulation], Facts],
    tell: Callable[[Simulation], Facts] | None = None,
) -> Record:
    """`tell` gives settings that come from the truth, for a fit that shows a limit."""
    simulation = task.series.simulation(index)
    method = parse_method("job", task.method | (tell(simulation) if tell else {}))
    fit = run_method(simulation.study, method, task.series.fit_seed(index))
    facts = {"status": fit.status, "seconds": fit.core_seconds, **score(fit, simulation)}
    log.info("Simulation %d: %s", index, facts)
    return Record(index, 0, facts, {})
