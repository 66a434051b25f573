"""Read Kaldi data directories."""

import re
from collections.abc import Iterator
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.core.recording import CHANNEL
from birdhmm.io.tables.manifest import Listed, listed_row
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import Row, channel_in, read_text

_TO_THE_END = re.compile(r"-1([.,]0*)?(e[+-]?0+)?", re.IGNORECASE)


def read_kaldi(folder: Path, selection: Selection, *, labelled: bool) -> Iterator[Listed]:
    """The recordings of `wav.scp`, cut by `segments` if that is present. The speaker in `utt2spk` is the species."""
    files = _entries(folder / "wav.scp")
    labels = _entries(folder / "utt2spk") if labelled or (folder / "utt2spk").exists() else {}
    for where, value in files.values():
        if value.endswith("|"):
            raise InputError(f"{where}: commands in wav.scp are never run; list the audio file itself")
    if (folder / "segments").exists():
        rows = [_segment(name, *entry, files) for name, entry in _entries(folder / "segments").items()]
    else:
        rows = [Row(where, {"id": name, "path": value}) for name, (where, value) in files.items()]
    if not rows:
        raise InputError(f"{folder}: wav.scp or segments is empty")
    for row in rows:
        row.cells["species"] = labels.get(row.cells["id"], ("", ""))[1]
        if selection.keeps(row.cells, folder):
            if labelled and row.cells["id"] not in labels:
                raise InputError(f"{row.where}: {row.cells['id']} has no label in utt2spk")
            yield listed_row(row, Path(), "the working directory", "species", labelled=labelled)


def _segment(name: str, where: str, value: str, files: dict[str, tuple[str, str]]) -> Row:
    """A line of `segments` as a manifest row. An end of -1 is the end of the file, and channels count from 0."""
    file, *fields = value.split()
    if len(fields) not in (2, 3):
        raise InputError(
            f"{where}: expected an utterance, a recording from wav.scp, a start, an end and perhaps a channel"
        )
    if file not in files:
        raise InputError(f"{where}: {file} is not in wav.scp")
    end_s = "" if _TO_THE_END.fullmatch(fields[1]) else fields[1]
    cells = {"id": name, "path": files[file][1], "start_s": fields[0], "end_s": end_s}
    if channel := channel_in(Row(where, {"channel": "".join(fields[2:])}), "channel", first=0):
        cells[CHANNEL] = str(channel)
    return Row(where, cells)


def _entries(path: Path) -> dict[str, tuple[str, str]]:
    """The lines of a Kaldi table, as {key: (place for messages, value)}."""
    entries: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        where, fields = f"{path}, line {number}", line.strip().split(maxsplit=1)
        if len(fields) == 1:
            raise InputError(f"{where}: expected a name and a value")
        if fields and entries.setdefault(fields[0], (where, fields[1]))[1] != fields[1]:
            raise InputError(f"{where}: {fields[0]} is listed twice")
    return entries
