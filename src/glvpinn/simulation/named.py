"""Generators by name."""

from collections.abc import Mapping

from glvpinn.core.catalogue import Catalogue, Entry
from glvpinn.core.settings import parse
from glvpinn.simulation.generator import Generator


def generator_catalogue(additions: Mapping[str, Entry] | None = None) -> Catalogue:
    return Catalogue("glvpinn.simulation", "generators", additions)


def named_generator(name: str, additions: Mapping[str, Entry] | None = None) -> Generator:
    return parse(Generator, generator_catalogue(additions).single(name), f"generators.{name}")
