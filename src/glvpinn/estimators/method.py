"""A method is an estimator, its settings and the wrappers around it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from glvpinn.core.catalogue import Catalogue, Entry
from glvpinn.core.errors import InputError, suggest
from glvpinn.core.settings import Settings, parse
from glvpinn.estimators.interface import load_estimator


class Wrapping(Settings):
    """The keys that every method has beside its estimator's settings.

    An entry may also have `extends`, `sweep`, `name` and `generator`, which the configuration's
    README explains.
    """

    estimator: str
    """Which estimator does the fitting."""
    members: int = Field(1, ge=1, le=1000)
    """Fits from different seeds, reported as mean ± SD."""
    average_subjects: bool = False
    """Fit each subject alone and average. The `pinn` estimator does that in any case."""


@dataclass(frozen=True)
class Method:
    name: str
    wrapping: Wrapping
    settings: Settings

    def as_entry(self) -> dict[str, Any]:
        """Every resolved value, in the form that `parse_method` reads."""
        return self.wrapping.model_dump(mode="json") | self.settings.model_dump(mode="json")


def method_catalogue(additions: Mapping[str, Entry] | None = None) -> Catalogue:
    return Catalogue("glvpinn.estimators", "methods", additions)


def parse_method(name: str, entry: Mapping[str, Any]) -> Method:
    where = f"methods.{name}"
    if "estimator" not in entry:
        raise InputError(
            f"{where}: say which method it changes, as in 'extends: scaling', or name an "
            f"'estimator'. Its keys are: {', '.join(map(str, entry)) or 'none'}."
        )
    estimator = load_estimator(str(entry["estimator"]), f"{where}.estimator")
    known = {*Wrapping.model_fields, *estimator.settings.model_fields}
    # Which simulations the workflow gives a method is no part of the method itself.
    entry = {key: value for key, value in entry.items() if key != "generator"}
    for key, value in entry.items():
        field = estimator.settings.model_fields.get(key)
        if isinstance(value, list) and field and field.annotation in (int, float):
            raise InputError(f"{where}.{key}: for several values, write sweep: {{{key}: {value}}}")
        if key not in known:
            remedy = suggest(str(key), {*known, "extends", "sweep"})
            raise InputError(f"{where}: unknown key '{key}'. {remedy}")
    outer = {key: value for key, value in entry.items() if key in Wrapping.model_fields}
    inner = {key: value for key, value in entry.items() if key not in outer}
    wrapping = parse(Wrapping, outer, where)
    if not estimator.poolable and (wrapping.members > 1 or wrapping.average_subjects):
        raise InputError(
            f"{where}: fits by '{wrapping.estimator}' are more than their parameters, so they "
            "cannot be averaged. Leave out members and average_subjects."
        )
    return Method(name, wrapping, parse(estimator.settings, inner, where))


def named_method(name: str, changes: Mapping[str, Any] | None = None) -> Method:
    """A shipped method, with some of its settings changed."""
    catalogue = method_catalogue()
    catalogue.resolve(name)  # A misspelt name must not become a new entry.
    return parse_method(name, method_catalogue({name: dict(changes or {})}).single(name))
