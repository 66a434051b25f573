"""Read Raven selection tables, whether from a person, from BirdNET-Analyzer or from birdhmm export."""

import re
from dataclasses import replace
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.io.annotations.marks import Annotations, Author, Mark, mark_of
from birdhmm.io.annotations.tabular import annotations_of, is_birdnet, label_column, with_audio
from birdhmm.io.tables.places import TimeColumns
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import Row, Table, channel_in, column_key, number_in, read_table

BEGIN = "begin_time_(s)"
EXPORTED = "Exported As"  # a copy of the exported label, which shows whether Annotation or Species was corrected
_EXPORTED = column_key(EXPORTED)
_TIMES, _BAND, _OFFSET = TimeColumns(BEGIN, "end_time_(s)"), ("low_freq_(hz)", "high_freq_(hz)"), "file_offset_(s)"


def read_raven(path: Path, selection: Selection) -> Annotations:
    """One mark for each selection, with times counted from the start of its own audio file."""
    table = read_table(path, key_column=BEGIN, plain_tabs=True)
    exported, birdnet = _is_export(table), is_birdnet(table)
    if exported and not selection.label_column:
        labels = [_corrected(row) for row in table.rows]
    else:
        column = label_column(table, selection, path)
        labels = [row.cells.get(column, "") for row in table.rows]
    marks = with_audio(
        [mark_of(row, _TIMES, _BAND, label) for row, label in zip(table.rows, labels, strict=True)], path
    )
    if _OFFSET not in table.columns and len({mark.path for mark in marks} - {""}) > 1:
        raise InputError(f"{path}: covers several files, so it needs the measurement File Offset (s)")
    selections: dict[object, Mark] = {}
    for row, mark in zip(table.rows, marks, strict=True):
        if mark.path and (offset_s := number_in(row, _OFFSET)) is not None:
            mark = replace(mark, start_s=offset_s, end_s=round(offset_s + mark.end_s - mark.start_s, 9))
        if not birdnet:  # which mixes the channels, and always writes 1
            mark = replace(mark, channel=channel_in(row, "channel"))
        key = row.cells.get("selection") or row.where, mark.path, mark.start_s
        selections[key] = _merged_rows(selections.get(key, mark), mark)
    author = Author.BIRDNET if birdnet else Author.BIRDHMM if exported and _is_unedited(table) else Author.PERSON
    return annotations_of(path, list(selections.values()), author)


def _merged_rows(first: Mark, mark: Mark) -> Mark:
    """One mark from two rows of a selection.

    Raven writes a row for each view and channel, and only a spectrogram view's row has the frequencies.
    """
    if first.label and mark.label and first.label != mark.label:
        raise InputError(f"{mark.where}: the same selection is labelled {first.label} in {first.where}")
    kept = mark if mark.cells.get("view", "").casefold().startswith("spectrogram") else first
    return replace(kept, label=first.label or mark.label, channel=mark.channel if mark.channel == first.channel else 0)


def _is_export(table: Table) -> bool:
    """Whether birdhmm export wrote the table. One without the EXPORTED column is known by its last three."""
    if not {"annotation", "species"} <= set(table.columns):
        return False
    if _EXPORTED in table.columns:
        return True
    scores = [row.cells.get("confidence", "") for row in table.rows]
    return table.columns[-3:] == ["annotation", "species", "confidence"] and any(
        re.fullmatch(r"0[.,]\d+|1[.,]0+", score) for score in scores
    )


def _corrections(row: Row) -> set[str]:
    """The labels in an exported row that differ from what was written. Tracks and syllables were written numbered."""
    written, annotation = row.cells.get(_EXPORTED, row.cells["species"]), row.cells["annotation"]
    numbered = re.fullmatch(rf"(track|{re.escape(written)}) \d+", annotation)
    return {row.cells["species"], written if numbered else annotation} - {written}


def _corrected(row: Row) -> str:
    """The label of an exported row, with a person's correction in either label column."""
    corrections = _corrections(row)
    if len(corrections - {""}) > 1:
        raise InputError(
            f"{row.where}: Annotation says {row.cells['annotation']} and Species says {row.cells['species']}; "
            "make them agree, or choose one with --label-column"
        )
    return max(corrections, default=row.cells["species"])


def _is_unedited(table: Table) -> bool:
    """No label was changed or added, and no gap in the numbering shows that a selection was deleted."""
    numbers = {number_in(row, "selection") for row in table.rows}
    return not any(map(_corrections, table.rows)) and numbers == set(range(1, len(numbers) + 1))
