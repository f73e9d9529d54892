"""The jobs and files of the data sets in a config."""

import re
from pathlib import Path

from glvpinn.core.errors import InputError
from glvpinn.core.seeds import derive_seed
from glvpinn.estimators.interface import module_of
from glvpinn.estimators.method import Method, method_catalogue, parse_method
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
        # For each set, by folder name. Baselines are only validated.
        self.fitted: dict[str, list[str]] = {}
        self.methods: dict[str, dict[str, Method | str]] = {}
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
        chosen = self.methods[dataset][method]
        entry = None if isinstance(chosen, str) else chosen.as_entry()
        estimator = [module_of(entry["estimator"])] if entry else []
        return canonical(
            {
                "data": str(self._location(dataset)),
                "options": self.datasets[dataset].options.model_dump(mode="json"),
                "name": chosen if isinstance(chosen, str) else chosen.name,
                "method": entry,
                "seed": derive_seed(self.config.seed, "dataset", dataset),
                "code": code_digest(READING, *code, *estimator),
            }
        )

    def _add_methods(self, dataset: str) -> None:
        from glvpinn.evaluation.validation import baselines_for

        where = f"datasets.{dataset}.methods"
        catalogue = method_catalogue(self.config.methods)
        own: dict[str, Method] = {}
        for choice in self.datasets[dataset].methods:
            for name, _, entry in expand(catalogue, choice, where):
                folder = re.sub(r"[^\w.-]+", "_", name).strip("_.")
                method = parse_method(name, entry)
                if own.setdefault(folder, method) != method:
                    raise InputError(
                        f"{where}: two different methods are called '{name}'. "
                        "Give one of them another 'name'."
                    )
        self.fitted[dataset] = list(own)
        baselines = baselines_for(next(iter(own.values())))
        self.methods[dataset] = own | {name: b for name, b in baselines.items() if name not in own}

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
