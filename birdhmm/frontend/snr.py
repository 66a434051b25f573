"""The SNR spectrogram: each cell's level in dB over its band's noise floor. It is the matcher's input.

Unlike peaks and tracks it has no threshold, so faint sounds remain in it.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.core.config import DetectSettings
from birdhmm.dsp.spectrum import plan_dft, power_spectra
from birdhmm.frontend.bands import BANDS, POWERS, Bands, band_of, band_weights, frequency_of
from birdhmm.jit.kernels import kernel
from birdhmm.jit.vectors import LANES, aligned, load, log, maximum, minimum, padded, splat, store, store_bytes

SNR_BANDS = 2 * BANDS
SLICE_FRAMES = 4  # a slice is one row: 16 ms by default, from a window twice as long
STEP_DB = 0.25  # so one byte holds up to 63.75 dB
Snr = NDArray[np.uint8]  # (slices, SNR_BANDS), in steps of STEP_DB; 0 at or under the floor
NO_SNR: Snr = np.empty((0, SNR_BANDS), np.uint8)

_SMOOTHING = (0.21, 0.58, 0.21)  # a kernel along each axis, which steadies the noise more than it blurs a syllable
_FLOOR_QUANTILE = 0.25  # of a band's power over a span; a higher one lets dense song raise the floor
# A band's floor is at most 4 times the median floor within 12 bands, so that a whistle that fills a short clip
# does not become its own floor.
_NEARBY_BANDS, _MAX_OVER_NEARBY = 12, 4
_MIN_OF_MEDIAN = 0.03  # and at least this share of all bands' median floor: a quieter band holds only codec noise
# `snr_from_bands` takes the floor to be 4 times the lowest decile of a band's non-zero values.
_EXCESS_QUANTILE, _EXCESS_TO_FLOOR = 0.1, 4


def slice_seconds(settings: DetectSettings) -> float:
    """The time from one slice to the next."""
    return SLICE_FRAMES * settings.hop_s


def snr_band_of(frequency_hz: FloatArray, settings: DetectSettings) -> FloatArray:
    """The fractional index of a frequency among the SNR_BANDS."""
    return 2 * band_of(frequency_hz, settings) + 1


def snr_frequency_of(band: FloatArray, settings: DetectSettings) -> FloatArray:
    """The frequency in Hz of a fractional band index: the inverse of `snr_band_of`."""
    return frequency_of((band - 1) / 2, settings)


def snr_spectrogram(samples: FloatArray, settings: DetectSettings, *, top_hz: float) -> Snr:
    """The SNR spectrogram of one span of mono audio, with one noise floor for each band.

    Slice j is centred on frames 4j to 4j + 3. Bands under `highpass_hz` or over `top_hz` are 0.
    """
    hop = SLICE_FRAMES * settings.hop_samples
    slices = max(1, (len(samples) - settings.frame_samples) // hop)
    weights, reach, size = _filters(settings)
    whole = samples[: slices * hop + hop // 2]
    edged = np.concatenate([whole[hop // 2 : 0 : -1], whole, whole[-2::-1][: hop // 2]])  # np.pad is slower
    dft = plan_dft(2 * hop, size, hann=True)
    power = power_spectra(edged, dft, hop=hop, frames=slices + -slices % LANES, bins=weights.shape[1])
    pooled = np.empty((SNR_BANDS, power.shape[1]), np.float32)
    _pool(power, weights, reach, pooled)
    usable = int(np.clip(snr_band_of(np.array(top_hz), settings), 1, SNR_BANDS))
    sounding = np.flatnonzero(pooled[usable // 2, :slices])  # digital silence says nothing of the noise beside it
    if not len(sounding):
        return np.zeros((slices, SNR_BANDS), np.uint8)
    smooth, gain = np.empty_like(pooled), np.zeros(SNR_BANDS, np.float32)
    _smooth(pooled, slices, smooth)
    gain[:usable] = 1 / _floor_of(smooth[:usable, :slices] if len(sounding) == slices else smooth[:usable, sounding])
    gain[: max(0, int(snr_band_of(np.array(settings.highpass_hz), settings)))] = 0
    return _quantised(smooth, gain)[:slices]


def snr_from_bands(bands: Bands) -> Snr:
    """A blurred estimate of one span's SNR spectrogram, for archives that store only the bands.

    The bands are noise-subtracted, so the floor is estimated from their smallest non-zero values, which are residual
    noise.
    """
    power = POWERS[bands[: len(bands) // SLICE_FRAMES * SLICE_FRAMES]]
    ranked, empty = np.sort(POWERS[bands], axis=0), np.sum(bands == 0, axis=0)
    rank = np.minimum(empty + _EXCESS_QUANTILE * (len(bands) - empty), len(bands) - 1).astype(np.int64)
    floor = np.maximum(ranked[rank, np.arange(BANDS)] * _EXCESS_TO_FLOOR, POWERS[1])
    ratio = 1 + power.reshape(-1, SLICE_FRAMES, BANDS).mean(axis=1) / floor
    between = np.sqrt(ratio * np.roll(ratio, 1, axis=1))
    both = padded(np.stack([between, ratio], axis=2).reshape(-1, SNR_BANDS).T)
    return _quantised(both, np.ones(SNR_BANDS, np.float32))[: len(ratio)]


def _floor_of(power: FloatArray) -> FloatArray:
    """Each band's noise floor, shape (bands,), from power of shape (bands, slices)."""
    floor = np.sort(power, axis=1)[:, int(_FLOOR_QUANTILE * power.shape[1])]
    nearby = np.sort(floor[_neighbours(len(floor))], axis=1)[:, _NEARBY_BANDS]
    least = _MIN_OF_MEDIAN * np.sort(floor)[len(floor) // 2] + 1e-25
    return np.maximum(np.minimum(floor, _MAX_OVER_NEARBY * nearby), least)


@cache
def _neighbours(bands: int) -> IntArray:
    """Indices of each band's neighbours. They are symmetric about it, so a sloping floor is its own median."""
    band = np.arange(bands)[:, None]
    reach = np.minimum(_NEARBY_BANDS, np.minimum(band, bands - 1 - band))
    return band + np.rint(np.linspace(-1, 1, 2 * _NEARBY_BANDS + 1) * reach).astype(np.int64)


@cache
def _filters(settings: DetectSettings) -> tuple[FloatArray, IntArray, int]:
    """Weights of shape (SNR_BANDS, bins), each band's first and end bin, and the size of the DFT."""
    size = 1 << (2 * SLICE_FRAMES * settings.hop_samples - 1).bit_length()
    triangles = np.pad(band_weights(settings.model_copy(update={"dft_size": size}), SNR_BANDS), ((1, 1), (0, 0)))
    weights = single(sum(share * triangles[k : k + SNR_BANDS] for k, share in enumerate(_SMOOTHING)))
    used = weights > 0
    return weights, np.column_stack([used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)]), size


@kernel
def _pool(power: FloatArray, weights: FloatArray, reach: IntArray, pooled: FloatArray) -> None:
    """Fill `pooled` with weights @ power, skipping the zero weights outside `reach`."""
    width = power.shape[1]
    for b in range(len(weights)):
        for t in range(0, width, LANES):
            total = splat(0)
            for k in range(reach[b, 0], reach[b, 1]):
                total += load(power, k * width + t) * weights[b, k]
            store(pooled, b * width + t, total)


@kernel
def _smooth(power: FloatArray, slices: int, smooth: FloatArray) -> None:
    """Smooth the first `slices` columns along time."""
    side, middle = np.float32(_SMOOTHING[0]), np.float32(_SMOOTHING[1])
    for b in range(len(power)):
        row, out = power[b], smooth[b]
        for t in range(len(row) - 2):
            out[t + 1] = middle * row[t + 1] + side * (row[t] + row[t + 2])
        out[0], out[slices - 1 :] = row[0], row[slices - 1]


@kernel
def _quantised(power: FloatArray, gain: FloatArray) -> Snr:
    """Each band's power times its gain, in steps of STEP_DB. `power` is (SNR_BANDS, a multiple of LANES)."""
    snr, steps = np.empty((power.shape[1], SNR_BANDS), np.uint8), aligned(SNR_BANDS * LANES)
    turned = aligned(SNR_BANDS * LANES)
    for first in range(0, len(snr), LANES):
        for b in range(SNR_BANDS):
            ratio = minimum(maximum(load(power, b * len(snr) + first) * gain[b], 1), 10 ** (25.5 * STEP_DB))
            store(steps, b * LANES, log(ratio) * (10 / np.log(10) / STEP_DB) + 0.5)
        store_bytes(steps, turned, snr, first)
    return snr
