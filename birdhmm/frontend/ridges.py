"""The ridge detector: spectral maxima well above the noise floor, whether they are pure tones or not."""

from functools import cache

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.core.config import DetectSettings
from birdhmm.dsp.spectrum import plan_dft, power_spectra
from birdhmm.frontend.bands import BANDS, QUIETEST_DB, Bands, band_weights
from birdhmm.hmm.gaussians import Mixtures
from birdhmm.jit.kernels import kernel
from birdhmm.jit.vectors import LANES, aligned, greater_bits, load, log, maximum, minimum, splat, store, store_bytes

_BLOCK_FRAMES = 8  # power is averaged over blocks this long before the noise floor is estimated
_QUIET_QUANTILE, _QUIET_TO_MEAN = 0.2, 1.47  # in steady noise, a fifth of all blocks are under 1 / 1.47 of the mean
_NEARBY_BINS, _MAX_OVER_NEARBY = 12, 2  # a bin's floor is at most twice the median floor within 12 bins
_OVERSUBTRACTION = 2  # the multiple of the noise floor that is subtracted from each band
_DYNAMIC_RANGE = 1e-5  # 50 dB; further under a frame's strongest bin lie only its leakage and a codec's noise
_BINS_PER_SIDE_BIN = 4  # a peak at bin k need only exceed 1 + k / 4 neighbours, as low voices have close harmonics


class RidgeDetector:
    """The default `peaks.Detector`: maxima of a Hann-windowed spectrum that are `gate_db` over the noise floor.

    Frequency and level are refined by a parabola through the log power of three bins. It needs no training.
    """

    keeps_bands = True
    trained_keys: tuple[str, ...] = ()

    def __init__(self, settings: DetectSettings, mixtures: Mixtures, *, top_hz: float) -> None:
        self._settings, self._top_hz = settings, top_hz

    def __call__(self, samples: FloatArray) -> tuple[FloatArray, Bands]:
        """The peaks and the bands of one span."""
        settings = self._settings
        dft, weights = plan_dft(settings.frame_samples, settings.dft_size, hann=True), band_weights(settings)
        frames = (len(samples) - settings.frame_samples) // settings.hop_samples + 1
        power = power_spectra(
            samples, dft, hop=settings.hop_samples, frames=frames + -frames % LANES, bins=weights.shape[1]
        )
        floor = _noise_floor(power, frames)
        end_bin = min(len(power) - 1, int(self._top_hz / settings.bin_hz))
        power[end_bin + 1 :] = 0

        found = np.empty((frames * (end_bin // 2 + 1), 3), np.float32)  # no two maxima are neighbours
        gate = single(floor * 10 ** (settings.gate_db / 10))
        first_bin = max(1, int(settings.highpass_hz / settings.bin_hz + 0.5))
        found = found[: _find(power, frames, gate, first_bin, end_bin, settings.side_bins, found)]
        scale = float(2 / dft.window.sum()) ** 2  # gives a full-scale sine a power of 1
        found[:, 1] *= settings.bin_hz
        found[:, 2] = 10 * np.log10(found[:, 2] * scale)
        bands = np.empty((power.shape[1], BANDS), np.uint8)
        _bands(power, weights * np.float32(scale), weights @ floor * np.float32(_OVERSUBTRACTION * scale), bands)
        return found, bands[:frames]


def _noise_floor(power: FloatArray, frames: int) -> FloatArray:
    """Each bin's mean noise power, shape (bins,), from a low quantile over the first `frames` of `power`.

    The cap by nearby bins keeps a long steady trill from becoming its own floor.
    """
    blocks = np.empty((len(power), max(1, frames // _BLOCK_FRAMES)), np.float32)
    _block_means(power, frames, blocks)
    if not (sounding := blocks.max(axis=0) > 0).all():  # digital silence says nothing of the noise beside it
        blocks = blocks[:, sounding]
    if not blocks.size:
        return np.zeros(len(power), np.float32)
    quiet = np.sort(blocks, axis=1)[:, int(_QUIET_QUANTILE * blocks.shape[1])] * np.float32(_QUIET_TO_MEAN)
    return np.minimum(quiet, _MAX_OVER_NEARBY * np.sort(quiet[_nearby(len(power))], axis=1)[:, _NEARBY_BINS])


@cache
def _nearby(bins: int) -> IntArray:
    """Each bin's neighbours. They are symmetric about it, so that a slope is its own median."""
    own = np.arange(bins)[:, None]
    steps = np.rint(np.linspace(-1, 1, 2 * _NEARBY_BINS + 1) * np.minimum(_NEARBY_BINS, own)).astype(np.int64)
    return np.minimum(own + steps, bins - 1)


@kernel
def _block_means(power: FloatArray, frames: int, blocks: FloatArray) -> None:
    for k in range(len(power)):
        row = power[k]
        for block in range(blocks.shape[1]):
            total = np.float32(0)
            for t in range(_BLOCK_FRAMES):
                at = np.uint64(block * _BLOCK_FRAMES + t)
                total += row[at] if frames >= _BLOCK_FRAMES or t < frames else np.float32(0)
            blocks[k, block] = total * np.float32(1 / min(frames, _BLOCK_FRAMES))


@kernel
def _bands(power: FloatArray, weights: FloatArray, floor: FloatArray, bands: Bands) -> None:
    """Fill `bands` with weights @ power - floor, in whole dB over QUIETEST_DB. Zero weights are skipped."""
    low, high = np.full(BANDS, len(power)), np.zeros(BANDS, np.int64)
    for b in range(BANDS):
        for k in range(len(power)):
            if weights[b, k]:
                low[b], high[b] = min(low[b], k), k + 1
    level, turned = aligned(BANDS * LANES), aligned(BANDS * LANES)
    for first in range(0, power.shape[1], LANES):
        for b in range(BANDS):
            total = splat(-floor[b])
            for k in range(low[b], high[b]):
                total += load(power, k * power.shape[1] + first) * weights[b, k]
            level_db = log(maximum(total, 10 ** (QUIETEST_DB / 10))) * (10 / np.log(10))
            store(level, b * LANES, minimum(level_db + (0.5 - QUIETEST_DB), 255))
        store_bytes(level, turned, bands, first)


@kernel
def _find(
    power: FloatArray, frames: int, gate: FloatArray, first_bin: int, end_bin: int, side: int, found: FloatArray
) -> int:
    """Fill rows of `found` with the frame, fractional bin and power of each peak, and return their number.

    A peak exceeds its bin's `gate`, and the `side` bins on either side.
    """
    width, count = power.shape[1], 0
    for first in range(0, frames, LANES):
        wanted = ((1 << min(LANES, frames - first)) - 1) & (-1 if first else -2)  # a lane mask, without frame 0
        least = splat(1e-30)
        for k in range(end_bin):
            least = maximum(least, load(power, k * width + first) * _DYNAMIC_RANGE)
        for k in range(first_bin, end_bin):
            here = load(power, k * width + first)
            lanes = wanted & greater_bits(here, maximum(least, gate[k]))
            if not lanes:
                continue
            for j in range(1, min(side, 1 + k // _BINS_PER_SIDE_BIN) + 1):
                lanes &= greater_bits(here, load(power, (k - j) * width + first))
                lanes &= ~greater_bits(load(power, min(k + j, end_bin) * width + first), here)
            while lanes:
                t = first + trailing_zeros(lanes)
                lanes &= lanes - 1
                top = power[k, t]
                below, above = np.log(power[k - 1, t] / top + 1e-12), np.log(power[k + 1, t] / top + 1e-12)
                shift = 0.5 * (below - above) / min(below + above, -1e-6)
                found[count, 0], found[count, 1] = t, k + shift
                found[count, 2] = top * np.exp(0.25 * (above - below) * shift)
                count += 1
    return count
