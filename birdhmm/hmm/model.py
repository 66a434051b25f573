"""The HMM, and the sequences that it describes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, offsets_of, rows_of
from birdhmm.hmm.gaussians import Mixtures


@dataclass(frozen=True)
class Hmm:
    """Left to right, with no skips. A path starts in the first state and ends by leaving the last."""

    stay: FloatArray  # (states,) probability of a self-transition; the remainder moves on
    emissions: Mixtures

    @property
    def states(self) -> int:
        return len(self.stay)

    @property
    def components(self) -> int:
        return self.emissions.weights.shape[1]

    @property
    def log_transitions(self) -> tuple[FloatArray, FloatArray]:
        """Of staying, and of moving on."""
        return np.log(self.stay), np.log1p(-self.stay)


@dataclass(frozen=True)
class Sequences:
    frames: FloatArray  # (frames of all sequences, dimensions)
    offsets: IntArray  # (sequences + 1,)

    @classmethod
    def stack(cls, sequences: Sequence[FloatArray]) -> Self:
        return cls(np.concatenate(sequences), offsets_of([len(sequence) for sequence in sequences]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> FloatArray:
        return self.frames[self.offsets[index] : self.offsets[index + 1]]

    @property
    def lengths(self) -> IntArray:
        return np.diff(self.offsets)

    def take(self, chosen: IntArray) -> "Sequences":
        return Sequences(self.frames[rows_of(self.offsets, chosen)], offsets_of(self.lengths[chosen]))
