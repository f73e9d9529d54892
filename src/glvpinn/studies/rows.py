"""Resolve a table's names, entries and sweeps into rows."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from glvpinn.core.catalogue import Catalogue, Entry, merged
from glvpinn.core.errors import InputError, suggest
from glvpinn.core.seeds import derive_seed
from glvpinn.core.settings import parse
from glvpinn.estimators.method import Method, method_catalogue, parse_method
from glvpinn.simulation.generator import Generator
from glvpinn.simulation.named import generator_catalogue
from glvpinn.studies.config import Choice, Table, WorkflowConfig
from glvpinn.studies.table_task import Row
from glvpinn.studies.task import Series

NO_DATA = {"name": "no_data", "estimator": "no_data", "ranges": "generator"}


class Resolver:
    def __init__(self, config: WorkflowConfig) -> None:
        self.config = config
        self.methods = method_catalogue(config.methods)
        self.generators = generator_catalogue(config.generators)

    def rows(self, name: str, table: Table) -> list[Row]:
        where = f"tables.{name}"
        rows: dict[tuple[str, str], Row] = {}
        for generator_choice in table.generators:
            for choice in (NO_DATA, *table.methods):
                for row in self._rows(choice, generator_choice, table, where):
                    if rows.setdefault((row.generator_name, row.name), row) != row:
                        raise InputError(
                            f"{where}.methods: two different rows are called '{row.name}'. "
                            "Give one of them another 'name'."
                        )
        names = {row.name for row in rows.values()}
        if table.reference is not None and table.reference not in names:
            raise InputError(
                f"{where}.reference: the table has no row '{table.reference}'. "
                f"List it, or set reference to null. {suggest(table.reference, names)}"
            )
        for name in table.paper.keys() - names:
            # Published values may outlast a row that a smaller run leaves out.
            if name.split("[")[0] not in self.methods.entries:
                raise InputError(f"{where}.paper: there is no row '{name}'. {suggest(name, names)}")
        if table.hold_out_every and any(r.series.generator.replicates > 1 for r in rows.values()):
            raise InputError(f"{where}.hold_out_every needs generators with replicates: 1.")
        # The guess is scored on the simulations that the methods see, also when those are capped.
        most = max((r.simulations for r in rows.values() if r.name != "no_data"), default=None)
        for key in [key for key in rows if most and key[1] == "no_data"]:
            rows[key] = rows[key].model_copy(update={"simulations": most})
        order = list(dict.fromkeys(generator for generator, _ in rows))
        return sorted(rows.values(), key=lambda row: order.index(row.generator_name))

    def designs(self, choice: Choice, where: str) -> Iterator[tuple[str, Entry, Generator]]:
        for name, swept, entry in expand(self.generators, choice, where):
            generator = _at(where, parse, Generator, entry, f"generators.{name}")
            _at(f"{where}: {name}", _check_feasible, generator)
            yield name, swept, generator

    def _rows(
        self, choice: Choice, generator_choice: Choice, table: Table, where: str
    ) -> Iterator[Row]:
        for name, swept, entry in expand(self.methods, choice, f"{where}.methods"):
            own = entry.pop("generator", generator_choice)
            if own != generator_choice:
                yield from self._rows(NO_DATA, own, table, where)
            for generator_name, varied, generator in self.designs(own, f"{where}.generators"):
                method = _at(where, self.method_on, generator, name, entry)
                changed = method.wrapping.model_dump(mode="json", exclude_defaults=True)
                changed |= method.settings.model_dump(mode="json", exclude_defaults=True)
                yield Row(
                    name=name,
                    generator_name=generator_name,
                    swept=varied | swept,
                    told_ranges=entry.get("ranges") == "generator",
                    series=Series(
                        generator=generator,
                        seed=derive_seed(self.config.seed, table.stream),
                        hold_out_every=table.hold_out_every,
                    ),
                    members=changed.pop("members", 1),
                    method=changed,
                    simulations=self.simulations(method, table.simulations),
                )

    def simulations(self, method: Method, most: int | None) -> int:
        slow = self.config.most_simulations.get(method.wrapping.estimator)
        return min(limit for limit in (self.config.simulations, most, slow) if limit)

    def method_on(self, generator: Generator, name: str, entry: Entry) -> Method:
        entry = merged(self.config.on_simulations.get(str(entry.get("estimator")), {}), entry)
        if entry.get("ranges") == "generator":
            if generator.decades:
                raise InputError(f"{name}: the ranges of a generator with decades do not hold.")
            entry["ranges"] = generator.ranges
        return parse_method(name, entry)


def expand(catalogue: Catalogue, choice: Choice, where: str) -> list[tuple[str, Entry, Entry]]:
    """(name, swept values, entry) for each point of a named or an inline entry."""
    if isinstance(choice, Mapping):
        inline = dict(choice)
        name = str(inline.pop("name", inline.get("extends", inline.get("estimator", "unnamed"))))
        changed = inline.keys() - {"extends", "sweep", "generator"}
        if (
            catalogue.section == "methods"
            and "name" not in choice
            and "extends" in choice
            and changed
        ):
            raise InputError(f"{where}: an entry that changes '{name}' needs a 'name' of its own.")
        points = _at(where, catalogue.expand_entry, name, inline)
    else:
        name = str(choice)
        points = _at(where, catalogue.expand, name)
    return [(_label(name, swept), swept, entry) for swept, entry in points]


@cache
def _check_feasible(generator: Generator) -> None:
    """Where the average community blows up, try one simulation now and not inside a job."""
    ranges, partners = generator.ranges, (generator.species - 1) * generator.connectance
    if partners * sum(ranges.cross_interaction) + sum(ranges.self_interaction) >= 0:
        from glvpinn.simulation.simulate import simulate

        simulate(generator, 0)


def _label(name: str, swept: Entry) -> str:
    values = " ".join(f"{key}={value}" for key, value in swept.items())
    return f"{name}[{values}]" if swept else name


def _at(where: str, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except InputError as error:
        raise InputError(f"{error} (in {where})") from None
