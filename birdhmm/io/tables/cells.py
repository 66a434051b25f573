"""Numbers in the cells of a table."""

import math
import re

from birdhmm.core.errors import InputError
from birdhmm.io.tables.text import Row

_MAX_NUMBER = 1e9
_ONE_MARK = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")  # the mark may part decimals or thousands
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' \u00a0\u202f])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


def number_in(row: Row, column: str) -> float | None:
    """A number from 0 up, with a decimal point or comma. None for an empty cell."""
    if not (text := row.cells.get(column, "")):
        return None
    digits = text
    if mark := _ONE_MARK.fullmatch(text):
        if mark[1] != row.decimal_mark:
            readings = f"{text.replace(mark[1], row.decimal_mark)} or {text.replace(mark[1], '')}"
            raise InputError(f"{row.where}: {column} {text} is ambiguous; write {readings}")
    elif grouped := _GROUPED.fullmatch(text):
        digits = text.replace(grouped[1], "")
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < _MAX_NUMBER:
        raise InputError(f"{row.where}: {column} must be a number, 0 or more, not {text}")
    return value


def channel_in(row: Row, column: str, *, first: int = 1) -> int:
    """A channel counted from 1, where the table counts from `first`. 0 for an empty cell."""
    if (number := number_in(row, column)) is None:
        return 0
    if number < first or not number.is_integer():
        raise InputError(f"{row.where}: {column} must be a whole number from {first}, not {row.cells[column]}")
    return int(number) - first + 1
