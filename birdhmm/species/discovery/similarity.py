"""How alike two sounds are: each is made into one of the matcher's HMMs, and searched for in the other."""

from collections.abc import Sequence

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.frontend.snr import SNR_BANDS
from birdhmm.species.discovery.segmentation import Sound
from birdhmm.species.matcher.candidates import SIZES, hmm_of, placed
from birdhmm.species.matcher.model import STATE_SLICES, TAP_SLICES, Bank, PhraseHmm
from birdhmm.species.matcher.search import CELL_SLICES, Strip, search

_LEAST_STATES, _MOST_STATES = SIZES[0][1], SIZES[-1][1]
_SPARE_BANDS, _LEAST_BANDS, _MOST_BANDS = 8, 20, 46  # an HMM is so much taller than its sound, within these limits
_SLIP_COST = 0.03  # far above the matcher's, since tempo tells one singer from another
_LEAST_OVERLAP, _MOST_LENGTH_RATIO = 0.3, 5  # sounds that differ more in band or in length are not compared


class SoundSet:
    """Sounds, laid end to end in their own bands, with an HMM of each."""

    def __init__(self, sounds: Sequence[Sound]) -> None:
        parts = [np.zeros((max(len(s.snr), _LEAST_STATES * STATE_SLICES), SNR_BANDS), np.uint8) for s in sounds]
        for part, sound in zip(parts, sounds, strict=True):
            part[: len(sound.snr), sound.corner[1] :][:, : sound.snr.shape[1]] = sound.snr
        self._strip = Strip(parts)
        self._firsts = self._strip.first_cells
        self._bands = np.array([sound.bands for sound in sounds])
        self._lengths = np.array([sound.slices[1] - sound.slices[0] for sound in sounds])
        places = zip(sounds, self._firsts * CELL_SLICES, parts, strict=True)
        self._bank = Bank.of([_hmm(sound, self._strip.contrast[:, at : at + len(part)]) for sound, at, part in places])

    def similarities(self, others: "SoundSet") -> FloatArray:
        """Shape (these, others): the mean of the two correlations, or 0 for sounds that are too unlike to compare."""
        (low, high), (other_low, other_high) = self._bands.T[..., None], others._bands.T
        shared = np.minimum(high, other_high) - np.maximum(low, other_low)
        ratio = self._lengths[:, None] / others._lengths
        wanted = shared >= _LEAST_OVERLAP * (np.maximum(high, other_high) - np.minimum(low, other_low))
        wanted &= np.maximum(ratio, 1 / ratio) <= _MOST_LENGTH_RATIO
        there = self._found_in(others, wanted)
        return (there + (there if others is self else others._found_in(self, wanted.T)).T) / 2

    def _found_in(self, others: "SoundSet", wanted: BoolArray) -> FloatArray:
        part = others._strip.part
        scores = search(others._strip.snr, self._bank, wanted[:, part] & (part >= 0)).score
        return np.maximum(0, np.maximum.reduceat(scores, others._firsts, axis=1))


def _hmm(sound: Sound, contrast: FloatArray) -> PhraseHmm:
    """Of the strongest part of a sound, from its own stretch of contrast, shape (SNR_BANDS, slices)."""
    (first, end), (low, high) = sound.slices, sound.bands
    states = np.clip((end - first) // STATE_SLICES + 2, _LEAST_STATES, _MOST_STATES)
    length = STATE_SLICES * min(states, contrast.shape[1] // STATE_SLICES)
    height = int(np.clip(high - low + _SPARE_BANDS, _LEAST_BANDS, _MOST_BANDS))
    energy = np.maximum(contrast[low:high], 0) ** 2
    middle_band = low + round(np.average(np.arange(high - low), weights=energy.sum(axis=1) + 1e-9))
    middle = round(np.average(np.arange(energy.shape[1]), weights=energy.sum(axis=0) + 1e-9))
    start = placed(middle, length, first - sound.corner[0], end - sound.corner[0], contrast.shape[1])
    bottom = placed(middle_band, height, low, high, SNR_BANDS)
    return hmm_of(contrast[bottom : bottom + height, start : start + length : TAP_SLICES], bottom, _SLIP_COST)
