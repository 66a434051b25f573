"""The probabilistic sinusoid detector of Jančovič and Köküer (ICASSP 2011).

Each local maximum of a rectangular-windowed spectrum is classified by the magnitudes around it and their change of
phase since the frame before.
"""

from dataclasses import dataclass

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from birdhmm.core.arrays import ComplexArray, FloatArray, IntArray, single
from birdhmm.core.config import DetectSettings
from birdhmm.dsp.spectrum import Dft, by_phase, plan_dft, power_spectra, transform
from birdhmm.frontend.bands import NO_BANDS, Bands
from birdhmm.hmm.gaussians import Mixtures
from birdhmm.jit.kernels import inline, kernel
from birdhmm.jit.vectors import LANES, aligned, greater, greater_bits, load, maximum, splat, store

_FLOOR_STRIDE, _FLOOR_FRAMES = 4, 16  # the floor is the quietest mean of 16 frames, taken 4 hops apart
_FLOOR_SIDE_BINS = 16  # and then the median of that over this many bins on either side
# Two tests skip maxima before the GMMs score them. The first is a share of the top power within `side_bins`, under
# which the GMMs almost never accept a peak. The second is a power ratio over the strongest bin's side lobes.
_DOMINANCE = 0.85
_SIDE_LOBE_MARGIN = 8  # a mirror image at negative frequency can double the amplitude, and a sweep adds more


class SinusoidDetector:
    """The paper's `peaks.Detector`: maxima that are likelier under the GMM of sinusoids than under that of noise."""

    keeps_bands = False
    trained_keys: tuple[str, ...] = ("sample_rate_hz", "frame_samples", "hop_samples", "dft_size", "side_bins")

    def __init__(self, settings: DetectSettings, mixtures: Mixtures, *, top_hz: float) -> None:
        self._finder = CandidateFinder(settings, top_hz=top_hz)
        self._mixtures, self._min_log_ratio = mixtures, settings.min_log_ratio

    def __call__(self, samples: FloatArray) -> tuple[FloatArray, Bands]:
        """The peaks of one span, and no bands."""
        found = self._finder.find(samples)
        sinusoid, noise = self._mixtures.log_densities(found.features)
        kept = np.flatnonzero(sinusoid - noise > self._min_log_ratio)
        return np.column_stack([found.frame[kept], found.frequency_hz[kept], found.level_db[kept]]), NO_BANDS


@dataclass(frozen=True)
class Candidates:
    """Local maxima of the spectrum, before they are classified."""

    frame: IntArray
    frequency_hz: FloatArray
    level_db: FloatArray  # 0 for a full-scale sine
    features: FloatArray  # (4 * side_bins + 1, candidates), as `peak_features` gives them


class CandidateFinder:
    """Finds the local maxima under `top_hz`, and computes their features. It reuses a buffer between calls."""

    def __init__(self, settings: DetectSettings, *, top_hz: float) -> None:
        self._settings = settings
        self._dft = plan_dft(settings.frame_samples, settings.dft_size)
        self._correction = _phase_correction(settings)
        bins = settings.dft_size // 2 + 1
        self._end_bin = min(bins - settings.side_bins, int(top_hz / settings.bin_hz))
        self._nearby = np.clip(
            np.arange(bins)[:, None] + np.arange(-_FLOOR_SIDE_BINS, _FLOOR_SIDE_BINS + 1), 0, bins - 1
        )
        self._found = np.empty((0, 0), np.float32)

    def find(self, samples: FloatArray) -> Candidates:
        """The maxima `gate_db` over the noise floor, in every frame but the first. A gate of 0 keeps all."""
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
        found = self._found[:, : _find(phases, frames, self._dft, gate, *limits, self._correction, self._found)]

        features = _to_features(found, side)
        # A parabola through three magnitudes refines the frequency and the level.
        below, above = features[side - 1], features[side]
        shift = np.clip(0.5 * (above - below) / np.maximum(2 - below - above, 1e-6), -0.5, 0.5)
        amplitude = np.sqrt(found[side]) * (1 + 0.25 * (above - below) * shift) * 2 / settings.frame_samples
        return Candidates(
            found[-1].astype(np.int64), (found[-2] + shift) * settings.bin_hz, 20 * np.log10(amplitude), features
        )

    def _noise_floor(self, samples: FloatArray, frames: int) -> FloatArray:
        """Each bin's noise power. The median over bins keeps a steady whistle from becoming its own floor."""
        count = -(-frames // _FLOOR_STRIDE)
        size = min(count, _FLOOR_FRAMES)
        hop = _FLOOR_STRIDE * self._settings.hop_samples
        power = power_spectra(samples, self._dft, hop=hop, frames=count // size * size)
        quietest = (power.reshape(-1, size) @ np.full(size, 1 / size, np.float32)).reshape(len(power), -1).min(axis=1)
        return np.sort(quietest[self._nearby], axis=1)[:, _FLOOR_SIDE_BINS]


def peak_features(spectrum: ComplexArray, rows: IntArray, bins: IntArray, settings: DetectSettings) -> FloatArray:
    """Features of peaks in a (frames, bins) spectrum, with shape (4 * side_bins + 1, peaks).

    First come the magnitudes of the bins on either side, divided by the peak's. Then, for those bins and
    the peak's own, the phase change since the row before, less the advance that the hop gives that bin.
    """
    found = np.empty((6 * settings.side_bins + 3, len(rows)), np.float32)
    parts = single(np.stack([spectrum.real.T, spectrum.imag.T], axis=1))
    _gather_all(parts, rows.copy(), bins.copy(), settings.side_bins, _phase_correction(settings), found)
    return _to_features(found, settings.side_bins)


def _phase_correction(settings: DetectSettings) -> ComplexArray:
    """For each bin, the unit phasor that cancels the phase advance of its centre frequency over one hop."""
    advance = 2 * np.pi * settings.hop_samples / settings.dft_size * np.arange(settings.dft_size // 2 + 1)
    return np.exp(-1j * advance).astype(np.complex64)


def _to_features(found: FloatArray, side: int) -> FloatArray:
    """From the columns that `_gather` fills to those of `peak_features`."""
    width = 2 * side + 1
    features = np.empty((2 * width - 1, found.shape[1]), np.float32)
    np.sqrt(np.delete(found[:width], side, axis=0) / found[side], out=features[: width - 1])
    np.arctan2(found[2 * width : 3 * width], found[width : 2 * width], out=features[width - 1 :])
    return features


@inline
def _gather(
    spectrum: FloatArray,
    now: int,
    before: int,
    peak: int,
    side: int,
    correction: ComplexArray,
    found: FloatArray,
    n: int,
) -> None:
    """Fill column n with the power around a peak, then the real and imaginary parts of each bin's phase change.

    The phase change is the cross-spectrum of frames `now` and `before`, times `correction`.
    """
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
        cross_real = real * old_real + imaginary * old_imaginary
        cross_imaginary = imaginary * old_real - real * old_imaginary
        found[j, column] = real * real + imaginary * imaginary
        found[width + j, column] = cross_real * correction[k].real - cross_imaginary * correction[k].imag
        found[width + width + j, column] = cross_real * correction[k].imag + cross_imaginary * correction[k].real


@kernel
def _gather_all(
    spectrum: FloatArray, rows: IntArray, bins: IntArray, side: int, correction: ComplexArray, found: FloatArray
) -> None:
    for n in range(len(rows)):
        _gather(spectrum, rows[n], rows[n] - 1, bins[n], side, correction, found, n)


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
    correction: ComplexArray,
    found: FloatArray,
) -> int:
    """Fill a column of `found` for each candidate, as `_gather` does, ending with its bin and frame. Count them."""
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
        wanted = ((1 << min(LANES, frames - first)) - 1) & (-1 if first else -2)  # a lane mask, without frame 0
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
                _gather(spectrum, half + lane, (half + lane - 1) % (2 * LANES), k, side, correction, found, count)
                found[-2, count], found[-1, count] = k, first + lane
                count += 1
    return count
