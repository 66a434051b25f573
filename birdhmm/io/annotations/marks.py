"""What every kind of annotation file is read into."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.core.intervals import Box
from birdhmm.io.tables.places import TimeColumns, band_of
from birdhmm.io.tables.text import Row


class Author(Enum):
    PERSON = auto()
    BIRDNET = auto()
    BIRDHMM = auto()  # an export that nobody has edited


@dataclass(frozen=True)
class Mark(Box):
    """One selection or label."""

    where: str
    path: str  # of its audio, if the file names it
    label: str
    cells: Mapping[str, str]
    channel: int = 0  # from 1; 0 if it is not of one channel

    @property
    def columns(self) -> dict[str, str]:
        """What --where sees."""
        return {**self.cells, "species": self.label}


@dataclass(frozen=True)
class Annotations:
    path: Path
    marks: Sequence[Mark]
    author: Author
    audio: frozenset[str] = frozenset()  # the recordings that the file names, with marks or without

    @property
    def names_its_audio(self) -> bool:
        return bool(self.audio) and all(mark.path for mark in self.marks)


class NoLabelsError(InputError):
    """A table marks sounds, but no column names them."""


def mark_of(row: Row, times: TimeColumns, band: tuple[str, str], label: str) -> Mark:
    start_s, end_s = times.times_s(row)
    if start_s is None or end_s is None or end_s < start_s:
        raise InputError(f"{row.where}: needs a start time, and an end time that is not before it")
    return Mark(start_s, end_s, *band_of(row, *band), row.where, "", " ".join(label.split()), row.cells)
