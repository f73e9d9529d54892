"""Users' functions ask for states, fluxes, parameters and forcings by their argument names."""

import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

from glvpinn.core.errors import InputError, suggest

TIME = "t"
T = TypeVar("T")


def as_names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def listed(given: T | Iterable[T]) -> list[T]:
    """One series or penalty stands for a list of it."""
    return list(given) if isinstance(given, Iterable) else [given]


def asked_by(function: Callable[..., Any], offered: Iterable[str] = ()) -> tuple[str, ...]:
    """The arguments without defaults, and those of `offered` that it accepts: all, for `**`."""
    arguments = inspect.signature(function).parameters.values()
    named = [a for a in arguments if a.kind not in (a.VAR_KEYWORD, a.VAR_POSITIONAL)]
    takes_all = any(a.kind is a.VAR_KEYWORD for a in arguments)
    accepted = [name for name in offered if takes_all or any(a.name == name for a in named)]
    return tuple(dict.fromkeys([*(a.name for a in named if a.default is a.empty), *accepted]))


def require(names: Iterable[str], known: Collection[str], where: str, kind: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{where}: '{name}' is not among the {kind}. {suggest(name, known)}")
