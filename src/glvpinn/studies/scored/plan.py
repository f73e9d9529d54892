"""The jobs and files of a study whose jobs score their own fits."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from glvpinn.core.catalogue import Catalogue, merged
from glvpinn.core.errors import InputError, suggest
from glvpinn.core.settings import parse
from glvpinn.simulation.generator import Generator
from glvpinn.studies.config import WorkflowConfig
from glvpinn.studies.digest import canonical, code_digest, fingerprint, fits_folder
from glvpinn.studies.paths import figure_files, table_files
from glvpinn.studies.rows import Resolver
from glvpinn.studies.task import Series, Task, chunks


class ScoredPlan:
    """A study adds its rows. Its package has `fitting.run_task` and `tables.write_tables`."""

    package: ClassVar[str]  # in glvpinn.studies, and listed in `digest.SCORED`
    target: ClassVar[str]
    category: ClassVar[str]  # in Snakemake's report
    table: ClassVar[str]  # also names the figure
    fits_table: ClassVar[str]
    figure_module: ClassVar[str]  # has `draw_figure`, which takes the table of fits
    task_type: ClassVar[type[Task]] = Task

    def __init__(self, config: WorkflowConfig, folder: str) -> None:
        self.config, self.folder = config, folder
        self.jobs: dict[str, Task] = {}
        self.rows: list[tuple[str, ...]] = []  # the labels of a row, and one of its files
        self.resolver = Resolver(config)
        self.add_rows()

    def add_rows(self) -> None:
        raise NotImplementedError

    def targets(self) -> list[str]:
        return self.tables() + self.figures() if self.jobs else []

    def tables(self) -> list[str]:
        return table_files(self.folder, self.table, self.fits_table)

    def figures(self) -> list[str]:
        return figure_files(self.folder, self.table)

    def fit_files(self) -> list[str]:
        return sorted({row[-1] for row in self.rows})

    def module(self, name: str) -> str:
        return f"glvpinn.studies.{self.package}.{name}"

    def task(self, job: str) -> str:
        return canonical(self.jobs[job].model_dump(mode="json"))

    def minutes(self, job: str) -> int:
        return 5 + 2 * len(self.jobs[job].simulations)

    def table_task(self) -> str:
        return canonical({"rows": self.rows, "code": code_digest(self.module("tables"))})

    def generator(self, name: str, changes: Mapping[str, Any], where: str) -> Generator:
        return parse(Generator, merged(self.resolver.generators.single(name), changes), where)

    def add_row(
        self, labels: tuple[str, ...], series: Series, name: str, most: int, **extras: Any
    ) -> None:
        """Fit the method `name` to at most so many simulations. `extras` go into each task."""
        method = self.resolver.method_on(series.generator, name, self.resolver.methods.single(name))
        entry = method.as_entry()
        key = fingerprint([series.model_dump(mode="json"), entry, *extras.values()])
        folder = fits_folder(f"{self.package}_{method.wrapping.estimator}")
        for block in chunks(range(self.resolver.simulations(method, most)), self.config.block_size):
            job = f"{folder}/{key}_s{block[0]}-{block[-1]}"
            self.jobs[job] = self.task_type(
                series=series, method=entry, simulations=block, members=(0,), **extras
            )
            self.rows.append((*labels, f"{self.folder}/fits/{job}.npz"))


def check_names(names: Iterable[str], catalogue: Catalogue, where: str) -> None:
    for name in names:
        if name not in catalogue.entries:
            remedy = suggest(name, catalogue.entries)
            raise InputError(f"{where}: '{name}' is not among the {catalogue.section}. {remedy}")
