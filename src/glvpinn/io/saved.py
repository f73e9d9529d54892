"""The folder of a saved fit: fit.npz holds all of it, and the other files are for reading."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.io.files import atomic_folder, write_csv
from glvpinn.io.plain_json import plain
from glvpinn.io.saved_arrays import FORMAT, read_fit, write_fit
from glvpinn.io.saved_versions import versions

ARRAYS = "fit.npz"
REPORT = "report.html"
TERMS = "terms.csv"
EXPORTS = {"sbml": "fit.sbml.xml", "graphml": "fit.graphml", "netcdf": "fit.nc"}
CALIBRATION = ("calibration.csv", "calibration_parameters.csv")
# What was derived from a fit goes with it when it is overwritten.
FIT_FILES = ("parameters.csv", "fit.json", ARRAYS, REPORT, TERMS, *EXPORTS.values(), *CALIBRATION)


def save_fit(fit: Fit, folder: Path, overwrite: bool = False) -> None:
    with atomic_folder(folder, overwrite, FIT_FILES) as scratch:
        write_csv(fit.parameter_table(), scratch / "parameters.csv")
        if "misfit_detected" in fit.diagnostics:
            write_csv(fit.term_table(), scratch / TERMS)
        write_json(describe(fit), scratch / "fit.json")
        write_fit(fit, scratch / ARRAYS)


def load_fit(folder: Path) -> Fit:
    if not (folder / ARRAYS).is_file():
        cause = f"is no folder with a {ARRAYS}" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {cause}. Give the folder that `glvpinn fit --out` wrote.")
    return read_fit(folder / ARRAYS)


def describe(fit: Fit) -> dict[str, Any]:
    """The contents of fit.json."""
    return {
        "format": FORMAT,
        "method": fit.method,
        "status": fit.status,
        "seconds": fit.seconds,
        "core_seconds": fit.core_seconds,
        "seed": fit.seed,
        "settings": fit.settings,
        "false_sign_rate": fit.false_sign_rate,
        "versions": versions(),
        "misfit_detected": fit.diagnostics.get("misfit_detected"),
        "warnings": fit.warnings,
        "noise": None if fit.noise is None else fit.noise.kind,
        "taxa": fit.study.taxa,
        "subjects": [subject.name for subject in fit.study.subjects],
        "perturbations": fit.study.perturbations,
        "diagnostics": fit.diagnostics,
    }


def write_json(values: Mapping[str, Any], path: Path) -> None:
    text = json.dumps(plain(values, lambda _: None), indent=2, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8")
