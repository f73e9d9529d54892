"""Microbial interactions from noisy time series, with honest uncertainty.

>>> import glvpinn
>>> fit = glvpinn.fit("data.csv", perturbations="perturbations.csv")  # doctest: +SKIP
>>> fit.parameter_table()  # doctest: +SKIP
>>> glvpinn.save(fit, "my-fit")  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glvpinn.api import (
        export,
        fit,
        forecast,
        load,
        negative_control,
        save,
        simulate,
        validate,
        write_report,
    )
    from glvpinn.core.errors import InputError
    from glvpinn.core.fit import Fit
    from glvpinn.core.study import Perturbation, Study, Subject
    from glvpinn.evaluation.calibration import calibrate
    from glvpinn.forecasting.scenario import Scenario
    from glvpinn.io import read_study, write_study

__all__ = [
    "Fit",
    "InputError",
    "Perturbation",
    "Scenario",
    "Study",
    "Subject",
    "calibrate",
    "export",
    "fit",
    "forecast",
    "load",
    "negative_control",
    "read_study",
    "save",
    "simulate",
    "validate",
    "write_report",
    "write_study",
]

# Names load on first use, so that `--help` and dry runs wait for no library.
_OUTSIDE_API = {
    "Fit": "core.fit",
    "InputError": "core.errors",
    "Perturbation": "core.study",
    "Scenario": "forecasting.scenario",
    "Study": "core.study",
    "Subject": "core.study",
    "calibrate": "evaluation.calibration",
    "read_study": "io",
    "write_study": "io",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_OUTSIDE_API.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
