"""The SNR spectrogram: each cell's level over its band's noise floor. The matcher searches it, with no gate."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.core.config import DetectSettings
from birdhmm.dsp.spectrum import plan_dft, power_spectra
from birdhmm.frontend.bands import BANDS, POWERS, Bands, band_of, band_weights, frequency_of
from birdhmm.jit.kernels import kernel
from birdhmm.jit.vectors import LANES, aligned, load, log, maximum, minimum, padded, splat, store

SNR_BANDS = 2 * BANDS
SLICE_FRAMES = 4  # a slice is one row: 16 ms by default, from a window twice as long
STEP_DB = 0.25
Snr = NDArray[np.uint8]  # (slices, SNR_BANDS), in steps of STEP_DB; 0 at or under the floor
NO_SNR: Snr = np.empty((0, SNR_BANDS), np.uint8)

_SMOOTHING = (0.21, 0.58, 0.21)  # along each axis, which steadies the noise more than it blurs a syllable
_FLOOR_QUANTILE = 0.25
_NEARBY_BANDS, _OVER_NEARBY = 12, 4  # a whistle that fills a short clip must not become its own floor
_UNDER_MEDIAN = 0.03  # a band far quieter than the others holds only a codec's noise
_EXCESS_QUANTILE, _EXCESS_TO_FLOOR = 0.1, 4


def snr_band_of(frequency_hz: FloatArray, settings: DetectSettings) -> FloatArray:
    return 2 * band_of(frequency_hz, settings) + 1


def snr_frequency_of(band: FloatArray, settings: DetectSettings) -> FloatArray:
    return frequency_of((band - 1) / 2, settings)


def snr_spectrogram(samples: FloatArray, settings: DetectSettings, *, top_hz: float) -> Snr:
    """Of one span, which has one noise floor. Slice j is centred on frames 4j to 4j + 3."""
    hop = SLICE_FRAMES * settings.hop_samples
    slices = max(1, (len(samples) - settings.frame_samples) // hop)
    weights, reach, size = _filters(settings)
    edged = np.pad(samples[: slices * hop + hop // 2], hop // 2, "reflect")
    dft = plan_dft(2 * hop, size, hann=True)
    power = power_spectra(edged, dft, hop=hop, frames=slices + -slices % LANES, bins=weights.shape[1])
    pooled = np.empty((SNR_BANDS, power.shape[1]), np.float32)
    _pool(power, weights, reach, pooled)
    heard = int(np.clip(snr_band_of(np.array(top_hz), settings), 1, SNR_BANDS))
    sounding = np.flatnonzero(pooled[heard // 2, :slices])  # digital silence says nothing of the noise beside it
    if not len(sounding):
        return np.zeros((slices, SNR_BANDS), np.uint8)
    smooth, gain = np.empty_like(pooled), np.zeros(SNR_BANDS, np.float32)
    _smooth(pooled, slices, smooth)
    gain[:heard] = 1 / _floor_of(smooth[:heard, :slices] if len(sounding) == slices else smooth[:heard, sounding])
    gain[: max(0, int(snr_band_of(np.array(settings.highpass_hz), settings)))] = 0
    return _quantised(smooth, gain)[:slices]


def snr_from_bands(bands: Bands) -> Snr:
    """A blurred estimate for one span, where only the bands were kept.

    They hold what exceeds the noise, so the floor is judged by the smallest excesses, which are the noise's own.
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
    floor = np.sort(power, axis=1)[:, int(_FLOOR_QUANTILE * power.shape[1])]
    nearby = np.sort(floor[_neighbours(len(floor))], axis=1)[:, _NEARBY_BANDS]
    least = _UNDER_MEDIAN * np.sort(floor)[len(floor) // 2] + 1e-25
    return np.maximum(np.minimum(floor, _OVER_NEARBY * nearby), least)


@cache
def _neighbours(bands: int) -> IntArray:
    """Symmetric about each band, so that a sloping floor is its own median."""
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
    width = power.shape[1]
    for b in range(len(weights)):
        for t in range(0, width, LANES):
            total = splat(0)
            for k in range(reach[b, 0], reach[b, 1]):
                total += load(power, k * width + t) * weights[b, k]
            store(pooled, b * width + t, total)


@kernel
def _smooth(power: FloatArray, slices: int, smooth: FloatArray) -> None:
    side, middle = np.float32(_SMOOTHING[0]), np.float32(_SMOOTHING[1])
    for b in range(len(power)):
        row, out = power[b], smooth[b]
        for t in range(len(row) - 2):
            out[t + 1] = middle * row[t + 1] + side * (row[t] + row[t + 2])
        out[0], out[slices - 1 :] = row[0], row[slices - 1]


@kernel
def _quantised(power: FloatArray, gain: FloatArray) -> Snr:
    """`power` has shape (SNR_BANDS, a whole number of vectors)."""
    snr, steps = np.empty((power.shape[1], SNR_BANDS), np.uint8), aligned(SNR_BANDS * LANES)
    for first in range(0, len(snr), LANES):
        for b in range(SNR_BANDS):
            ratio = minimum(maximum(load(power, b * len(snr) + first) * gain[b], 1), 10 ** (25.5 * STEP_DB))
            store(steps, b * LANES, log(ratio) * (10 / np.log(10) / STEP_DB) + 0.5)
        for t in range(LANES):
            row = snr[first + t]
            for b in range(SNR_BANDS):
                row[b] = np.int32(steps[b * LANES + t])
    return snr
