"""Hybrid models: differential equations in which a network stands in for an unknown term.

The names below load on first use, so that `glvpinn.hybrid.settings` can be read without JAX.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Ensemble": "ensembles.ensemble",
    "Forcing": "series",
    "Joint": "ensembles.settings",
    "Laplace": "ensembles.settings",
    "Model": "model",
    "Network": "network",
    "Objective": "objective",
    "Penalty": "penalties",
    "Region": "ensembles.region",
    "Routing": "ensembles.settings",
    "Series": "series",
    "Standard": "ensembles.settings",
    "Starts": "starts",
    "Training": "settings",
    "area": "penalties",
    "laplace_ensemble": "ensembles.laplace",
    "mod_ensemble": "ensembles.mod",
    "non_negative": "penalties",
    "simulate": "adaptive",
    "standard_ensemble": "ensembles.standard",
    "train": "training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
