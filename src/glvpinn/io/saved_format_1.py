"""The contents of a fit.npz of format 1, as those of format 2."""

from collections.abc import Mapping
from typing import Any


def migrated(contents: Mapping[str, Any], arrays: Mapping[str, Any]) -> dict[str, Any]:
    """Fields that came later keep their defaults, except that no rate of false signs was set."""
    (fit,) = contents["fits"]
    return {**_untagged(fit, arrays), "false_sign_rate": None}


def _untagged(value: Any, arrays: Mapping[str, Any], free: bool = False) -> Any:
    """Format 1 wraps each array, tuple, mapping and record in an object whose key says which.

    In `free` values, the settings and diagnostics, format 2 has lists in place of arrays.
    """
    if isinstance(value, list):
        return [_untagged(part, arrays, free) for part in value]
    if not isinstance(value, dict):
        return value
    ((tag, body),) = value.items()
    if tag == "array":
        return arrays[body].tolist() if free else body
    if tag == "tuple":
        return _untagged(body, arrays, free)
    return {key: _untagged(part, arrays, tag == "mapping") for key, part in dict(body).items()}
