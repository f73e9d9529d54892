"""What an estimator is, and where each one lives."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from glvpinn.core.errors import InputError, suggest
from glvpinn.core.fit import Fit
from glvpinn.core.settings import Settings
from glvpinn.core.study import Study

NAMES = ("fast_pinn", "grey_box", "neural_ode", "no_data", "pinn", "posterior", "ridge", "spline")


@dataclass(frozen=True)
class Estimator:
    """`glvpinn.estimators.<name>.ESTIMATOR`.

    Config checks import that module, so it loads TensorFlow or JAX only inside `fit`.
    """

    settings: type[Settings]
    fit: Callable[[Study, Any, int], Fit]
    preload: str = ""  # a slow import of `fit`, done before the clock starts
    poolable: bool = True  # fits from several seeds can be averaged
    most_taxa: int | None = None


def module_of(name: str) -> str:
    return f"glvpinn.estimators.{name}"


def load_estimator(name: str, where: str = "estimator") -> Estimator:
    if name not in NAMES:
        raise InputError(f"{where}: there is no estimator '{name}'. {suggest(name, NAMES)}")
    estimator: Estimator = import_module(module_of(name)).ESTIMATOR
    return estimator
