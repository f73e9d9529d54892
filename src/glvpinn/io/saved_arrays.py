"""A fit in one .npz file, without pickles or the names of classes.

Each array is a member named by its place, such as `draws.growth` or `study.subjects.0.times`.
The member `contents` is UTF-8 JSON with everything else, and with each array's name in its place.
"""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from glvpinn.core.errors import InputError
from glvpinn.core.fit import Fit
from glvpinn.io.plain_json import plain
from glvpinn.io.saved_format_1 import migrated
from glvpinn.io.saved_layout import FIT, Layout

FORMAT = 2
NOT_FINITE = "$float"  # JSON has no NaN or infinity, so they are written as {"$float": "inf"}


def write_fit(fit: Fit, path: Path) -> None:
    """Store a fit with its study. The caller sees to atomicity."""
    arrays: dict[str, Any] = {}
    contents = {"format": FORMAT, "fit": _encode(fit, FIT, "", arrays)}
    text = json.dumps(plain(contents, lambda number: {NOT_FINITE: str(number)})).encode()
    # Given a path instead of a file, NumPy would add a suffix to it.
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, contents=np.frombuffer(text, np.uint8), **arrays)


def read_fit(path: Path) -> Fit:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            contents = json.loads(arrays["contents"].tobytes(), object_hook=_number)
            if (found := contents["format"]) in (1, FORMAT):
                stored = migrated(contents, arrays) if found == 1 else contents["fit"]
                return _decode(dict(stored), FIT, arrays)
    except (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is damaged, or is not a saved fit ({error}). Restore it, or fit again."
        ) from None
    raise InputError(
        f"{path} has format {found}, and this glvpinn reads formats up to {FORMAT}. "
        "Use the version that wrote it, or fit again."
    )


def _encode(record: Any, layout: Layout, place: str, arrays: dict[str, Any]) -> Any:
    if record is None:
        return None
    if isinstance(record, tuple | list):
        return [_encode(part, layout, f"{place}{k}.", arrays) for k, part in enumerate(record)]
    stored = {name: getattr(record, name) for name in layout.values}
    for name in layout.arrays:
        stored[name] = None
        if (array := getattr(record, name)) is not None:
            stored[name] = place + name
            arrays[place + name] = np.asarray(array)
    for name, inner in layout.parts.items():
        stored[name] = _encode(getattr(record, name), inner, f"{place}{name}.", arrays)
    return stored


def _decode(stored: Any, layout: Layout, arrays: Mapping[str, Any]) -> Any:
    if stored is None:
        return None
    if isinstance(stored, list):
        return tuple(_decode(part, layout, arrays) for part in stored)
    fields = {}
    for name, value in dict(stored).items():
        if name in layout.parts:
            fields[name] = _decode(value, layout.parts[name], arrays)
        elif name in layout.arrays:
            fields[name] = None if value is None else arrays[value]
        elif name in layout.values:
            fields[name] = tuple(value) if isinstance(value, list) else value
        else:
            raise ValueError(f"'{name}' is unknown, and may come from a newer glvpinn")
    return layout.record(**fields)


def _number(found: dict[str, Any]) -> Any:
    return float(found[NOT_FINITE]) if found.keys() == {NOT_FINITE} else found
