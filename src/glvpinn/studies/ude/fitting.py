"""Train and score the settings of one job."""

import logging
import runpy
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.errors import InputError
from glvpinn.core.seeds import derive_seed
from glvpinn.hybrid.model import Model
from glvpinn.hybrid.names import require
from glvpinn.hybrid.starts import Starts
from glvpinn.hybrid.training import train
from glvpinn.studies.blocks import Record, write_job
from glvpinn.studies.ude.case import Case
from glvpinn.studies.ude.enzymes import inhibition, michaelis_menten
from glvpinn.studies.ude.glucose import glucose
from glvpinn.studies.ude.task import Task

log = logging.getLogger(__name__)

SHIPPED = {"michaelis_menten": michaelis_menten, "inhibition": inhibition, "glucose": glucose}


def run_task(task_json: str, output: str) -> None:
    task = Task.model_validate_json(task_json)
    write_job(output, task, Trial(task).records())


@cache
def load_case(name: str) -> Case:
    """A shipped case, or the one that `file.py:variable` names."""
    if name in SHIPPED:
        return SHIPPED[name]()
    file, _, variable = name.rpartition(":")
    cases = {key: value for key, value in runpy.run_path(file).items() if isinstance(value, Case)}
    require([variable], cases, file, "cases that it defines")
    return cases[variable]


class Trial:
    """A task's case, with its data drawn and its recipe applied."""

    def __init__(self, task: Task) -> None:
        self.task, self.case = task, load_case(task.case)
        self.data = self.case.data(task.design, task.seed)
        if task.design.held_out > len(self.data.times) - 2:
            raise InputError(f"held_out: there are only {len(self.data.times)} samples.")
        self.seen = self.data.until(self.data.times[-1 - task.design.held_out])
        self.model = self._model()

    def records(self) -> Iterator[Record]:
        """One for each choice of the penalties' weights."""
        for position, weights in enumerate(self.task.weights):
            facts, arrays = self._run(weights)
            log.info("%s", facts)
            yield Record(position, 0, facts, arrays)

    def _run(self, weights: dict[str, float]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Facts about one training, and arrays over its starts, lowest objective first."""
        task, case = self.task, self.case
        require(weights, case.penalties, "weights", "case's penalties")
        penalties = [case.penalties[name].weighted(weight) for name, weight in weights.items()]
        own = [] if task.recipe.shared_starts else [str(sorted(weights.items()))]
        seed = derive_seed(task.seed, "starts", task.design.model_dump_json(), *own)
        began = time.process_time()
        starts = train(self.model, self.seen, penalties, task.recipe, seed)
        facts: dict[str, Any] = {"core_seconds": time.process_time() - began}

        starts = starts.select(np.argsort(starts.objective, kind="stable"))
        arrays = {
            "status": starts.status.astype(bytes),
            "iterations": starts.iterations.astype(np.int32),
            "objective": starts.objective,
            "parameters": starts.parameters[: task.keep],
        }
        with np.errstate(all="ignore"):
            if case.truth and not case.measured:
                errors = self._errors(starts)
                arrays["log10_error"] = errors[:-1].astype(np.float32)
                facts["zero_forecast_log10_error"] = errors[-1]
            if task.design.held_out:
                arrays["held_out_rmse"] = self._held_out_rmse(starts).astype(np.float32)
        if case.summary and len(top := starts.best(task.top)) > 1:
            facts |= {name: float(value) for name, value in case.summary(top).items()}
        return {"weights": weights, "columns": facts}, arrays

    def _model(self) -> Model:
        recipe, model = self.task.recipe, self.case.model
        changes = recipe.model_dump(include={"hidden", "activation", "initialisation"})
        changes = {key: value for key, value in changes.items() if value is not None}
        if recipe.vanishing_flux:
            if not self.case.substrates:
                raise InputError("vanishing_flux: the case names no `substrates`.")
            changes["vanishes_with"] = self.case.substrates
        return replace(model, network=replace(model.network, **changes))

    def _errors(self, starts: Starts) -> Floats:
        """log10 of each forecast's summed squared error and, last, that of forecasting zero."""
        assert self.case.truth
        times = self.case.truth.times
        truth, curves = self.case.truth.solve(self.model, times), starts.simulate(self.seen, times)
        forecasts = {name: np.vstack([curves[name], 0 * times]) for name in self.model.states}
        return np.log10(sum(((f - truth[name]) ** 2).sum(1) for name, f in forecasts.items()))

    def _held_out_rmse(self, starts: Starts) -> Floats:
        data = self.data
        later = data.times > self.seen.times[-1]
        curves = starts.simulate(self.seen, data.times[later])
        misfits = np.hstack([curves[name] - v[later] for name, v in data.observed.items()])
        measured = ~np.isnan(np.hstack([values[later] for values in data.observed.values()]))
        return np.sqrt(np.mean(misfits[:, measured] ** 2, axis=1))
