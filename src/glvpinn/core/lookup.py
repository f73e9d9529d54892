"""Find the taxon, subject or column that a typed name means."""

import re
import unicodedata
from collections.abc import Sequence

from glvpinn.core.errors import InputError, suggest


def loose(name: str) -> str:
    """A name without the differences that come from typing it again."""
    plain = unicodedata.normalize("NFKC", name).replace("_", " ").casefold()
    # pandas writes mouse 1 as 1.0 in a column with gaps.
    return re.sub(r"\.$|(?<=\d)\.0$", "", " ".join(plain.split()))


def find(name: str, choices: Sequence[str]) -> str | None:
    """The one choice that `name` means, if need be in another letter case or spacing."""
    if name in choices:
        return name
    wanted = loose(name)
    close = [choice for choice in choices if loose(choice) == wanted]
    return close[0] if len(close) == 1 else None


def look_up(name: str, choices: Sequence[str], where: str, noun: str) -> str:
    if (found := find(name, choices)) is None:
        raise InputError(f"{where}: there is no {noun} '{name}'. {suggest(name, choices)}")
    return found
