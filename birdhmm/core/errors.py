"""Faults that a user can mend. Each message is one line that names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """A file, or its content, cannot be used."""


class UsageError(InputError):
    """An option or a setting is wrong."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that `word` most probably misspells."""
    return "".join(get_close_matches(word, list(choices), n=1, cutoff=0))
