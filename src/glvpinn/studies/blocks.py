"""The file that a fitting job writes: its fits, cut down to what the tables need."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZIP_LZMA, ZipFile

import numpy as np

from glvpinn.core.arrays import Floats
from glvpinn.core.fit import Fit, Trajectory
from glvpinn.core.parameters import Parameters
from glvpinn.core.settings import Settings
from glvpinn.core.study import Study
from glvpinn.io.files import atomic_file
from glvpinn.studies.provenance import cost, origin

# Central intervals are kept in place of the draws, which would be a hundred times larger.
LEVELS = np.array([0.2, 0.4, 0.6, 0.8, 0.9, 0.95])
FACTS = ("status", "warnings", "seconds", "core_seconds")


@dataclass(frozen=True, eq=False)
class Record:
    """One member's fit to one simulation."""

    simulation: int
    member: int
    facts: dict[str, Any]
    arrays: dict[str, Floats]

    @classmethod
    def of(cls, simulation: int, member: int, fit: Fit) -> "Record":
        extras = {}
        if fit.sd is not None:
            extras["sd"] = fit.sd.as_matrix()
        if fit.draws is not None:
            tails = np.array([1 - LEVELS, 1 + LEVELS]) / 2
            extras["intervals"] = np.quantile(fit.draws.as_matrix(), tails, axis=0)
        if len(fit.trajectories) == 1:
            (path,), (subject,) = fit.trajectories, fit.study.subjects
            samples = path.times.searchsorted(subject.times)
            extras["path"] = path.mean[samples]
            if path.sd is not None:
                extras["path_sd"] = path.sd[samples]
        arrays = {name: _rounded(array) for name, array in extras.items()}
        facts = {name: getattr(fit, name) for name in FACTS}
        return cls(simulation, member, facts, {"estimate": fit.estimate.as_matrix(), **arrays})

    def fit_to(self, study: Study) -> Fit:
        arrays = {name: array.astype(float) for name, array in self.arrays.items()}
        trajectories = []
        if "path" in arrays:
            times = study.subjects[0].times
            trajectories.append(Trajectory(times, arrays["path"], arrays.get("path_sd")))
        return Fit(
            study,
            Parameters.from_matrix(arrays["estimate"]),
            sd=Parameters.from_matrix(arrays["sd"]) if "sd" in arrays else None,
            trajectories=tuple(trajectories),
            **self.facts,
        )


def _rounded(array: Floats) -> Floats:
    """To one part in 4,000, which no table shows and which packs into a third of the space."""
    fraction, exponent = np.frexp(array)
    return np.ldexp(np.round(fraction * 4096) / 4096, exponent).astype(np.float32)


def write_job(output: str, task: Settings, records: Iterable[Record]) -> None:
    """Make the `records`, and save them with their task, origin and cost."""
    made = list(records)
    write_block(Path(output), made, {"task": task.model_dump(mode="json"), **origin(), **cost()})


def write_block(path: Path, records: list[Record], job: dict[str, Any]) -> None:
    """Arrays of one name are stacked, and each record says which of them it has."""
    index = [[r.simulation, r.member, r.facts, sorted(r.arrays)] for r in records]
    names = {name for record in records for name in record.arrays}
    stacks: dict[str, Any] = {
        name: np.stack([r.arrays[name] for r in records if name in r.arrays]) for name in names
    }
    header = np.bytes_(json.dumps({"job": job, "records": index}))
    with atomic_file(path, overwrite=True) as scratch, ZipFile(scratch, "w", ZIP_LZMA) as archive:
        for name, array in {"header": header, **stacks}.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, array)


def read_block(path: Path) -> tuple[list[Record], dict[str, Any]]:
    """The records, and the facts about the job that made them."""
    with np.load(path) as stored:
        header = json.loads(stored["header"].item())
        stacks = {name: iter(stored[name]) for name in stored if name != "header"}
    records = [
        Record(simulation, member, facts, {name: next(stacks[name]) for name in names})
        for simulation, member, facts, names in header["records"]
    ]
    return records, header["job"]
