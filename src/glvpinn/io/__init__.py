"""Readers, saved fits, exports and public data sets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glvpinn.io.read import read_study
    from glvpinn.io.write import write_study

__all__ = ["read_study", "write_study"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, to keep pandas off the command line's start-up path.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{name.removesuffix('_study')}"), name)
