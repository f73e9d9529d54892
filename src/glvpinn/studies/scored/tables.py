"""From the jobs' scores to two tables: a summary, and one with a row a fit."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from glvpinn.core.fit import USABLE
from glvpinn.studies.blocks import read_block
from glvpinn.studies.saving import save_table

# Arguments of `agg`. The time is a median, which leaves out compiling.
COUNTS = {
    "n": ("status", lambda status: status.isin(USABLE).sum()),
    "n_failed": ("status", lambda status: (~status.isin(USABLE)).sum()),
    "n_not_converged": ("status", lambda status: (status == "not_converged").sum()),
    "seconds": ("seconds", "median"),
    "most_seconds": ("seconds", "max"),
}


def write_both(
    task_json: str,
    outputs: Sequence[str],
    keys: list[str],
    scores: list[str],
    summary: Callable[[pd.DataFrame], pd.DataFrame],
) -> None:
    rows = [
        dict(zip(keys, labels, strict=True)) | {"simulation": record.simulation, **record.facts}
        for *labels, file in json.loads(task_json)["rows"]
        for record in read_block(Path(file))[0]
    ]
    fits = pd.DataFrame(rows, columns=[*keys, "simulation", "status", *scores])
    fits[scores] = fits[scores].astype(float)
    for table, output in zip((summary(fits), fits), outputs, strict=True):
        save_table(table, Path(output))
