"""From the `mod` settings to jobs and files. This module imports no JAX."""

from collections.abc import Iterator
from typing import Any

from glvpinn.core.errors import InputError, suggest
from glvpinn.core.seeds import derive_seed
from glvpinn.core.settings import parse
from glvpinn.hybrid.ensembles.settings import Laplace, Standard
from glvpinn.studies.digest import canonical, code_digest, fingerprint, fits_folder
from glvpinn.studies.mod.settings import ModStudy, ModSystem, ModTask
from glvpinn.studies.paths import figure_files, table_files

STANDARD = "standard"
TABLES = ("coverage", "ensembles", "table1", "table2", "table3", "table4")
# What each figure draws on: a scenario of the three benchmarks, or apoptosis.
FIGURES = {
    "fig2": "full",
    "fig3": "full",
    "fig4": "partial_unknown",
    "fig5": "apoptosis",
    "fig6": "apoptosis",
    "fig7": "apoptosis",
}


class ModPlan:
    def __init__(self, settings: ModStudy, seed: int, folder: str) -> None:
        self.settings, self.seed, self.folder = settings, seed, folder
        self.jobs: dict[str, ModTask] = {}
        self.rows: list[tuple[str, str]] = []  # the ensemble's name and its job
        systems = {name: system for name, system in settings.systems.items() if system}
        if systems and not isinstance(settings.ensembles.get(STANDARD), Standard):
            raise InputError("mod.ensembles: one must be named `standard`, with `kind: standard`.")
        for name, system in systems.items():
            for scenario in ["partial_unknown"] if name == "apoptosis" else settings.scenarios:
                self._add(name, system, scenario)

    def targets(self) -> list[str]:
        names = [f"mod_{name}" for name in FIGURES if self._shown(name)]
        return self.tables() + figure_files(self.folder, *names) if self.jobs else []

    def tables(self) -> list[str]:
        return table_files(self.folder, *(f"mod_{name}" for name in TABLES))

    def fit_files(self) -> list[str]:
        """Those worth publishing: Laplace draws are large, and are made again in seconds."""
        return [self.file(j) for j, t in self.jobs.items() if not isinstance(t.method, Laplace)]

    def file(self, job: str) -> str:
        return f"{self.folder}/fits/{fits_folder('mod')}/{job}.npz"

    def sources(self, job: str) -> list[str]:
        return [self.file(source)] if (source := self.jobs[job].source) else []

    def task(self, job: str) -> str:
        return canonical(self.jobs[job].model_dump(mode="json"))

    def scoring_task(self) -> str:
        sizes = self.settings.model_dump(include={"test_points", "test_starts"})
        return canonical(sizes | {"code": code_digest("glvpinn.studies.mod.scoring")})

    def score_files(self, figure: str | None = None) -> list[str]:
        return [file for _, file in self._shown(figure)]

    def summary_task(self, figure: str | None = None) -> str:
        code = code_digest(f"glvpinn.studies.mod.{'figures' if figure else 'tables'}")
        return canonical({"rows": self._shown(figure), "code": code})

    def _shown(self, figure: str | None) -> list[tuple[str, str]]:
        def topic(task: ModTask) -> str:
            return task.system if task.system == "apoptosis" else task.scenario

        return [
            (name, f"{self.folder}/details/mod/{job}.npz")
            for name, job in self.rows
            if figure is None or topic(self.jobs[job]) == FIGURES[figure]
        ]

    def _add(self, name: str, system: ModSystem, scenario: str) -> None:
        settings, methods = self.settings, dict(self._methods(name, system, scenario))
        for first in range(0, settings.pairs, settings.pairs_per_job):
            last, source = min(first + settings.pairs_per_job, settings.pairs), None
            for ensemble in dict.fromkeys([STANDARD, *methods]):
                method = methods[ensemble]
                task = ModTask.model_validate(
                    {
                        "system": name,
                        "scenario": scenario,
                        "hidden": settings.hidden,
                        "seed": derive_seed(self.seed, "mod", name),
                        "pairs": range(first, last),
                        "standard": method if method.kind == STANDARD else methods[STANDARD],
                        "method": method,
                        "source": None if method.kind == STANDARD else source,
                    }
                )
                job = f"{name}_{scenario}_{method.kind}_{fingerprint(task.model_dump(mode='json'))}"
                self.jobs[job], source = task, source or job
                self.rows.append((ensemble, job))

    def _methods(self, name: str, system: ModSystem, scenario: str) -> Iterator[tuple[str, Any]]:
        known, where = self.settings.ensembles, f"mod.systems.{name}"
        layers = {
            f"{where}.ensembles": system.ensembles,
            f"{where}.partial": system.partial if scenario != "full" else {},
            "mod.changes": self.settings.changes,
        }
        for key, layer in layers.items():
            for unknown in layer.keys() - known.keys():
                raise InputError(f"{key}: no ensemble '{unknown}'. {suggest(unknown, known)}")
        for ensemble, method in known.items():
            # The paper draws from the Laplace approximation in the full scenario only.
            if method is None or (isinstance(method, Laplace) and scenario != "full"):
                continue
            method = parse(type(method), method.model_dump() | system.every, f"{where}.every")
            for key, layer in layers.items():
                changed = method.model_dump() | layer.get(ensemble, {})
                method = parse(type(method), changed, f"{key}.{ensemble}")
            yield ensemble, method
