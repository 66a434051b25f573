"""The band spectrogram: noise-subtracted power in 64 mel-like bands, one byte a cell.

The note classifier's features and the clustering by texture are computed from it.
"""

from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from birdhmm.core.arrays import FloatArray, single
from birdhmm.core.config import DetectSettings
from birdhmm.dsp.filterbank import hz_to_scale, scale_to_hz, triangular_filters
from birdhmm.jit.kernels import kernel

BANDS = 64
Bands = NDArray[np.uint8]  # (frames, BANDS): decibels above QUIETEST_DB, and 0 for nothing
NO_BANDS: Bands = np.empty((0, BANDS), np.uint8)
QUIETEST_DB = -155  # the level of stored value 0, relative to a full-scale sine
POWERS = single(np.append(0, 10 ** ((np.arange(1, 256) + QUIETEST_DB) / 10)))  # look-up: stored value to power
LOUDNESS = POWERS ** np.float32(0.25)  # look-up: stored value to root-compressed power
_KNEE = 1 / 12  # of the top frequency: bands are evenly spaced below it, and logarithmically above


class BandRows(Protocol):
    """A band or SNR spectrogram that can be sliced by rows, whether it is in memory or in an archive."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> Bands: ...


@kernel
def looked_up(table: FloatArray, bands: Bands) -> FloatArray:
    """`table[bands]`, for POWERS or LOUDNESS. numpy would first widen every index to 8 bytes."""
    values = np.empty(bands.shape, np.float32)
    for t in range(len(bands)):
        for b in range(BANDS):
            values[t, b] = table[bands[t, b]]
    return values


def band_of(frequency_hz: FloatArray, settings: DetectSettings) -> FloatArray:
    """The fractional band index of a frequency. The centre of band b gives exactly b."""
    return BANDS * hz_to_scale(frequency_hz, top_hz=settings.max_hz, knee=_KNEE) - 1


def frequency_of(band: FloatArray, settings: DetectSettings) -> FloatArray:
    """The frequency in Hz of a fractional band index: the inverse of `band_of`."""
    return scale_to_hz((band + 1) / BANDS, top_hz=settings.max_hz, knee=_KNEE)


@cache
def band_weights(settings: DetectSettings, count: int = BANDS) -> FloatArray:
    """The filterbank, shape (count, DFT bins up to `max_hz`). Each row sums to 1, so a band averages its bins.

    The triangles are symmetric and reach at least one bin each way, so that no low band falls between two bins.
    """
    centres_hz = frequency_of(np.arange(1, count + 2) * BANDS / count - 1, settings)
    reach_hz = np.maximum(settings.bin_hz, np.diff(centres_hz))
    bins_hz = np.arange(int(settings.max_hz / settings.bin_hz) + 1) * settings.bin_hz
    weights = triangular_filters(bins_hz, centres_hz[:-1], below_hz=reach_hz, above_hz=reach_hz)
    return single(weights / weights.sum(axis=1, keepdims=True))
