"""Named YAML entries that extend one another, such as methods and generators."""

from collections.abc import Mapping
from importlib.resources import files
from itertools import product
from typing import Any

import yaml

from glvpinn.core.errors import InputError, suggest

Entry = dict[str, Any]


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Entry:
    """Mappings merge key by key, and anything else is replaced, as in Snakemake's config."""
    result = dict(base)
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both else value
    return result


class Catalogue:
    """The entries that the package ships in `section`.yaml, with a user's merged over them."""

    def __init__(self, package: str, section: str, additions: Mapping[str, Entry] | None) -> None:
        shipped = yaml.safe_load(files(package).joinpath(f"{section}.yaml").read_bytes())
        self.section = section
        self.shipped = frozenset(shipped)
        self.entries: dict[str, Entry] = merged(shipped, additions or {})

    def resolve(self, name: str, descendants: tuple[str, ...] = ()) -> Entry:
        """The entry with all that it inherits through `extends`."""
        where = f"{self.section}.{descendants[-1]}.extends: " if descendants else ""
        if name in descendants:
            raise InputError(f"{where}{' extends '.join([*descendants, name])}. Break the circle.")
        if name not in self.entries:
            raise InputError(
                f"{where}'{name}' is not among the {self.section}. {suggest(name, self.entries)}"
            )
        return self._inherit(self.entries[name], (*descendants, name))

    def _inherit(self, own: Mapping[str, Any], lineage: tuple[str, ...]) -> Entry:
        entry = dict(own)
        if (parent := entry.pop("extends", None)) is None:
            return entry
        # A value that an entry sets ends its parent's sweep over that setting.
        inherited = self.resolve(str(parent), lineage)
        if isinstance(sweep := inherited.get("sweep"), Mapping):
            inherited["sweep"] = {key: values for key, values in sweep.items() if key not in entry}
        return merged(inherited, entry)

    def expand(self, name: str) -> list[tuple[Entry, Entry]]:
        """(swept values, entry) for each combination of the lists under `sweep`."""
        return self.expand_entry(name, self.resolve(name))

    def expand_entry(self, name: str, own: Mapping[str, Any]) -> list[tuple[Entry, Entry]]:
        """The same for an entry that is not in the catalogue, but may extend one that is."""
        entry = self._inherit(own, ())
        sweep = entry.pop("sweep", {})
        if not isinstance(sweep, Mapping) or not all(
            isinstance(values, list) and values for values in sweep.values()
        ):
            raise InputError(
                f"{self.section}.{name}.sweep: give each setting a list of values, "
                "as in sweep: {physics_weight: [1, 3]}"
            )
        points = [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]
        return [(point, merged(entry, point)) for point in points]

    def single(self, name: str) -> Entry:
        (point, entry), *_ = self.expand(name)
        if point:
            raise InputError(
                f"{self.section}.{name} is a sweep, which only the workflow runs. "
                "Name the entry that it extends."
            )
        return entry
