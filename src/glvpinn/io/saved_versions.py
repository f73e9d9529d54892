"""The software that a result came from."""

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

NUMERICAL = ("numpy", "scipy", "jax", "jaxlib", "numba", "diffrax", "tensorflow", "deepxde")


def versions() -> dict[str, str]:
    """Python, glvpinn and the libraries that can change an estimate. It imports none of them."""
    found = {"python": platform.python_version()}
    for package in ("glvpinn", *NUMERICAL):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found
