"""Write one table, and the details behind it."""

from pathlib import Path

import pandas as pd

from glvpinn.evaluation.tables import summarise
from glvpinn.studies.saving import save_table
from glvpinn.studies.scoring import DETAILS, score_row
from glvpinn.studies.table_task import TableTask


def write_table(task_json: str, output: str, details_folder: str) -> None:
    task = TableTask.model_validate_json(task_json)
    scored = [score_row(row, files) for row, files in zip(task.rows, task.files, strict=True)]
    references = {
        row.generator_name: details["scores"]
        for row, details in zip(task.rows, scored, strict=True)
        if row.name == task.reference
    }
    lines = []
    for row, details in zip(task.rows, scored, strict=True):
        # A row on a generator of its own is compared with the table's first reference row.
        reference = references.get(row.generator_name, next(iter(references.values()), None))
        summary = summarise(details["scores"], reference, task.paper.get(row.name))
        design = {"generator": row.generator_name, "told_ranges": row.told_ranges, **row.swept}
        lines.append({"method": row.name, **summary, **design})
    table = pd.DataFrame(lines)
    if "held_out_rmse" in table:
        table = table.assign(
            rank=table.held_out_rmse.rank(method="min").astype("Int64")
        ).sort_values("rank")
    for name in DETAILS:
        frames = [details[name] for details in scored]
        filled = [frame for frame in frames if len(frame)] or frames[:1]
        save_table(pd.concat(filled), Path(details_folder, f"{name}.csv"))
    save_table(table, Path(output))
