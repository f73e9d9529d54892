"""A fit in one .npz file, without pickles.

The member `contents` is JSON that mirrors the records and points at the other members, one an
array. It is built from the records' fields, so a new field needs no code here.
"""

import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_type_hints
from zipfile import BadZipFile

import numpy as np

from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit

FORMAT = 1


def write_fit(fit: Fit, path: Path) -> None:
    """Store a fit with its study. The caller sees to atomicity."""
    arrays: dict[str, Any] = {}
    contents = json.dumps({"format": FORMAT, "fits": [_encode(fit, arrays)]}).encode()
    # Given a path instead of a file, NumPy would add a suffix to it.
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, contents=np.frombuffer(contents, np.uint8), **arrays)


def read_fit(path: Path) -> Fit:
    records = {kind.__name__: kind for kind in _records_within(Fit)}
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            contents = json.loads(arrays["contents"].tobytes())
            if (found := contents["format"]) == FORMAT:
                (fit,) = contents["fits"]
                return _decode(fit, arrays, records)
    except (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is damaged, or is not a saved fit ({error}). Restore it, or fit again."
        ) from None
    raise InputError(
        f"{path} has format {found}, and this glvpinn reads format {FORMAT}. "
        "Use the version that wrote it, or fit again."
    )


def _records_within(hint: Any) -> Iterator[type]:
    """Only these types are ever built from a file."""
    inner = get_args(hint)
    if isinstance(hint, type) and is_dataclass(hint):
        yield hint
        inner = tuple(get_type_hints(hint).values())
    for part in inner:
        yield from _records_within(part)


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    if is_dataclass(value):
        parts = {part.name: _encode(getattr(value, part.name), arrays) for part in fields(value)}
        return {type(value).__name__: parts}
    if isinstance(value, Mapping):
        return {"mapping": {key: _encode(part, arrays) for key, part in value.items()}}
    if isinstance(value, tuple):
        return {"tuple": [_encode(part, arrays) for part in value]}
    if isinstance(value, list):
        return [_encode(part, arrays) for part in value]
    if isinstance(value, np.generic):
        return value.item()
    if hasattr(value, "__array__"):
        name = f"array_{len(arrays)}"
        arrays[name] = np.asarray(value)
        return {"array": name}
    return value


def _decode(value: Any, arrays: Mapping[str, Any], records: Mapping[str, type]) -> Any:
    if isinstance(value, list):
        return [_decode(part, arrays, records) for part in value]
    if not isinstance(value, dict):
        return value
    ((tag, body),) = value.items()
    if tag == "array":
        return arrays[body]
    if tag == "tuple":
        return tuple(_decode(body, arrays, records))
    parts = {key: _decode(part, arrays, records) for key, part in body.items()}
    return parts if tag == "mapping" else records[tag](**parts)
