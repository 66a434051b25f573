"""The HMM of a syllable or phrase, and the set of them that a model holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, offsets_of, single
from birdhmm.jit.vectors import paired

STATE_SLICES = 6  # a state's nominal length; the next state may begin one slice sooner or later
TAP_SLICES = 2  # slices overlap so much that a state need hold only every second one
TAPS = STATE_SLICES // TAP_SLICES
MAX_STATES = 16  # the search can follow no more slips than a cell has slices
MAX_SHIFT = 2  # in bands, up or down
EMPTY_ROWS = 2 * MAX_SHIFT + 1  # round a state's means in a bank: for every shift, and for bands to pair up
MEAN_STEPS = 8192  # to a unit, when the search rounds means to 16 bits
Z_RANGE = (-2, 10)  # z-scores are clipped to this in decoding, so that no one HMM decides a vote
_STRONG_SHARE = 0.4  # of an HMM's highest mean: what counts as its sound


@dataclass(frozen=True)
class PhraseHmm:
    """A left-to-right HMM with no self-loops, whose states are slices of the SNR spectrogram's contrast.

    A state may begin one slice early or late, which is called a slip. A path's score is the normalised correlation
    of the spectrogram with the means along it, less the costs of its slips.
    """

    means: FloatArray  # (states, bands, TAPS), with a sum of 0 and a sum of squares of 1
    slip_costs: FloatArray  # (states - 1, 2): of entering the next state a slice early, or late
    low_band: int  # of the SNR spectrogram, before any shift
    recording: int  # of its species' training recordings: the one that it was cut from
    start_s: float  # and where, in that file
    noise_mean: float = 0.0  # of its best score in 3 s of sound without the species
    noise_sd: float = 1.0
    weight: float = 1.0  # in its species' vote
    agreement: float = 0.0  # its mean z-score in the species' other examples

    @property
    def states(self) -> int:
        """Their number."""
        return len(self.means)

    @property
    def bands(self) -> int:
        """Its height."""
        return self.means.shape[1]

    @property
    def slices(self) -> int:
        """Its length, if no state slips."""
        return self.states * STATE_SLICES

    @property
    def picture(self) -> FloatArray:
        """The means side by side, with shape (bands, slices)."""
        return np.hstack(list(self.means)).repeat(TAP_SLICES, axis=1)

    @cached_property
    def extent(self) -> tuple[int, int, int, int]:
        """The first and end slice, and the low and end band, of the sound itself."""
        states, rows, taps = np.nonzero(self.means >= _STRONG_SHARE * self.means.max())
        slices, bands = (states * STATE_SLICES + taps * TAP_SLICES).tolist(), (self.low_band + rows).tolist()
        return min(slices), max(slices) + TAP_SLICES, min(bands), max(bands) + 1


class Bank(NamedTuple):
    """HMMs, stacked for the search."""

    shapes: IntArray  # (HMMs, 3): states, bands and low band
    offsets: IntArray  # of each one's means
    means: IntArray  # each band's and the next one's, `paired`; a state has EMPTY_ROWS of zeros on either side
    slip_costs: FloatArray  # (HMMs, MAX_STATES, 2)

    @staticmethod
    def of(hmms: Sequence[PhraseHmm]) -> "Bank":
        """Stack these HMMs, in order."""
        means, costs = [np.empty(0, np.int32)], np.zeros((len(hmms), MAX_STATES, 2), np.float32)
        for hmm, own in zip(hmms, costs, strict=True):
            rows = np.zeros((hmm.states, hmm.bands + 2 * EMPTY_ROWS + 1, TAPS), np.int32)
            rows[:, EMPTY_ROWS:][:, : hmm.bands], own[: hmm.states - 1] = (
                np.rint(hmm.means * MEAN_STEPS),
                hmm.slip_costs,
            )
            means.append(paired(rows[:, :-1], rows[:, 1:]).ravel())
        shapes = np.array([(hmm.states, hmm.bands, hmm.low_band) for hmm in hmms], np.int64).reshape(-1, 3)
        return Bank(shapes, offsets_of([*map(len, means[1:])]), np.concatenate(means), costs)


@dataclass(frozen=True)
class Matcher:
    """The HMMs of all species. Its arrays have a row for each of `hmms`."""

    species: list[list[PhraseHmm]]  # each one's HMMs, the weightiest first

    @cached_property
    def hmms(self) -> list[PhraseHmm]:
        """All of them, species by species."""
        return [hmm for own in self.species for hmm in own]

    @cached_property
    def offsets(self) -> IntArray:
        """Where each species begins in `hmms`, and where the last ends."""
        return offsets_of([*map(len, self.species)])

    @cached_property
    def bank(self) -> Bank:
        """The HMMs as `search` takes them."""
        return Bank.of(self.hmms)

    @cached_property
    def weights(self) -> FloatArray:
        """In the vote. Each species' add up to 1."""
        return single([hmm.weight for hmm in self.hmms])

    def z_scores(self, scores: FloatArray, rows: IntArray | slice = slice(None)) -> FloatArray:
        """Standardise scores of shape (HMMs, any), or those of some `rows`, by each HMM's scores on negatives."""
        return (scores - self._noise[rows, :1]) / self._noise[rows, 1:]

    @cached_property
    def _noise(self) -> FloatArray:
        return single([(hmm.noise_mean, hmm.noise_sd) for hmm in self.hmms]).reshape(-1, 2)

    @cached_property
    def agreement(self) -> FloatArray:
        """Of each species: high where its examples are alike."""
        return single([sum(hmm.weight * hmm.agreement for hmm in own) for own in self.species])


def as_states(taps: FloatArray) -> FloatArray:
    """From shape (bands, taps in order of time) to that of an HMM's means."""
    return taps.reshape(len(taps), -1, TAPS).transpose(1, 0, 2)


def standardised(patch: FloatArray) -> FloatArray:
    """With a sum of 0 and a sum of squares of 1."""
    centred = patch - patch.mean()
    return single(centred / (np.linalg.norm(centred) + 1e-9))
