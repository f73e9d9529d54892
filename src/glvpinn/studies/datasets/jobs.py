"""Fit, validate and summarise a data set. `DatasetPlan.task` writes the tasks."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from glvpinn import api
from glvpinn.estimators.method import parse_method
from glvpinn.evaluation.validation import validate_method
from glvpinn.evaluation.validation_summary import summarise_datasets
from glvpinn.io.files import unescape_cell
from glvpinn.io.options import ReadOptions
from glvpinn.io.read import Reading, read
from glvpinn.io.saved import save_fit
from glvpinn.studies.saving import save_table


def fit_dataset(task_json: str, parameters: str) -> None:
    task = json.loads(task_json)
    fit = api.fit_reading(_read(task), parse_method(task["name"], task["method"]), task["seed"])
    save_fit(fit, Path(parameters).parent, overwrite=True)


def report_dataset(saved: str, report: str) -> None:
    api.write_report(api.load(Path(saved).parent), report, overwrite=True)


def validate_dataset(task_json: str, output: str) -> None:
    task = json.loads(task_json)
    method = parse_method(task["name"], task["method"]) if task["method"] else task["name"]
    save_table(validate_method(_read(task).study, method, task["seed"]), Path(output))


def summarise(files: Mapping[str, Sequence[str]], output: str) -> None:
    names = dict.fromkeys(("method", "subject"), unescape_cell)
    scores = {
        dataset: pd.concat([pd.read_csv(file, converters=names) for file in own])
        for dataset, own in files.items()
    }
    save_table(summarise_datasets(scores), Path(output))


def _read(task: dict[str, Any]) -> Reading:
    return read(task["data"], ReadOptions.model_validate(task["options"]))
