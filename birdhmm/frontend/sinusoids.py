"""Local maxima of the spectrum, and the features by which the detector judges them."""

from dataclasses import dataclass

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from birdhmm.core.arrays import ComplexArray, FloatArray, IntArray, single
from birdhmm.core.config import DetectSettings
from birdhmm.dsp.spectrum import Dft, by_phase, plan_dft, power_spectra, transform
from birdhmm.jit.kernels import inline, kernel
from birdhmm.jit.vectors import LANES, aligned, greater, greater_bits, load, maximum, splat, store

_FLOOR_STRIDE, _FLOOR_FRAMES = 4, 16  # the floor is the quietest mean of 16 frames, taken 4 hops apart
_FLOOR_SIDE_BINS = 16
_DOMINANCE = 0.85  # the detector all but never accepts a peak with less of its neighbourhood's top power
_SIDE_LOBE_MARGIN = 8  # a mirror image at negative frequency can double the amplitude, and a sweep adds more


@dataclass(frozen=True)
class Candidates:
    frame: IntArray
    frequency_hz: FloatArray
    level_db: FloatArray  # 0 for a full-scale sine
    features: FloatArray  # (4 * side_bins + 1, candidates), as `describe` gives them


class CandidateFinder:
    def __init__(self, settings: DetectSettings, *, top_hz: float) -> None:
        self._settings = settings
        self._dft = plan_dft(settings.frame_samples, settings.dft_size)
        self._unwind = _unwinding(settings)
        bins = settings.dft_size // 2 + 1
        self._end_bin = min(bins - settings.side_bins, int(top_hz / settings.bin_hz))
        self._nearby = np.clip(
            np.arange(bins)[:, None] + np.arange(-_FLOOR_SIDE_BINS, _FLOOR_SIDE_BINS + 1), 0, bins - 1
        )
        self._found = np.empty((0, 0), np.float32)

    def find(self, samples: FloatArray) -> Candidates:
        """The maxima that clear the gate, in every frame of these samples but the first."""
        settings, side = self._settings, self._settings.side_bins
        frames = (len(samples) - settings.frame_samples) // settings.hop_samples + 1
        room = frames * (self._end_bin // 2 + 1)  # no two maxima are neighbours
        if self._found.shape[1] < room:
            self._found = np.empty((6 * side + 5, room), np.float32)
        gated = bool(settings.gate_db)
        gate = single(gated * 10 ** (settings.gate_db / 10) * self._noise_floor(samples, frames))
        # Side lobes of the rectangular window fall with the square of the distance, in bins, from their source.
        leakage = gated * _SIDE_LOBE_MARGIN * (settings.dft_size / settings.frame_samples / np.pi) ** 2
        phases = by_phase(samples, settings.hop_samples, settings.dft_size)
        limits = (side, self._end_bin, leakage, gated * _DOMINANCE)
        found = self._found[:, : _find(phases, frames, self._dft, gate, *limits, self._unwind, self._found)]

        features = _finish(found, side)
        below, above = features[side - 1], features[side]
        shift = np.clip(0.5 * (above - below) / np.maximum(2 - below - above, 1e-6), -0.5, 0.5)
        amplitude = np.sqrt(found[side]) * (1 + 0.25 * (above - below) * shift) * 2 / settings.frame_samples
        return Candidates(
            found[-1].astype(np.int64), (found[-2] + shift) * settings.bin_hz, 20 * np.log10(amplitude), features
        )

    def _noise_floor(self, samples: FloatArray, frames: int) -> FloatArray:
        """The median over nearby bins keeps a long steady whistle from becoming its own floor."""
        count = -(-frames // _FLOOR_STRIDE)
        size = min(count, _FLOOR_FRAMES)
        hop = _FLOOR_STRIDE * self._settings.hop_samples
        power = power_spectra(samples, self._dft, hop=hop, frames=count // size * size)
        quietest = (power.reshape(-1, size) @ np.full(size, 1 / size, np.float32)).reshape(len(power), -1).min(axis=1)
        return np.sort(quietest[self._nearby], axis=1)[:, _FLOOR_SIDE_BINS]


def describe(spectrum: ComplexArray, rows: IntArray, bins: IntArray, settings: DetectSettings) -> FloatArray:
    """Features of peaks in a (frames, bins) spectrum, with shape (4 * side_bins + 1, peaks).

    First come the magnitudes of the bins on either side, divided by the peak's. Then, for those bins and
    the peak's own, the phase change since the row before, less the advance that the hop gives that bin.
    """
    found = np.empty((6 * settings.side_bins + 3, len(rows)), np.float32)
    parts = single(np.stack([spectrum.real.T, spectrum.imag.T], axis=1))
    _describe_all(parts, rows.copy(), bins.copy(), settings.side_bins, _unwinding(settings), found)
    return _finish(found, settings.side_bins)


def _unwinding(settings: DetectSettings) -> ComplexArray:
    advance = 2 * np.pi * settings.hop_samples / settings.dft_size * np.arange(settings.dft_size // 2 + 1)
    return np.exp(-1j * advance).astype(np.complex64)


def _finish(found: FloatArray, side: int) -> FloatArray:
    width = 2 * side + 1
    features = np.empty((2 * width - 1, found.shape[1]), np.float32)
    np.sqrt(np.delete(found[:width], side, axis=0) / found[side], out=features[: width - 1])
    np.arctan2(found[2 * width : 3 * width], found[width : 2 * width], out=features[width - 1 :])
    return features


@inline
def _describe(
    spectrum: FloatArray, now: int, before: int, peak: int, side: int, unwind: ComplexArray, found: FloatArray, n: int
) -> None:
    """Column n gets the power around the peak, then the real and the imaginary parts of each bin's turn."""
    width = np.uint64(2 * side + 1)
    t, u, column = np.uint64(now), np.uint64(before), np.uint64(n)  # unsigned, so numba skips its test for negatives
    for j in range(width):
        k = np.uint64(peak - side) + j
        real, imaginary, old_real, old_imaginary = (
            spectrum[k, 0, t],
            spectrum[k, 1, t],
            spectrum[k, 0, u],
            spectrum[k, 1, u],
        )
        turn_real = real * old_real + imaginary * old_imaginary
        turn_imaginary = imaginary * old_real - real * old_imaginary
        found[j, column] = real * real + imaginary * imaginary
        found[width + j, column] = turn_real * unwind[k].real - turn_imaginary * unwind[k].imag
        found[width + width + j, column] = turn_real * unwind[k].imag + turn_imaginary * unwind[k].real


@kernel
def _describe_all(
    spectrum: FloatArray, rows: IntArray, bins: IntArray, side: int, unwind: ComplexArray, found: FloatArray
) -> None:
    for n in range(len(rows)):
        _describe(spectrum, rows[n], rows[n] - 1, bins[n], side, unwind, found, n)


@kernel
def _find(
    phases: FloatArray,
    frames: int,
    dft: Dft,
    gate: FloatArray,
    side: int,
    end_bin: int,
    leakage: float,
    dominance: float,
    unwind: ComplexArray,
    found: FloatArray,
) -> int:
    """Fill columns of `found` as `_describe` does, each ending with the peak's bin and frame; count them."""
    bins = len(gate)
    work = aligned(len(dft.window) * LANES)
    # Two vectors are filled in turn, so that the frame before is always at hand.
    spectrum = aligned(bins * 4 * LANES).reshape((bins, 2, 2 * LANES))
    power = aligned(bins * LANES).reshape((bins, LANES))
    count = 0
    for first in range(0, frames, LANES):
        half = first % (2 * LANES)
        transform(phases, first, dft, work, spectrum, half)
        strongest, strongest_bin = splat(0), splat(0)
        for k in range(bins):
            real, imaginary = load(spectrum, 4 * k * LANES + half), load(spectrum, (4 * k + 2) * LANES + half)
            here = real * real + imaginary * imaginary
            store(power, k * LANES, here)
            strongest_bin = maximum(strongest_bin, greater(here, strongest) * k)
            strongest = maximum(strongest, here)
        wanted = ((1 << min(LANES, frames - first)) - 1) & (-1 if first else -2)
        for k in range(side, end_bin):
            here = load(power, k * LANES)
            lanes = wanted & greater_bits(here, maximum(load(power, (k - 1) * LANES), gate[k]))
            lanes &= ~greater_bits(load(power, (k + 1) * LANES), here)
            if not lanes:
                continue
            distance = (strongest_bin - k) * (strongest_bin - k)
            lanes &= greater_bits(here * distance, strongest * leakage) | greater_bits(0.5, distance)
            largest = here
            for j in range(k - side, k + side + 1):
                largest = maximum(largest, load(power, j * LANES))
            lanes &= greater_bits(here, largest * dominance)
            while lanes:
                lane = trailing_zeros(lanes)
                lanes &= lanes - 1
                _describe(spectrum, half + lane, (half + lane - 1) % (2 * LANES), k, side, unwind, found, count)
                found[-2, count], found[-1, count] = k, first + lane
                count += 1
    return count
