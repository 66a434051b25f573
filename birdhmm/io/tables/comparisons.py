"""Comparisons of a column with a number or a date, as in `--where 'confidence>0.2'`."""

import math
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from birdhmm.core.errors import InputError, UsageError
from birdhmm.core.labels import is_missing
from birdhmm.eval.effort import DAY_S, clock_seconds
from birdhmm.io.tables.text import column_key

COMPARISON = re.compile(r"([^<>=]*)(<=|>=|<|>)([^=]*)")  # the column, the sign and the bound
_SIGNS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].+)?")


@dataclass(frozen=True)
class Comparison:
    """A bound on a column. A date is held as `clock_seconds`, and a date with no time stands for all of its day."""

    text: str  # as the user wrote it
    sign: str
    bound: float
    step_s: int = 0  # of a date: a day or a second, to which cells are rounded down. It is 0 for a number

    @classmethod
    def parse(cls, column: str, sign: str, bound: str) -> Self:
        """Raises UsageError if the bound is neither a number nor a date, or is a confidence outside 0 to 1."""
        text, bound = f"{column}{sign}{bound}", bound.strip()
        if (time_s := _time_s(bound)) is not None:
            return cls(text, sign, time_s, 1 if bound[len("2024-05-01") :] else DAY_S)
        if len(numbers := readings(bound, "")) != 1:
            raise UsageError(
                f"--where '{text}': after {sign} write one number, such as 0.2 or 5500, or a date, such as 2024-05-01"
            )
        if column_key(column) == "confidence" and not 0 <= numbers[0] <= 1:
            raise UsageError(f"--where '{text}': confidence runs from 0 to 1")
        return cls(text, sign, numbers[0])

    @property
    def is_lower_bound(self) -> bool:
        """Whether the sign is > or >=."""
        return self.sign.startswith(">")

    @property
    def span(self) -> tuple[float, float]:
        """The start and end of the values that pass."""
        edge = self.bound + self.step_s * (self.sign in (">", "<="))
        return (edge, math.inf) if self.is_lower_bound else (-math.inf, edge)

    def holds(self, cell: str, source: object, decimal_mark: str) -> bool:
        """Whether a cell passes. An empty or missing one does not.

        Raises InputError, naming `source`, for text, and for a number such as 5,500 if `decimal_mark` is empty and its
        two readings give different answers.
        """
        if self.step_s:
            values = [] if (time_s := _time_s(cell)) is None else [time_s // self.step_s * self.step_s]
        else:
            values = readings(cell, decimal_mark)
        if not (values or is_missing(cell)):
            wanted = "dates written as 2024-05-01T05:30:00" if self.step_s else "numbers"
            raise InputError(f"{source}: {self} compares {wanted}, but a row has {cell}")
        if len(answers := {_SIGNS[self.sign](value, self.bound) for value in values}) > 1:
            raise InputError(f"{source}: {cell} is ambiguous for {self}; write {values[0]:g} or {values[1]:g}")
        return any(answers)

    def __str__(self) -> str:
        return f"--where '{self.text}'"


def readings(text: str, decimal_mark: str) -> list[float]:
    """The numbers, of either sign, that a cell may mean: none for text, and two for 5,500 unless commas are decimal."""
    if not _NUMBER.fullmatch(text := text.strip()):
        return []
    value = float(text.replace(",", "."))
    if (mark := _MAYBE_THOUSANDS.fullmatch(text)) and mark[1] != (decimal_mark or "."):
        return [value, float(text.replace(mark[1], ""))]
    return [value] if math.isfinite(value) else []


def _time_s(text: str) -> float | None:
    if _ISO_DATE.fullmatch(text):
        with suppress(ValueError):
            return clock_seconds(datetime.fromisoformat(text))
    return None
