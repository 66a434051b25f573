"""Tables of which sound sources are active when: the results of enumerate, and references for scoring."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from birdhmm.core.errors import InputError
from birdhmm.core.labels import names_a_species
from birdhmm.io.paths import locate
from birdhmm.io.tables.places import SELECTION_TIMES, time_columns
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import read_table, write_table
from birdhmm.sources.activity import Stretch

STRETCH_COLUMNS = ("path", "start_s", "end_s", "count", "sources")


@dataclass(frozen=True)
class SourceTable:
    """The labelled stretches of each file."""

    files: dict[str, list[Stretch]]  # by resolved path; a row without an end has end_s = inf
    timed: bool  # every row has an end, so the table can be scored by segment


def write_stretches(path: Path | None, files: Iterable[tuple[str, Sequence[Stretch]]]) -> None:
    """Write pairs of a file's path and its stretches."""
    write_table(path, STRETCH_COLUMNS, (stretch_cells(name, part) for name, stretches in files for part in stretches))


def stretch_cells(name: str, part: Stretch) -> tuple[object, ...]:
    """The cells of STRETCH_COLUMNS, with the sources joined by `+`."""
    return name, round(part.start_s, 4), round(part.end_s, 4), len(part.sources), "+".join(part.sources)


def read_stretches(path: Path, base: Path, selection: Selection, *, species: bool = False) -> SourceTable:
    """A table with a `sources` column, or with one class a row. Relative paths start from `base`.

    With `species`, a row that names none, such as background, says only that its file belongs to the table.
    """
    table = read_table(path)
    column = (
        "sources"
        if "sources" in table.columns and not selection.label_column
        else selection.label_source(table.columns, path)
    )
    if column is None:
        raise InputError(f"{path}: no sources or class column; name the label column with --label-column")
    files: dict[str, list[Stretch]] = {}
    times = time_columns(table, path)
    resolved = cache(lambda written: os.path.realpath(locate(written, base)[0]))
    for row in table.rows:
        if selection.keeps(row.cells, path):
            start_s, end_s = (SELECTION_TIMES if row.cells.get(SELECTION_TIMES.start) else times).stretch(row)
            names = tuple(filter(None, map(str.strip, row.cells[column].split("+"))))
            stretch = Stretch(start_s, np.inf if end_s is None else end_s, names)
            own = files.setdefault(resolved(row.cells["path"]), [])
            if not species or end_s is not None or any(map(names_a_species, names)):
                own.append(stretch)
    selection.require_values()
    if not files:
        raise selection.nothing_chosen() if table.rows else InputError(f"{path}: a header, but no rows")
    ends_s = [part.end_s for parts in files.values() for part in parts]
    return SourceTable(files, max(ends_s, default=np.inf) < np.inf)
