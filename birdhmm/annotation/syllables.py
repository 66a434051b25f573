"""Syllables, and the songs that they make up."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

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


def songs_of(syllables: Iterable[Syllable]) -> list[list[Syllable]]:
    """Divide one recording's syllables, which are in order of time, at the pauses."""
    songs: list[list[Syllable]] = []
    for syllable in syllables:
        if not songs or syllable.start_s - songs[-1][-1].end_s > SONG_PAUSE_S:
            songs.append([])
        songs[-1].append(syllable)
    return songs


def label_order(label: str) -> tuple[str, str]:
    """A sort key that puts 2 before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), label), label
