"""The annotator: an HMM for each syllable type, mixtures for all other sound, and the counts behind its grammar."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from birdhmm.annotation.features import SPAN_FRAMES
from birdhmm.annotation.repertoire import Repertoire
from birdhmm.annotation.syllables import Syllable
from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.hmm.gaussians import Mixtures

NO_TYPE = -1


@dataclass(frozen=True)
class Excerpt:
    """Unbroken audio to train on, with its syllables in order of time. Times count from its first frame."""

    ratios: FloatArray  # (frames, BANDS), from `over_floor`
    syllables: Sequence[Syllable] = ()

    @property
    def spans(self) -> list[FloatArray]:
        """`ratios` in parts of at least SPAN_FRAMES, so that the work on each takes little memory."""
        return np.array_split(self.ratios, max(1, len(self.ratios) // SPAN_FRAMES))


@dataclass(frozen=True)
class Acoustics:
    """The HMMs. States are numbered type by type, and then come `silence` and `other`.

    A type's first and last states are the gaps on either side, whose features still hold some of the syllable.
    """

    projection: FloatArray  # (features in context, dimensions)
    offsets: IntArray  # (types + 1,) of each type's states
    stay: FloatArray  # (states of all types,) probability of a self-transition
    states: Mixtures
    background: tuple[Mixtures, Mixtures]  # one mixture each: for `silence`, and for `other`

    @property
    def silence(self) -> int:
        """The state for silence, and for the noise that the training audio had between its marks."""
        return int(self.offsets[-1])

    @property
    def other(self) -> int:
        """The state for a sound of no type. It fits any syllable loosely, so a type has to fit better."""
        return self.silence + 1

    @cached_property
    def type_of(self) -> IntArray:
        """The type that sounds in each state, or NO_TYPE in a gap and in the background."""
        types = np.concatenate([np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets)), [NO_TYPE] * 2])
        types[self.offsets[:-1]] = types[self.offsets[1:] - 1] = NO_TYPE
        return types

    def log_densities(self, frames: FloatArray) -> FloatArray:
        """Shape (states, frames), from projected features of shape (frames, dimensions)."""
        columns = single(frames.T)
        return np.concatenate([own.log_densities(columns) for own in (self.states, *self.background)])


@dataclass(frozen=True)
class Annotator:
    """All that `annotate` needs. The repertoire is that of the training songs, and gives the grammar."""

    repertoire: Repertoire
    acoustics: Acoustics
    shifts_s: FloatArray  # (types, 2) added to onsets and offsets, so that they fall where the marks did
    usual_scores: FloatArray  # (types,) the median score in the training songs
