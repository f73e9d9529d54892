"""Make the ensembles of one job."""

import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from glvpinn.core.errors import InputError
from glvpinn.core.seeds import derive_seed, stream
from glvpinn.hybrid.ensembles.ensemble import Ensemble
from glvpinn.hybrid.ensembles.laplace import laplace_ensemble
from glvpinn.hybrid.ensembles.mod import mod_ensemble
from glvpinn.hybrid.ensembles.region import Region
from glvpinn.hybrid.ensembles.settings import Joint, Laplace, Standard
from glvpinn.hybrid.ensembles.standard import standard_ensemble
from glvpinn.studies.blocks import Record, read_block, write_job
from glvpinn.studies.mod.data import box_around, death, training_data
from glvpinn.studies.mod.settings import ModTask
from glvpinn.studies.mod.systems import SPECIES, hybrid_model, initial_parameters

log = logging.getLogger(__name__)

JOINT_POINTS = 256


def run_task(task_json: str, output: str) -> None:
    task = ModTask.model_validate_json(task_json)
    write_job(output, task, Trial(task).records(Path(output).parent))


class Trial:
    def __init__(self, task: ModTask) -> None:
        self.task = task
        self.model = hybrid_model(task.system, task.scenario, task.hidden)
        self.data = training_data(task.system, task.standard.held_out, task.seed)

    def records(self, folder: Path) -> Iterator[Record]:
        """One for each pair. `folder` holds the job with the standard ensembles."""
        task = self.task
        sources = read_block(folder / f"{task.source}.npz")[0] if task.source else None
        for index, pair in enumerate(task.pairs):
            began, arrays = time.process_time(), {}
            facts: dict[str, Any]
            try:
                ensemble = self._made(pair, sources[index] if sources else None)
            except InputError as error:
                facts = {"status": "failed", "reason": str(error)}
            else:
                facts = {"status": "ok", "threshold": ensemble.threshold, **ensemble.facts}
                arrays = {"parameters": ensemble.parameters, "losses": ensemble.losses}
                if task.system == "apoptosis" and index == 0 and ensemble.waypoints is not None:
                    arrays["waypoints"] = ensemble.waypoints
            facts["core_seconds"] = time.process_time() - began
            log.info("Pair %d: %s", pair, facts)
            yield Record(pair, 0, facts, {n: a.astype(np.float32) for n, a in arrays.items()})

    def stored(self, record: Record) -> Ensemble:
        if record.facts["status"] != "ok":
            raise InputError(record.facts["reason"])
        parameters, losses = (record.arrays[n].astype(float) for n in ("parameters", "losses"))
        return Ensemble(self.model, parameters, losses, record.facts["threshold"])

    def _made(self, pair: int, source: Record | None) -> Ensemble:
        task, method = self.task, self.task.method
        seed = derive_seed(task.seed, task.scenario, pair)
        if isinstance(method, Standard):
            initial = initial_parameters(self.model, method.most_starts, seed)
            return standard_ensemble(self.model, self.data, (), method, initial=initial)
        assert source
        standard = self.stored(source)
        # The first member is the base, and should be a random one.
        order = stream(seed, "base").permutation(len(standard))
        standard = replace(standard, parameters=standard.parameters[order])
        if isinstance(method, Laplace):
            return laplace_ensemble(standard, self.data, method, seed)
        region = self.region(standard)
        if isinstance(method, Joint):
            region = Region(region.bounds, JOINT_POINTS)
        return mod_ensemble(standard, self.data, region, (), method, seed)

    def region(self, standard: Ensemble) -> Region:
        if self.task.system != "apoptosis":
            return box_around(self.data)
        curves = standard.simulate(death(), death().times)
        return Region.around({name: curves[name][0] for name in SPECIES}, margin=0.5)
