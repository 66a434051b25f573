"""Read annotation tables with a header, such as BirdNET-Analyzer's CSV. The Raven reader builds on this."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.io.annotations.marks import Annotations, Author, Mark, NoLabelsError, is_unedited_export, mark_of
from birdhmm.io.paths import relocate
from birdhmm.io.tables.places import time_columns
from birdhmm.io.tables.selection import Selection, require_column
from birdhmm.io.tables.text import Table, column_key, read_table

# Columns that may hold the label, and the audio's path, each in order of preference.
_LABEL_NAMES = ("species", "class", "annotation", "label", "common_name", "species_code", "scientific_name")
_AUDIO_NAMES = (
    *("begin_path", "begin_file", "file", "filepath", "file_path", "filename", "file_name", "in_file"),
    "notated_path",  # crowsetta's
)
# Columns that never hold the label.
_MEASUREMENT = re.compile(
    r"selection|view|channel|confidence|score|(low|high)_hz|(begin|end)_(path|file|date|.*time|hour)|.*\(.*\)"
)
_NO_CALL = "nocall"  # the row that BirdNET writes for a recording in which it found nothing


def read_timed_table(path: Path, start_column: str, selection: Selection) -> Annotations:
    """One mark a row. The header is the first line that has `start_column`."""
    table = read_table(path, key_column=start_column)
    times = time_columns(table, path)
    column = label_column(table, selection, path, besides=(times.start, times.end, times.duration))
    marks = [mark_of(row, times, ("low_hz", "high_hz"), row.cells.get(column, "")) for row in table.rows]
    author = Author.BIRDNET if is_birdnet(table) else Author.BIRDHMM if is_unedited_export(path) else Author.PERSON
    return annotations_of(path, with_audio(marks, path), author)


def is_birdnet(table: Table) -> bool:
    """Whether the table has the columns of BirdNET-Analyzer's results."""
    columns = set(table.columns)
    return {"common_name", "confidence"} <= columns and bool(columns & {"species_code", "scientific_name"})


def label_column(table: Table, selection: Selection, path: Path, *, besides: Sequence[str] = ()) -> str:
    """The column of labels: the one named by --label-column, a usual name, or the only column that could be.

    `besides` are columns known to be something else. Raises InputError if there are several candidates, and
    NoLabelsError if there are rows but no candidate.
    """
    if selection.label_column:
        return require_column(column_key(selection.label_column), table.columns, path)
    names = (name for name in table.columns if name not in (*besides, *_AUDIO_NAMES))
    filled = [name for name in names if not _MEASUREMENT.fullmatch(name) and any(row.cells[name] for row in table.rows)]
    choices = [name for name in _LABEL_NAMES if name in filled][:1] or filled
    if len(choices) > 1:
        raise InputError(f"{path}: the label could be {' or '.join(choices)}; name the column with --label-column")
    if table.rows and not choices:
        raise NoLabelsError(f"{path}: no column holds labels; name the column with --label-column")
    return "".join(choices)


def with_audio(marks: Sequence[Mark], path: Path) -> list[Mark]:
    """The marks with `path` set to the recording that each row names, looked for from the table at `path`.

    Raises InputError if two different recordings, since moved, would be taken for the same file.
    """
    written = [_written_path(mark) for mark in marks]
    found = {name: relocate(name, path.parent) for name in dict.fromkeys(written) if name}
    first_names: dict[str, str] = {}
    for name, audio in found.items():
        first = first_names.setdefault(audio, name)
        shorter, longer = sorted((f"/{text}".replace("\\", "/").replace("/./", "/") for text in (first, name)), key=len)
        if not longer.endswith(shorter) and not all(Path(path.parent, text).exists() for text in (first, name)):
            raise InputError(f"{path}: both {first} and {name} would be {audio}; keep the audio in its subfolders")
    return [replace(mark, path=found.get(name, "")) for mark, name in zip(marks, written, strict=True)]


def annotations_of(path: Path, marks: Sequence[Mark], author: Author) -> Annotations:
    """Collect marks as a file's annotations. BirdNET's `nocall` rows name a recording but mark nothing."""
    audio = frozenset(mark.path for mark in marks if mark.path)
    if author is Author.BIRDNET:
        marks = [mark for mark in marks if mark.label != _NO_CALL]
    return Annotations(path, marks, author, audio)


def _written_path(mark: Mark) -> str:
    cells = mark.cells
    name = next(filter(None, map(cells.get, _AUDIO_NAMES)), "")
    if "\0" in name:
        raise InputError(f"{mark.where}: the path is not text")
    folders = (cells.get("indir"), cells.get("folder")) if cells.get("in_file") else ()  # Kaleidoscope's layout
    return "/".join(filter(None, (*folders, name)))
