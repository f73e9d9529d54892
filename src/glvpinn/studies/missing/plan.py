"""From the `missing_terms` settings to jobs and files."""

from glvpinn.core.catalogue import merged
from glvpinn.core.errors import InputError
from glvpinn.core.seeds import derive_seed
from glvpinn.core.settings import parse
from glvpinn.estimators.method import method_catalogue, parse_method
from glvpinn.simulation.generator import Generator
from glvpinn.simulation.named import generator_catalogue
from glvpinn.studies.config import WorkflowConfig
from glvpinn.studies.digest import MISSING, canonical, code_digest, fingerprint, fits_folder
from glvpinn.studies.missing.settings import TOLD, MissingTask
from glvpinn.studies.task import Series, chunks

TABLE = "studyD_missing_terms"


class MissingPlan:
    def __init__(self, config: WorkflowConfig, folder: str) -> None:
        self.config, self.folder = config, folder
        self.jobs: dict[str, MissingTask] = {}
        self.rows: list[tuple[str, str, str, str]] = []  # generator, tier, method and one file
        settings, generators = config.missing_terms, generator_catalogue(config.generators)
        tiers = {tier: changes for tier, changes in settings.tiers.items() if changes is not None}
        for name in settings.generators:
            for tier, changes in tiers.items():
                entry = merged(generators.single(name), changes)
                generator = parse(Generator, entry, f"missing_terms.tiers.{tier}")
                if not generator.test_starts:
                    raise InputError(f"missing_terms.generators: give '{name}' some test_starts.")
                for method in settings.only.get(name, settings.methods):
                    self.rows += [(name, tier, method, f) for f in self._add(generator, method)]

    def targets(self) -> list[str]:
        figures = [f"{self.folder}/figures/{TABLE}.{suffix}" for suffix in ("png", "pdf")]
        return [*self.tables(), *figures] if self.jobs else []

    def tables(self) -> list[str]:
        return [f"{self.folder}/tables/{name}.csv" for name in (TABLE, "studyD_fits")]

    def fit_files(self) -> list[str]:
        return sorted({file for *_, file in self.rows})

    def task(self, job: str) -> str:
        return canonical(self.jobs[job].model_dump(mode="json"))

    def table_task(self) -> str:
        return canonical({"rows": self.rows, "code": code_digest("glvpinn.studies.missing.tables")})

    def _add(self, generator: Generator, name: str) -> list[str]:
        config, told = self.config, name == TOLD and generator.terms is not None
        if name == TOLD:
            name = "grey_box" if told else "posterior"
        method = parse_method(name, method_catalogue(config.methods).single(name))
        series = Series(generator=generator, seed=derive_seed(config.seed, "missing terms"))
        key = fingerprint([series.model_dump(mode="json"), method.as_entry(), told])
        files, count = [], min(config.simulations, config.missing_terms.simulations)
        for block in chunks(range(count), config.block_size):
            folder = fits_folder(MISSING + method.wrapping.estimator)
            job = f"{folder}/{key}_s{block[0]}-{block[-1]}"
            self.jobs[job] = MissingTask(
                series=series, method=method.as_entry(), simulations=block, members=(0,), told=told
            )
            files.append(f"{self.folder}/fits/{job}.npz")
        return files
