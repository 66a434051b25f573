"""Syllables, and the songs that they make up."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from birdhmm.core.intervals import Interval

SONG_PAUSE_S = 0.5  # a longer silence ends a song
SONG_SYLLABLES = 5  # a shorter run may be calls or knocks


@dataclass(frozen=True)
class Syllable(Interval):
    """A syllable that a person marked, or that the annotator found. Its label is text, exactly as written."""

    label: str
    score: float | None = None

    def later(self, by_s: float) -> "Syllable":
        """A copy that is moved in time."""
        return Syllable(self.start_s + by_s, self.end_s + by_s, self.label, self.score)


def songs_in(syllables: Iterable[Syllable]) -> Iterator[Iterator[Syllable]]:
    """Divide a stream of one recording's syllables, which are in order of time, at the pauses."""
    number, reached_s = 0, 0.0

    def song_number(syllable: Syllable) -> int:
        nonlocal number, reached_s
        number, reached_s = number + (syllable.start_s - reached_s > SONG_PAUSE_S), syllable.end_s
        return number

    return (song for _, song in groupby(syllables, song_number))


def songs_of(syllables: Iterable[Syllable]) -> list[list[Syllable]]:
    """`songs_in`, as lists."""
    return list(map(list, songs_in(syllables)))


def label_order(label: str) -> tuple[str, str]:
    """A sort key that puts 2 before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), label), label
