"""Tables of syllables over many recordings: a person's manifest, or the results of annotate."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from birdhmm.annotation.syllables import Syllable
from birdhmm.core.errors import InputError
from birdhmm.core.recording import CHANNEL, GUESS
from birdhmm.io.annotations.marks import Annotations, Author, mark_of
from birdhmm.io.annotations.textgrid import is_textgrid
from birdhmm.io.paths import AUDIO_SUFFIXES, locate
from birdhmm.io.tables.places import named_times, time_columns
from birdhmm.io.tables.selection import Selection, require_column
from birdhmm.io.tables.text import channel_in, column_key, first_lines, possible_headers, read_table, write_table

SCORE = "score"
COLUMNS = ("path", "start_s", "end_s", "label", SCORE, CHANNEL)
LABEL_COLUMNS = ("label", "syllable", "annotation")  # in order of preference; a species is the bird's, not a syllable's
_MAYBE_LABELS = ("type", "class", "species")


def holds_syllables(path: Path) -> bool:
    """Whether a file is a TextGrid, or a table with times and a `label` column that names no species."""
    if not path.is_file() or path.suffix.lower() in AUDIO_SUFFIXES:
        return False
    headers = (names for *_, names in possible_headers(first_lines(path)) if "label" in names)
    return is_textgrid(path) or any(
        not {"species", GUESS, "verdict"} & set(names) and named_times(names, path).start for names in headers
    )


def _label_column(columns: Collection[str], selection: Selection, path: Path) -> str:
    """The column that --label-column names, or else the first of LABEL_COLUMNS that is there, or else empty."""
    if selection.label_column:
        return require_column(column_key(selection.label_column), columns, path)
    return next((name for name in LABEL_COLUMNS if name in columns), "")


def read_syllable_table(path: Path, selection: Selection) -> Annotations | None:
    """The marks of a table with a `path` column, or None for any other file, such as a list of recordings."""
    if not any("path" in names for *_, names in possible_headers(first_lines(path))):
        return None
    table = read_table(path)
    times = time_columns(table, path)
    if not (times.start and (times.end or times.duration)):
        return None
    if not (column := _label_column(table.columns, selection, path)):
        if doubtful := [name for name in _MAYBE_LABELS if name in table.columns]:
            raise InputError(
                f"{path}: times, but no label column; if the rows are syllables, give --label-column {doubtful[0]}, "
                "and if they are stretches of song to learn from, --no-labels"
            )
        return None
    located = cache(lambda written: locate(written, path.parent)[0])
    marks = []
    for row in table.rows:
        if not row.cells["path"] or "\0" in row.cells["path"]:
            raise InputError(f"{row.where}: needs the path of a recording")
        mark = mark_of(row, times, ("", ""), row.cells[column])
        marks.append(replace(mark, path=located(row.cells["path"]), channel=channel_in(row, CHANNEL)))
    return Annotations(path, marks, Author.PERSON, frozenset(mark.path for mark in marks))


def syllable_rows(audio: str, channel: int, syllables: Iterable[Syllable]) -> Iterator[Sequence[object]]:
    """Rows under COLUMNS. A channel of 0 stands for all."""
    for syllable in syllables:
        score = "" if syllable.score is None else round(syllable.score, 2)
        yield audio, f"{syllable.start_s:.4f}", f"{syllable.end_s:.4f}", syllable.label, score, channel or ""


def write_onsets(path: Path | None, syllables: Sequence[Syllable]) -> None:
    """Write one recording's syllables as the table that crowsetta and vak call simple-seq."""
    write_table(path, ("onset_s", "offset_s", "label"), ((own.start_s, own.end_s, own.label) for own in syllables))
