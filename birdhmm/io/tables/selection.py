"""Choose rows by their columns: `--where fold=1,2`, `--where 'confidence>0.2'` and `--label-column`."""

import logging
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

from birdhmm.core.errors import UsageError, nearest
from birdhmm.core.labels import BACKGROUND, UNKNOWN, label_key
from birdhmm.io.tables.comparisons import COMPARISON, Comparison
from birdhmm.io.tables.text import column_key

log = logging.getLogger(__name__)
CONFIDENCE = "confidence"


@dataclass(frozen=True)
class Condition:
    """One --where option: a column, and either the values that it must have (or not, if negated) or a comparison."""

    column: str
    values: tuple[str, ...]  # the text as given, and then its parts between commas
    negated: bool
    seen: dict[str, str] = field(default_factory=dict, compare=False)  # the cells tested so far, by _comparable
    comparison: Comparison | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `column=a,b`, `column!=a,b` or `column>1`, also with <, >= or <=. Raises UsageError for all else."""
        if (match := COMPARISON.fullmatch(text)) and match[1].strip():
            return cls(column_key(match[1]), (match[3],), False, comparison=Comparison.parse(*match.groups()))
        name, equals, values = text.partition("=")
        if not equals or not name.rstrip("!<>").strip():
            raise UsageError(
                f"--where {text}: write column=value,value or column!=value, "
                "or a comparison such as 'confidence>0.2', in quotes so that the shell leaves it alone"
            )
        return cls(column_key(name.removesuffix("!")), (values, *values.split(",")), name.endswith("!"))

    @property
    def is_threshold(self) -> bool:
        """Whether it is a lower bound on confidence, which in results takes the place of the model's threshold."""
        return self.column == CONFIDENCE and self.comparison is not None and self.comparison.is_lower_bound

    def holds(self, cell: str, source: object = "", decimal_mark: str = "") -> bool:
        """Whether a cell meets the condition. The cell is remembered for `unseen`.

        `source` and `decimal_mark` are as for `Comparison.holds`.
        """
        if self.comparison:
            return self.comparison.holds(cell, source, decimal_mark)
        self.seen.setdefault(key := _comparable(cell), cell)
        return (key in map(_comparable, self.values)) != self.negated

    def unseen(self) -> list[str]:
        """The values that no cell has had, and so may be misspelt. Empty, unknown and background need not occur."""
        if not self.seen or _comparable(self.values[0]) in self.seen:
            return []
        return [value for value in self.values[1:] if _comparable(value) not in (*self.seen, "", UNKNOWN, BACKGROUND)]

    def __str__(self) -> str:
        return str(self.comparison or f"--where {self.column}{'!' * self.negated}={self.values[0]}")


@dataclass(frozen=True)
class Selection:
    """Which rows of an input to use, and where their labels come from. The default keeps every row."""

    conditions: tuple[Condition, ...] = ()
    label_column: str | None = None
    labels_from: str | None = None  # in a folder that has both: "folders" or "annotations"

    def keeps(self, columns: Mapping[str, str], source: object, decimal_mark: str = "") -> bool:
        """Whether a row meets every condition. Raises UsageError, naming `source`, if it lacks a column.

        `decimal_mark` is that of the row's table, if it is known.
        """
        for condition in self.conditions:
            require_column(condition.column, columns, source)
        held = [c.holds(columns[c.column], source, decimal_mark) for c in self.conditions]  # each sees every row
        return all(held)

    def only(self, wanted: Callable[[Condition], bool]) -> Self:
        """A copy with just the conditions that are `wanted`."""
        return replace(self, conditions=tuple(filter(wanted, self.conditions)))

    def require_values(self, *, strict: bool = True) -> None:
        """Raise UsageError for a --where value that no row had. Call it after every row has been through `keeps`.

        Without `strict` it only warns. That suits results, in which a species may well have no detection.
        """
        for condition in self.conditions:
            for value in condition.unseen():
                if mistyped := re.fullmatch(r"([<>=]) *(-?[\d.]+)", value):  # as in => and ==
                    meant = f"{condition.column}{mistyped[1].strip('=')}={mistyped[2]}"
                    raise UsageError(f"{condition}: write --where '{meant}'")
                near = condition.seen[nearest(_comparable(value), condition.seen)] or "an empty cell"
                message = f"no recording matches --where {condition.column}={value}; the nearest value is {near}"
                if strict:
                    raise UsageError(message)
                log.warning("%s", message)

    def label_source(self, columns: Collection[str], source: object) -> str | None:
        """The name of the column that holds the label, if there is one."""
        if self.label_column:
            return require_column(column_key(self.label_column), columns, source)
        return next((name for name in ("species", "class") if name in columns), None)

    def nothing_chosen(self) -> UsageError:
        """The error to raise when no row was kept."""
        return UsageError(f"no recording matches {' '.join(map(str, self.conditions))}")


def require_column(name: str, columns: Collection[str], source: object) -> str:
    """Return `name` if it is among the columns, or else raise UsageError with the nearest one."""
    if name not in columns:
        hint = f"; the nearest is {nearest(name, columns)}" if columns else ""
        raise UsageError(f"{source}: no column {name}{hint}")
    return name


@lru_cache(maxsize=4096)
def _comparable(text: str) -> str:
    """Cells compare as labels do, and a spreadsheet's 1.0, 1,00 or 01 is 1."""
    whole, _, fraction = text.strip().replace(",", ".").partition(".")
    if whole.isdecimal() and fraction in ("", "0", "00"):
        return whole.lstrip("0") or "0"
    return label_key(text)
