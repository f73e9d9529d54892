"""The jobs and files of the data sets in a config."""

import re
from pathlib import Path
from typing import Any

from glvpinn.core.errors import InputError
from glvpinn.core.seeds import derive_seed
from glvpinn.estimators.interface import module_of
from glvpinn.estimators.method import method_catalogue, parse_method
from glvpinn.io.options import NO_FILE
from glvpinn.studies.config import WorkflowConfig
from glvpinn.studies.digest import canonical, code_digest
from glvpinn.studies.rows import expand

READING = "glvpinn.io.read"
FITTING = ("glvpinn.estimators.run", "glvpinn.io.saved")
VALIDATING = ("glvpinn.evaluation.validation",)


class DatasetPlan:
    def __init__(self, config: WorkflowConfig, folder: Path) -> None:
        self.config, self.folder = config, folder
        self.datasets = {name: entry for name, entry in config.datasets.items() if entry}
        # For each set, by folder name: (row name, settings or None for a baseline without a model).
        self.fitted: dict[str, list[str]] = {}
        self.methods: dict[str, dict[str, tuple[str, dict[str, Any] | None]]] = {}
        for name in self.datasets:
            self._add_methods(name)
        self.sources = {name: self._sources(name) for name in self.datasets}

    def targets(self) -> list[str]:
        reports = [
            f"{self.folder}/datasets/{name}/{method}/report.html"
            for name, methods in self.fitted.items()
            for method in methods
        ]
        return [f"{self.folder}/tables/real_data_forecasts.csv", *reports] if reports else []

    def score_files(self) -> dict[str, list[str]]:
        return {
            name: [f"{self.folder}/scores/{name}/{method}.csv" for method in methods]
            for name, methods in self.methods.items()
        }

    def task(self, dataset: str, method: str, code: tuple[str, ...]) -> str:
        name, entry = self.methods[dataset][method]
        estimator = [module_of(entry["estimator"])] if entry else []
        return canonical(
            {
                "data": str(self._location(dataset)),
                "options": self.datasets[dataset].options.model_dump(mode="json"),
                "name": name,
                "method": entry,
                "seed": derive_seed(self.config.seed, "dataset", dataset),
                "code": code_digest(READING, *code, *estimator),
            }
        )

    def _add_methods(self, dataset: str) -> None:
        from glvpinn.evaluation.baselines import MODEL_FREE
        from glvpinn.evaluation.validation import BASELINES

        where = f"datasets.{dataset}.methods"
        catalogue = method_catalogue(self.config.methods)
        own = self.datasets[dataset].methods
        methods: dict[str, tuple[str, dict[str, Any] | None]] = {}
        self.fitted[dataset] = []
        for choice in (*own, *BASELINES):
            if isinstance(choice, str) and choice in MODEL_FREE:
                methods[choice] = choice, None
                continue
            for name, _, entry in expand(catalogue, choice, where):
                folder = re.sub(r"[^\w.-]+", "_", name).strip("_.")
                resolved = name, parse_method(name, entry).as_entry()
                if methods.setdefault(folder, resolved) != resolved:
                    raise InputError(
                        f"{where}: two different methods are called '{name}'. "
                        "Give one of them another 'name'."
                    )
                if choice in own:
                    self.fitted[dataset].append(folder)
        self.methods[dataset] = methods

    def _location(self, dataset: str) -> Path:
        entry = self.datasets[dataset]
        return entry.path.expanduser() if entry.path else self.folder / "data" / str(entry.public)

    def _sources(self, dataset: str) -> list[str]:
        """Every file that reading may open, so that an edit to any of them reruns the fits."""
        from glvpinn.io.datasets import find_dataset
        from glvpinn.io.reading.sources import find_sources

        entry = self.datasets[dataset]
        try:
            if entry.public:
                if (known := find_dataset(entry.public).name) != entry.public:
                    raise InputError(f"Write '{known}'.")
                files = [self._location(dataset)]
            else:
                found = find_sources(self._location(dataset))
                files = [found.data, *(f for group in found.companions.values() for f in group)]
            for _, value in entry.options:
                if isinstance(value, Path) and str(value).lower() != NO_FILE:
                    if not value.expanduser().exists():
                        raise InputError(f"{value} does not exist. Check the path.")
                    files.append(value.expanduser())
        except InputError as error:
            raise InputError(f"datasets.{dataset}: {error}") from None
        return sorted(set(map(str, files)))
