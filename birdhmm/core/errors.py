"""Errors that a user can fix. Each message is one line that names the cause."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TypeVar

Entry = TypeVar("Entry")


class InputError(Exception):
    """A file, or its content, cannot be used."""


class UsageError(InputError):
    """An option or a setting is wrong."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that `word` most probably misspells."""
    return "".join(get_close_matches(word, list(choices), n=1, cutoff=0))


def chosen(table: Mapping[str, Entry], name: str, setting: str) -> Entry:
    """The entry of `table` that `name` selects, or a UsageError that names `setting` and its valid values."""
    if name not in table:
        raise UsageError(f"{setting} should be one of {', '.join(table)}, not {name or 'empty'}")
    return table[name]
