"""From the `ude` settings to jobs and files. This module imports no JAX."""

import hashlib
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from glvpinn.core.errors import InputError, suggest
from glvpinn.core.seeds import derive_seed
from glvpinn.core.settings import parse
from glvpinn.studies.digest import canonical, code_digest, fingerprint, fits_folder
from glvpinn.studies.paths import figure_files, table_files
from glvpinn.studies.ude.settings import Sweep, UdeFigure, UdeStudy
from glvpinn.studies.ude.task import Design, Recipe, Task

CASES = ("michaelis_menten", "inhibition", "glucose")
DESIGN_LISTS = ("interval", "duration", "noise", "draw")


class Row(NamedTuple):
    """One setting of a table, and where its starts are stored."""

    labels: dict[str, Any]  # the recipe's name, the design and the weights
    file: str
    position: int


class UdePlan:
    def __init__(self, settings: UdeStudy, seed: int, folder: str) -> None:
        self.settings, self.seed, self.folder = settings, seed, folder
        self.jobs: dict[str, Task] = {}
        self.tables: dict[str, list[Row]] = {}
        self._stored: dict[str, tuple[str, int]] = {}
        for name in (*settings.run, *(settings.rest_of_grid if settings.whole_grid else ())):
            if name not in settings.sweeps:
                raise InputError(f"ude.run: no sweep '{name}'. {suggest(name, settings.sweeps)}")
            self._add(name, settings.sweeps[name])
        self.figures = {
            name: (figure, rows)
            for name, figure in settings.figures.items()
            if figure and (rows := self._shown(name, figure))
        }

    def targets(self) -> list[str]:
        tables = table_files(self.folder, *(f"ude_{name}" for name in self.tables))
        return tables + figure_files(self.folder, *(f"ude_{name}" for name in self.figures))

    def fit_files(self) -> list[str]:
        return [self._file(job) for job in self.jobs]

    def task(self, job: str) -> str:
        return canonical(self.jobs[job].model_dump(mode="json"))

    def table_files(self, name: str) -> list[str]:
        return sorted({row.file for row in self.tables[name]})

    def table_task(self, name: str) -> str:
        code = code_digest("glvpinn.studies.ude.tables")
        return canonical({"rows": _ordered(self.tables[name]), "code": code})

    def figure_files(self, name: str) -> list[str]:
        return sorted({row.file for row in self.figures[name][1]})

    def figure_task(self, name: str) -> str:
        figure, rows = self.figures[name]
        code = code_digest("glvpinn.studies.ude.figures")
        return canonical({"figure": figure.model_dump(), "rows": _ordered(rows), "code": code})

    def _file(self, job: str) -> str:
        return f"{self.folder}/fits/{fits_folder('ude')}/{job}.npz"

    def _add(self, name: str, sweep: Sweep) -> None:
        grid = [dict(zip(sweep.weights, w, strict=True)) for w in product(*sweep.weights.values())]
        rows = self.tables.setdefault(sweep.table, [])
        for recipe, task in self._tasks(f"ude.sweeps.{name}", sweep):
            shared = task.model_dump(mode="json", exclude={"code"})
            weights_of = {canonical([shared, weights]): weights for weights in grid}
            new = [key for key in weights_of if key not in self._stored]
            for first in range(0, len(new), self.settings.settings_per_job):
                keys = new[first : first + self.settings.settings_per_job]
                job = f"{name}_{fingerprint(keys)}"
                weights = tuple(weights_of[key] for key in keys)
                self.jobs[job] = task.model_copy(update={"weights": weights})
                self._stored |= {key: (self._file(job), i) for i, key in enumerate(keys)}
            design = task.design.model_dump(exclude_defaults=True)
            for key, chosen in weights_of.items():
                if (
                    row := Row({"recipe": recipe} | design | chosen, *self._stored[key])
                ) not in rows:
                    rows.append(row)

    def _tasks(self, where: str, sweep: Sweep) -> Iterator[tuple[str, Task]]:
        """One task, still without weights, for each recipe and design."""
        recipes, top = self.settings.recipes, self.settings.top
        code = _source_digest(where, sweep.case)
        for name in sweep.recipes:
            if name not in recipes:
                raise InputError(f"{where}.recipes: no recipe '{name}'. {suggest(name, recipes)}")
            recipe = parse(Recipe, recipes[name].model_dump() | sweep.changes, f"{where}.changes")
            for values in product(*(getattr(sweep, key) or [None] for key in DESIGN_LISTS)):
                design = dict(zip(DESIGN_LISTS, values, strict=True), held_out=sweep.held_out)
                task = Task(
                    case=sweep.case,
                    design=Design.model_validate(design),
                    recipe=recipe,
                    weights=(),
                    top=top,
                    keep=max(sweep.keep or top, top),
                    seed=derive_seed(self.seed, "ude", sweep.case.rpartition(":")[2]),
                    code=code,
                )
                yield name, task

    def _shown(self, name: str, figure: UdeFigure) -> list[Row]:
        tables = {sweep.table for sweep in self.settings.sweeps.values()}
        if figure.table not in tables:
            remedy = suggest(figure.table, tables)
            raise InputError(f"ude.figures.{name}.table: no table '{figure.table}'. {remedy}")
        rows = self.tables.get(figure.table, [])
        columns = {column for row in rows for column in row.labels}
        for column in {column for choice in figure.where for column in choice} - columns:
            if rows:
                remedy = suggest(column, columns)
                raise InputError(f"ude.figures.{name}.where: no column '{column}'. {remedy}")
        return [
            row
            for row in rows
            if any(
                all(row.labels.get(column) in allowed for column, allowed in choice.items())
                for choice in figure.where
            )
        ]


def _ordered(rows: list[Row]) -> list[Any]:
    """Labels as pairs, because the order of the columns has to survive the sorting of keys."""
    return [(list(row.labels.items()), row.file, row.position) for row in rows]


def _source_digest(where: str, case: str) -> str:
    if case in CASES:
        return ""
    file = Path(case.rpartition(":")[0])
    if not file.is_file():
        raise InputError(
            f"{where}.case: '{case}' is neither a shipped case nor an existing "
            f"`file.py:variable`. {suggest(case, CASES)}"
        )
    return hashlib.sha256(file.read_bytes()).hexdigest()[:12]
