"""Choose recordings by their manifest columns: `--where fold=1,2` and `--label-column`."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Self

from birdhmm.core.errors import UsageError, nearest
from birdhmm.core.labels import BACKGROUND, UNKNOWN, label_key
from birdhmm.io.tables.text import column_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Condition:
    """One --where option: a column, and the values that it must have or, if negated, must not."""

    column: str
    values: tuple[str, ...]  # the text as given, and then its parts between commas
    negated: bool
    seen: dict[str, str] = field(default_factory=dict, compare=False)  # the cells tested so far, by _comparable

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `column=a,b` or `column!=a,b`. Raises UsageError for anything else."""
        name, equals, values = text.partition("=")
        if not equals or not name.rstrip("!").strip():
            raise UsageError(f"--where {text}: write column=value,value or column!=value")
        return cls(column_key(name.removesuffix("!")), (values, *values.split(",")), name.endswith("!"))

    def holds(self, cell: str) -> bool:
        """Whether a cell meets the condition. The cell is remembered for `unseen`."""
        self.seen.setdefault(key := _comparable(cell), cell)
        return (key in map(_comparable, self.values)) != self.negated

    def unseen(self) -> list[str]:
        """The values that no cell has had, and so may be misspelt. Empty, unknown and background need not occur."""
        if not self.seen or _comparable(self.values[0]) in self.seen:
            return []
        return [value for value in self.values[1:] if _comparable(value) not in (*self.seen, "", UNKNOWN, BACKGROUND)]

    def __str__(self) -> str:
        return f"--where {self.column}{'!' * self.negated}={self.values[0]}"


@dataclass(frozen=True)
class Selection:
    """Which rows of an input to use, and where their labels come from. The default keeps every row."""

    conditions: tuple[Condition, ...] = ()
    label_column: str | None = None
    labels_from: str | None = None  # in a folder that has both: "folders" or "annotations"

    def keeps(self, columns: Mapping[str, str], source: object) -> bool:
        """Whether a row meets every condition. Raises UsageError, naming `source`, if it lacks a column."""
        for condition in self.conditions:
            require_column(condition.column, columns, source)
        held = [condition.holds(columns[condition.column]) for condition in self.conditions]  # each sees every row
        return all(held)

    def require_values(self, *, strict: bool = True) -> None:
        """Raise UsageError for a --where value that no row had. Call it after every row has been through `keeps`.

        Without `strict` it only warns. That suits results, in which a species may well have no detection.
        """
        for condition in self.conditions:
            for value in condition.unseen():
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


def _comparable(text: str) -> str:
    """Cells compare as labels do, and a spreadsheet's 1.0, 1,00 or 01 is 1."""
    whole, _, fraction = text.strip().replace(",", ".").partition(".")
    if whole.isdecimal() and fraction in ("", "0", "00"):
        return whole.lstrip("0") or "0"
    return label_key(text)
