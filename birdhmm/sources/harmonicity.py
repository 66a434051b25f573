"""How evenly the peaks of a spectrum are spaced, as the harmonics of a voice, a siren or an engine are."""

from functools import cache

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.dsp.spectrum import plan_dft, power_spectra

# In bins of 7.8 Hz. Harmonics are sought up to 2 kHz, and from 1 to 5 kHz.
PARTS = (slice(0, 256), slice(128, 640))
_LAG_EDGES = (7, 20, 55, 160)  # pitches from 55 to 160 Hz, on to 430 Hz, and on to 1,250 Hz
_REACH = 12  # a peak stands over the mean of so many bins on either side


def harmonicity(level: FloatArray) -> FloatArray:
    """Shape (frames, PARTS, ranges of pitch), from log powers of shape (bins, frames).

    It is the highest autocorrelation, along frequency, of the spectrum's peaks.
    """
    used, size = single(level[: PARTS[-1].stop + _REACH].T), 2 * _REACH + 1
    used -= used.mean()  # so that the running sums stay small
    running = np.pad(used, ((0, 0), (_REACH + 1, 0)), mode="symmetric").cumsum(axis=1)
    peaks, found = np.maximum(used[:, :-_REACH] - (running[:, size:] - running[:, :-size]) / size, 0), []
    for part in PARTS:
        own = peaks[:, part] - peaks[:, part].mean(axis=1, keepdims=True)
        dft = plan_dft(own.shape[1], 2 * own.shape[1])
        power = power_spectra(own.ravel(), dft, hop=own.shape[1], frames=len(own))
        products = _cosines(own.shape[1]) @ power
        found.append(np.maximum.reduceat(products, _LAG_EDGES[:-1]) / (products[0] + 1e-3))
    return np.transpose(found, (2, 0, 1))


@cache
def _cosines(size: int) -> FloatArray:
    """From the one-sided power spectrum of so many values, padded to twice that, to their autocorrelation."""
    return single(np.fft.irfft(np.eye(size + 1), axis=0)[: _LAG_EDGES[-1]])
