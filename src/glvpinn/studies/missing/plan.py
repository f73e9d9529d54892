"""From the `missing_terms` settings to jobs and files."""

from glvpinn.core.catalogue import merged
from glvpinn.core.errors import InputError, suggest
from glvpinn.core.seeds import derive_seed
from glvpinn.core.settings import parse
from glvpinn.simulation.generator import Generator
from glvpinn.studies.config import WorkflowConfig
from glvpinn.studies.digest import MISSING, canonical, code_digest, fingerprint, fits_folder
from glvpinn.studies.missing.settings import TOLD, MissingTask
from glvpinn.studies.paths import figure_files, table_files
from glvpinn.studies.rows import Resolver
from glvpinn.studies.task import Series, chunks

TABLE = "studyD_missing_terms"


class MissingPlan:
    def __init__(self, config: WorkflowConfig, folder: str) -> None:
        self.config, self.folder = config, folder
        self.jobs: dict[str, MissingTask] = {}
        self.rows: list[tuple[str, str, str, str]] = []  # generator, tier, method and one file
        self._resolver = Resolver(config)
        settings, generators = config.missing_terms, self._resolver.generators
        for name in settings.only.keys() - generators.entries:
            remedy = suggest(name, generators.entries)
            raise InputError(f"missing_terms.only: there is no generator '{name}'. {remedy}")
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
        return self.tables() + figure_files(self.folder, TABLE) if self.jobs else []

    def tables(self) -> list[str]:
        return table_files(self.folder, TABLE, "studyD_fits")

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
        method = self._resolver.method_on(generator, name, self._resolver.methods.single(name))
        series = Series(generator=generator, seed=derive_seed(config.seed, "missing terms"))
        key = fingerprint([series.model_dump(mode="json"), method.as_entry(), told])
        files, count = [], self._resolver.simulations(method, config.missing_terms.simulations)
        for block in chunks(range(count), config.block_size):
            folder = fits_folder(MISSING + method.wrapping.estimator)
            job = f"{folder}/{key}_s{block[0]}-{block[-1]}"
            self.jobs[job] = MissingTask(
                series=series, method=method.as_entry(), simulations=block, members=(0,), told=told
            )
            files.append(f"{self.folder}/fits/{job}.npz")
        return files
