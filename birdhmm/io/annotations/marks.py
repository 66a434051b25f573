"""The types that every format of annotation file is read into."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.core.intervals import Box
from birdhmm.io.output.receipts import receipt_for, was_changed
from birdhmm.io.tables.places import TimeColumns, band_of
from birdhmm.io.tables.text import Row


class Author(Enum):
    """Who made an annotation file, which decides whether its labels may be trained on."""

    PERSON = auto()
    BIRDNET = auto()
    BIRDHMM = auto()  # an export that nobody has edited


@dataclass(frozen=True)
class Mark(Box):
    """One labelled box: a Raven selection, an Audacity label or a row of a table."""

    where: str  # its file and line, for messages
    path: str  # of its audio, if the file names it
    label: str
    cells: Mapping[str, str]  # its whole row
    channel: int = 0  # from 1; 0 if it is not of one channel

    @property
    def columns(self) -> dict[str, str]:
        """Its cells with the label as `species`, for --where."""
        return {**self.cells, "species": self.label}


@dataclass(frozen=True)
class Annotations:
    """The content of one annotation file."""

    path: Path
    marks: Sequence[Mark]
    author: Author
    audio: frozenset[str] = frozenset()  # the recordings that the file names, with marks or without

    @property
    def names_its_audio(self) -> bool:
        """Whether every mark names its recording, so that the file need not be paired with one by name."""
        return bool(self.audio) and all(mark.path for mark in self.marks)


class NoLabelsError(InputError):
    """A table marks sounds, but no column names them."""


def is_unedited_export(path: Path) -> bool:
    """Whether a file is still as birdhmm export wrote it, for formats whose content cannot show an edit."""
    return bool(receipt_for(path)) or (".birdhmm." in path.name and not was_changed(path))


def mark_of(row: Row, times: TimeColumns, band: tuple[str, str], label: str) -> Mark:
    """The mark of a row, with no audio path yet. `band` names the columns of the low and high frequency."""
    start_s, end_s = times.times_s(row)
    if start_s is None or end_s is None or end_s < start_s:
        raise InputError(f"{row.where}: needs a start time, and an end time that is not before it")
    return Mark(start_s, end_s, *band_of(row, *band), row.where, "", " ".join(label.split()), row.cells)
