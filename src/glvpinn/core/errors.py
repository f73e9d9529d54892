"""The error that users can mend themselves."""

from collections.abc import Iterable
from difflib import get_close_matches

from glvpinn.core.words import listing


class InputError(ValueError):
    """Bad data or settings. The message names the place, the cause and the remedy."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for a name that is not among `choices`."""
    names = {name.lower(): name for name in sorted(choices)}
    if close := get_close_matches(word.lower(), names, n=1):
        return f"Did you mean '{names[close[0]]}'?"
    return f"Choose from: {listing(names.values(), 40)}." if names else "There are none."
