"""The HMM type, and its observation sequences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, offsets_of, rows_of
from birdhmm.hmm.gaussians import Mixtures


@dataclass(frozen=True)
class Hmm:
    """A left-to-right GMM-HMM with no skips. A path starts in the first state and ends by leaving the last."""

    stay: FloatArray  # (states,) probability of a self-transition; the remainder moves on
    emissions: Mixtures

    @property
    def states(self) -> int:
        """The number of emitting states."""
        return len(self.stay)

    @property
    def components(self) -> int:
        """The number of Gaussians in each state."""
        return self.emissions.weights.shape[1]

    @property
    def log_transitions(self) -> tuple[FloatArray, FloatArray]:
        """Log probabilities of staying in each state and of leaving it, each with shape (states,)."""
        return np.log(self.stay), np.log1p(-self.stay)


@dataclass(frozen=True)
class Sequences:
    """Observation sequences of unequal length, stacked. Indexing gives one, with shape (frames, dimensions)."""

    frames: FloatArray  # (frames of all sequences, dimensions)
    offsets: IntArray  # (sequences + 1,)

    @classmethod
    def stack(cls, sequences: Sequence[FloatArray]) -> Self:
        """Stack arrays of shape (frames, dimensions)."""
        return cls(np.concatenate(sequences), offsets_of([len(sequence) for sequence in sequences]))

    @classmethod
    def join(cls, parts: Sequence["Sequences"]) -> Self:
        """Concatenate one or more sets of sequences."""
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.frames for part in parts]), offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> FloatArray:
        return self.frames[self.offsets[index] : self.offsets[index + 1]]

    @property
    def lengths(self) -> IntArray:
        """The number of frames in each sequence."""
        return np.diff(self.offsets)

    def take(self, chosen: IntArray) -> "Sequences":
        """The sequences with these indices, in this order."""
        return Sequences(self.frames[rows_of(self.offsets, chosen)], offsets_of(self.lengths[chosen]))
