"""Manifests: CSV tables with a row for each recording, stretch or selection."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.core.labels import is_missing
from birdhmm.core.recording import CHANNEL, GUESS, UTTERANCE, Recording
from birdhmm.io.paths import locate
from birdhmm.io.tables.places import OWN_TIMES, TimeColumns, band_of, selection_box_of, time_columns
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import Row, channel_in, first_lines, possible_headers, read_table, write_table

_BAND = ("low_hz", "high_hz")
# How decode's tables of events and of notes begin.
_DETECTION_COLUMNS = [["path", "start_s", "end_s", "species", score, *_BAND] for score in ("confidence", "score")]


@dataclass(frozen=True)
class Listed:
    """A recording as an input listed it, with the place in that input for messages."""

    recording: Recording
    where: str
    missing: str = ""  # if the file is absent, the message that says so

    def labelled(self, label: str, **columns: str) -> "Listed":
        """A copy with another label, and with these manifest columns added."""
        recording = replace(self.recording, label=label, columns={**self.recording.columns, **columns})
        return replace(self, recording=recording)


def read_manifest(path: Path, selection: Selection, *, labelled: bool) -> Iterator[Listed]:
    """The rows that `selection` keeps. With `labelled`, a row without a label raises InputError."""
    if path.suffix.lower() == ".txt" and not any("path" in names for *_, names in possible_headers(first_lines(path))):
        raise InputError(
            f"{path}: not a manifest, which has a 'path' column, nor a Raven table, "
            "nor Audacity labels, which have a start, an end and a label with tabs between them and no quotes"
        )
    table = read_table(path)
    label_column = selection.label_source(table.columns, path)
    if labelled and label_column is None:
        raise InputError(f"{path}: no species or class column; name the label column with --label-column")
    if not table.rows:
        raise InputError(f"{path}: a header, but no recordings")
    times = time_columns(table, path)
    for row in table.rows:
        if not selection.keeps(row.cells, path):
            continue
        if table.columns[: len(_DETECTION_COLUMNS[0])] in _DETECTION_COLUMNS:
            row.cells.setdefault(GUESS, row.cells["species"])
        entry = listed_row(row, path.parent, "the manifest", label_column, labelled=labelled, times=times)
        yield replace(entry, recording=entry.recording.with_checked_label()) if selection.label_column else entry


def listed_row(
    row: Row, base: Path, base_name: str, label_column: str | None, *, labelled: bool, times: TimeColumns = OWN_TIMES
) -> Listed:
    """The recording of one manifest row. A row with a band becomes a selection.

    Relative paths start from `base`, which messages call `base_name`.
    """
    written = row.cells["path"]
    if not written or "\0" in written:
        raise InputError(f"{row.where}: {'the path is not text' if written else 'empty path'}")
    label = " ".join(row.cells[label_column].split()) if label_column else ""
    if labelled:
        require_filled(label, str(label_column), row.where)
    path, found = locate(written, base)
    hint = "" if os.path.isabs(written) else f" (paths are relative to {base_name})"
    name = row.cells.get(UTTERANCE) or row.cells.get("id", "")
    columns = {**row.cells, CHANNEL: str(channel)} if (channel := channel_in(row, CHANNEL)) else row.cells
    recording = Recording(path, label, name, *times.stretch(row), columns)
    if box := selection_box_of(row):
        recording = recording.with_selection_box(*box) if recording.is_stretch else recording.around(*box)
    elif any(map(row.cells.get, _BAND)):
        recording = replace(recording, columns={key: cell for key, cell in columns.items() if key not in _BAND})
        recording = recording.around(recording.start_s, recording.last_s, *band_of(row, *_BAND))
    return Listed(recording, row.where, "" if found else f"{row.where}: no such file: {written}{hint}")


def require_filled(label: str, column: str, where: str) -> None:
    """Raise InputError if a label is empty, or stands for a missing value as NA does."""
    if is_missing(label):
        fault = f"{column} is {label}, which stands for a missing value" if label else f"empty {column}"
        raise InputError(
            f"{where}: {fault}; write a species or background, or leave such rows out with --where '{column}!={label}'"
        )


def write_manifest(path: Path | None, recordings: Sequence[Recording]) -> None:
    """Write recordings with all their columns, so that `read_manifest` gives them back. None is standard output."""
    rows = []
    for recording in recordings:
        row: dict[str, object] = {"path": recording.path, "species": recording.label}
        row |= {
            name: value for name, value in recording.columns.items() if name not in (*row, "id", "start_s", "end_s")
        }
        if recording.id and UTTERANCE not in row:
            row["id"] = recording.id
        if recording.is_stretch:
            row |= {"start_s": recording.start_s, "end_s": recording.end_s}
        rows.append(row)
    columns = list(dict.fromkeys(name for row in rows for name in row))
    write_table(path, columns, ([row.get(name, "") for name in columns] for row in rows))


def with_file_stamp(recording: Recording) -> Recording:
    """A copy with the file's size and time of change as columns, so that a manifest changes when its audio does."""
    status = os.stat(recording.path) if os.path.exists(recording.path) else None
    stamp = {"bytes": str(status.st_size), "changed": f"{status.st_mtime:.3f}"} if status else {}
    return replace(recording, columns={**recording.columns, **stamp})
