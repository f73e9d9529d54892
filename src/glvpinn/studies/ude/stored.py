"""Read the trained settings that a table or a figure lists."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from glvpinn.studies.blocks import read_block
from glvpinn.studies.ude.task import Task

# Errors have two modes, and this parts the forecasts that run away from those that do not.
GOOD_LOG10_ERROR = 6


@dataclass(frozen=True, eq=False)
class Stored:
    """One setting. Its arrays run over the starts, lowest objective first."""

    labels: dict[str, Any]
    task: Task
    weights: dict[str, float]
    columns: dict[str, float]
    arrays: dict[str, Any]

    def scores(self, name: str) -> Any:
        """An error for every start, which is infinite where there is no forecast."""
        return np.where(np.isnan(self.arrays[name]), np.inf, self.arrays[name].astype(float))

    def networks(self, count: int | None = None) -> Any:
        """Parameters of the best starts that were saved and did not fail."""
        kept = self.arrays["parameters"][:count]
        return kept[np.isfinite(self.arrays["objective"][: len(kept)])]


def read_rows(rows: list[Any]) -> list[Stored]:
    blocks = {file: read_block(Path(file)) for file in {file for _, file, _ in rows}}
    settings = []
    for pairs, file, position in rows:
        (records, job), labels = blocks[file], dict(pairs)
        facts, arrays = records[position].facts, records[position].arrays
        weights = {name: value for name, value in labels.items() if name in facts["weights"]}
        task = Task.model_validate(job["task"])
        settings.append(Stored(labels, task, weights, facts["columns"], arrays))
    return settings


def mean_and_error(values: Any) -> tuple[float, float]:
    """The mean of the finite values, and its standard error."""
    finite = values[np.isfinite(values)]
    mean = finite.mean() if len(finite) else np.nan
    return mean, finite.std(ddof=1) / np.sqrt(len(finite)) if len(finite) > 1 else np.nan
