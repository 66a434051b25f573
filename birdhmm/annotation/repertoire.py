"""A bird's repertoire: its syllable types, how long they are, and which follows which."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from birdhmm.annotation.syllables import Syllable, label_order, songs_of
from birdhmm.core.arrays import FloatArray, IntArray

PAUSE = "(pause)"  # the name of the last row and column of `transitions`


@dataclass(frozen=True)
class Repertoire:
    """The types in some recordings. In `transitions`, the last row and column stand for the pause between songs."""

    labels: Sequence[str]
    transitions: IntArray  # (types + 1, types + 1) how often the row's type is followed by the column's
    durations_s: FloatArray  # (types, 2) mean and standard deviation

    @classmethod
    def of(cls, recordings: Sequence[Sequence[Syllable]]) -> Self:
        """From each recording's syllables, in order of time."""
        lengths_s = defaultdict(list)
        for syllable in (syllable for own in recordings for syllable in own):
            lengths_s[syllable.label].append(syllable.end_s - syllable.start_s)
        labels = sorted(lengths_s, key=label_order)
        index, pause = {label: number for number, label in enumerate(labels)}, len(labels)
        counts = np.zeros((pause + 1, pause + 1), np.int64)
        for song in (song for own in recordings for song in songs_of(own)):
            order = [index[syllable.label] for syllable in song]
            np.add.at(counts, ([pause, *order], [*order, pause]), 1)
        return cls(labels, counts, np.array([(np.mean(lengths_s[name]), np.std(lengths_s[name])) for name in labels]))

    @property
    def counts(self) -> IntArray:
        """The number of syllables of each type."""
        return self.transitions[:-1].sum(axis=1)

    @property
    def shares(self) -> FloatArray:
        """`transitions` as shares of each row."""
        return self.transitions / self.transitions.sum(axis=1, keepdims=True)

    @property
    def entropies_bits(self) -> FloatArray:
        """The uncertainty of what follows each type, the end of the song included."""
        shares = self.shares[:-1]
        return (shares * np.log2(1 / np.where(shares, shares, 1))).sum(axis=1)

    @property
    def bigram(self) -> FloatArray:
        """`shares` with Witten-Bell smoothing, so that an order of syllables that was never seen is possible.

        The more different types have followed a type, the more of its probability goes to all types by their frequency.
        """
        counts = self.transitions
        frequency, kinds = counts.sum(axis=0) / counts.sum(), np.count_nonzero(counts, axis=1)[:, None]
        return (counts + kinds * frequency) / (counts.sum(axis=1, keepdims=True) + kinds)
