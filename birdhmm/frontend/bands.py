"""The spectrum above the noise floor, in 64 bands: what later stages know of the sound around each track."""

from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from birdhmm.core.arrays import FloatArray, single
from birdhmm.core.config import DetectSettings

BANDS = 64
Bands = NDArray[np.uint8]  # (frames, BANDS): decibels above QUIETEST_DB, and 0 for nothing
NO_BANDS: Bands = np.empty((0, BANDS), np.uint8)
QUIETEST_DB = -155
POWERS = single(np.append(0, 10 ** ((np.arange(1, 256) + QUIETEST_DB) / 10)))  # of each stored value
LOUDNESS = POWERS ** np.float32(0.25)
_KNEE = 1 / 12  # of the top frequency: bands are evenly spaced below it, and logarithmically above


class BandRows(Protocol):
    """Bands or an SNR spectrogram, in memory or in an archive."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> Bands: ...


def band_of(frequency_hz: FloatArray, settings: DetectSettings) -> FloatArray:
    """Band b is centred on b."""
    return BANDS * np.log1p(frequency_hz / settings.max_hz / _KNEE) / np.log1p(1 / _KNEE) - 1


def frequency_of(band: FloatArray, settings: DetectSettings) -> FloatArray:
    return settings.max_hz * _KNEE * np.expm1((band + 1) / BANDS * np.log1p(1 / _KNEE))


@cache
def band_weights(settings: DetectSettings, count: int = BANDS) -> FloatArray:
    """Shape (count, bins up to the top frequency): triangles that average the bins."""
    edges_hz = frequency_of(np.arange(1, count + 2) * BANDS / count - 1, settings)[:, None]
    bins_hz = np.arange(int(settings.max_hz / settings.bin_hz) + 1) * settings.bin_hz
    weights = np.maximum(
        0, 1 - np.abs(bins_hz - edges_hz[:-1]) / np.maximum(settings.bin_hz, np.diff(edges_hz, axis=0))
    )
    return single(weights / weights.sum(axis=1, keepdims=True))


def to_bands(power: FloatArray) -> Bands:
    """From powers of shape (BANDS, frames), where a full-scale sine is 1."""
    level_db = np.log10(np.clip(power, np.float32(10 ** (QUIETEST_DB / 10)), POWERS[-1]))
    return np.ascontiguousarray((level_db * 10 + (0.5 - QUIETEST_DB)).astype(np.uint8).T)
