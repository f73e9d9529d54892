"""Read the scored ensembles that a table or a figure lists."""

import json
from pathlib import Path

from glvpinn.studies.blocks import Record, read_block

Key = tuple[str, str, str]  # system, scenario, ensemble


def read_scores(task_json: str) -> dict[Key, list[Record]]:
    """One record for each pair."""
    groups: dict[Key, list[Record]] = {}
    for ensemble, file in json.loads(task_json)["rows"]:
        records, job = read_block(Path(file))
        key = (job["task"]["system"], job["task"]["scenario"], ensemble)
        groups.setdefault(key, []).extend(records)
    return groups
