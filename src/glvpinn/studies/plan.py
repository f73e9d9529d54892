"""From a config to the jobs and files of the gLV tables. Mistakes surface before any job runs."""

from collections.abc import Iterator, Mapping
from math import ceil
from pathlib import Path
from typing import Any

from glvpinn.core.errors import InputError, suggest
from glvpinn.core.settings import parse
from glvpinn.estimators.interface import load_estimator
from glvpinn.simulation.named import named_generator
from glvpinn.studies.config import Table, WorkflowConfig
from glvpinn.studies.digest import canonical, code_digest, fingerprint, fits_folder
from glvpinn.studies.paths import figure_files, table_files
from glvpinn.studies.rows import Resolver, expand
from glvpinn.studies.table_task import Row, TableTask
from glvpinn.studies.task import Task, chunks

ABLATIONS = "ablations"
# Names that the workflow itself gives to tables and to targets.
OVERVIEWS = (
    "all_fits",
    "band_coverage",
    "real_data_forecasts",
    "studyD_fits",
    "studyD_missing_terms",
    "studyF_fits",
    "studyF_verdicts",
)
RULES = ("all", "figure", "fit", "overview", "publish", "table")
OTHER_STUDIES = ("mod", "real_data", "study_d", "study_f", "ude")


class Plan:
    def __init__(self, raw_config: Mapping[str, Any]) -> None:
        self.config = config = parse(WorkflowConfig, raw_config)
        self.folder = Path("results", config.run)
        if self.folder.resolve() == config.publish_to.resolve() or config.run == "published":
            raise InputError(f"run: '{config.run}' is for published results. Pick another name.")
        self._resolver = Resolver(config)
        self._check_entries()
        self.tables = self._wanted_tables()
        self.rows = {name: self._resolver.rows(name, table) for name, table in self.tables.items()}
        self.figures = {}
        for name, figure in config.figures.items():
            if figure and figure.table not in config.tables:
                remedy = suggest(figure.table, config.tables)
                raise InputError(f"figures.{name}.table: no table '{figure.table}'. {remedy}")
            if figure and figure.table in self.tables:
                methods = {row.name for row in self.rows[figure.table]}
                if figure.limit not in (None, *methods):
                    remedy = suggest(str(figure.limit), methods)
                    raise InputError(f"figures.{name}.limit: no row '{figure.limit}'. {remedy}")
                self.figures[name] = figure
        self._jobs = {
            job: task
            for rows in self.rows.values()
            for row in rows
            for job, task in _jobs(row, config)
        }

    def task(self, job: str) -> str:
        return canonical(self._jobs[job].model_dump(mode="json"))

    def fit_count(self, job: str) -> int:
        task = self._jobs[job]
        return len(task.simulations) * len(task.members) * task.series.generator.replicates

    def minutes(self, job: str) -> int:
        """A minute a fit of the paper's size, which suits a core several times slower than ours."""
        method, design = self._jobs[job].method, self._jobs[job].series.generator
        size = design.samples / 101 * max(design.species / 6, 1)
        if method["estimator"] == "pinn":
            size *= method["steps"] / 20_000 * method["layers"] / 3 * (method["width"] / 128) ** 2
        return 5 + ceil(self.fit_count(job) * max(size, 1))

    def megabytes(self, job: str) -> int:
        """A little above the peaks measured: 1,400 with TensorFlow, and 520 without."""
        return 1800 if self._jobs[job].method["estimator"] == "pinn" else 800

    def fit_files(self, table: str) -> list[str]:
        return list(dict.fromkeys(file for row in self.rows[table] for file in self._files(row)))

    def fits_of(self, study: str) -> list[str]:
        return sorted({file for table in self.tables_of([study]) for file in self.fit_files(table)})

    def table_task(self, name: str) -> str:
        task = TableTask(
            rows=tuple(self.rows[name]),
            files=tuple(map(self._files, self.rows[name])),
            reference=self.tables[name].reference,
            paper=self.tables[name].paper,
            code=code_digest("glvpinn.studies.table_job"),
        )
        return canonical(task.model_dump(mode="json"))

    def figure_task(self, name: str) -> str:
        swept = [key for row in self.rows[self.figures[name].table] for key in row.swept]
        return canonical(
            {
                **self.figures[name].model_dump(),
                "swept": list(dict.fromkeys(swept)),
                "code": code_digest("glvpinn.studies.figure_job"),
            }
        )

    def studies(self) -> dict[str, list[str]]:
        """The tables and figures of each study."""
        files: dict[str, list[str]] = {}
        for name, table in self.tables.items():
            files.setdefault(table.study, []).extend(table_files(self.folder, name))
        for name, figure in self.figures.items():
            files[self.tables[figure.table].study] += figure_files(self.folder, name)
        return files

    def chosen(self, available: Mapping[str, Any]) -> list[str]:
        """The studies that `all` and `publish` cover."""
        for study in self.config.studies or ():
            if study not in available:
                raise InputError(f"studies: no study '{study}'. {suggest(study, available)}")
        return list(self.config.studies or available)

    def tables_of(self, studies: list[str]) -> list[str]:
        return [name for name, table in self.tables.items() if table.study in studies]

    def _files(self, row: Row) -> tuple[str, ...]:
        return tuple(f"{self.folder}/fits/{job}.npz" for job, _ in _jobs(row, self.config))

    def _check_entries(self) -> None:
        """Entries that no table uses must be right too."""
        for estimator in self.config.most_simulations:
            load_estimator(estimator, "most_simulations")
        for estimator, changes in self.config.on_simulations.items():
            known = load_estimator(estimator, "on_simulations").settings.model_fields
            for key in changes.keys() - known:
                remedy = suggest(key, known)
                raise InputError(f"on_simulations.{estimator}: unknown key '{key}'. {remedy}")
            for key in (key for key in changes if known[key].is_required()):
                raise InputError(
                    f"on_simulations.{estimator}.{key} would do nothing, since every method sets "
                    "it. Change it under methods, in the method that the others extend."
                )
        for name in self.config.generators:
            list(self._resolver.designs(name, "generators"))
        example = named_generator("single")
        for name in self.config.methods:
            for _, _, entry in expand(self._resolver.methods, name, "methods"):
                self._resolver.method_on(example, name, entry)

    def _wanted_tables(self) -> dict[str, Table]:
        tables = {name: table for name, table in self.config.tables.items() if table}
        for name in tables.keys() & OVERVIEWS:
            raise InputError(f"tables.{name}: the workflow writes a table of that name. Rename it.")
        for name, table in tables.items():
            if table.study in RULES + OTHER_STUDIES:
                raise InputError(f"tables.{name}.study: '{table.study}' is taken. Pick another.")
        if ablations := tables.pop(ABLATIONS, None):
            listed = {
                choice if isinstance(choice, str) else choice.get("extends")
                for table in (*tables.values(), ablations)
                for choice in table.methods
            }
            known = listed | self._resolver.methods.shipped
            unlisted = [name for name in self.config.methods if name not in known]
            if unlisted or any(choice != ablations.reference for choice in ablations.methods):
                methods = (*ablations.methods, *unlisted)
                tables[ABLATIONS] = ablations.model_copy(update={"methods": methods})
        return tables


def _jobs(row: Row, config: WorkflowConfig) -> Iterator[tuple[str, Task]]:
    """Jobs are named by what they compute, so that rows with equal settings share them."""
    folder = fits_folder(row.method["estimator"])
    key = fingerprint([row.series.model_dump(mode="json", exclude_defaults=True), row.method])
    # Member 0 stands alone, because it is also the method's fit without an ensemble.
    groups = [(0,), *chunks(range(1, row.members), config.members_per_job)]
    for block in chunks(range(row.simulations), config.block_size):
        for members in groups:
            job = f"{folder}/{key}_s{block[0]}-{block[-1]}_m{members[0]}-{members[-1]}"
            yield (
                job,
                Task(
                    series=row.series,
                    method=row.method,
                    simulations=block,
                    members=members,
                ),
            )
