"""What the network is told about a note. Nothing here depends on the recording's level."""

from functools import cache

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.core.config import Settings
from birdhmm.frontend.bands import BANDS, LOUDNESS, BandRows, band_of
from birdhmm.jit.kernels import kernel
from birdhmm.jit.vectors import LANES, aligned, load, store

REACH_FRAMES = 448  # no feature looks further from its note
_BLOCK_FRAMES = 4096
_SIDE = 32  # empty bands above and below
_LEVELS = 6
_PITCHES, _OCTAVES = 48, 6.5


def describe(bands: BandRows, frame: IntArray, frequency_hz: FloatArray, settings: Settings) -> FloatArray:
    """Shape (notes, features), for one note or more in order of time."""
    parts = []
    for block in np.unique(frame // _BLOCK_FRAMES).tolist():
        first, rows = max(0, block * _BLOCK_FRAMES - REACH_FRAMES), frame // _BLOCK_FRAMES == block
        around = Surroundings(LOUDNESS.take(bands[first : (block + 1) * _BLOCK_FRAMES + REACH_FRAMES]), settings)
        parts.append(around.describe(frame[rows] - first, frequency_hz[rows]))
    return np.concatenate(parts)


class Surroundings:
    """A map of the fourth root of power, shape (frames, BANDS), at time steps of 1, 2, 4... frames."""

    def __init__(self, loudness: FloatArray, settings: Settings) -> None:
        frames = len(loudness) + 2 * REACH_FRAMES + 2**_LEVELS  # a last vector may run past its patch
        level = np.zeros((frames + -frames % 2**_LEVELS, BANDS + 2 * _SIDE), np.float32)
        level[REACH_FRAMES : REACH_FRAMES + len(loudness), _SIDE:-_SIDE] = loudness
        self._settings = settings
        self._last = max(0, len(loudness) - 1)
        self._levels = [level]
        while len(self._levels) < _LEVELS:
            self._levels.append(np.empty((len(self._levels[-1]) // 2, level.shape[1]), np.float32))
            _halve(self._levels[-2], self._levels[-1])

    def describe(self, frame: IntArray, frequency_hz: FloatArray, *, transposed: float = 0) -> FloatArray:
        """Shape (notes, features). Patches move with their note, so `transposed` octaves change its pitch alone."""
        detect, wanted = self._settings.detect, self._settings.classifier
        frame = np.clip(frame, 0, self._last) + REACH_FRAMES
        band = np.clip(np.rint(band_of(frequency_hz, detect)), 0, BANDS - 1).astype(np.int64) + _SIDE

        def patch(level: int, steps: int, rows: int, bands_a_row: int) -> FloatArray:
            out = np.empty((steps, rows, len(frame)), np.float32)
            _patches(self._levels[level], frame >> level, band, bands_a_row, out)
            return out

        scale = 0.8 / (patch(1, 5, 5, 1).max(axis=(0, 1)) + np.float32(1e-9))
        shapes = [patch(1, 16, 12, 2), patch(2, 2, 32, 2).mean(axis=0)]
        if wanted.context:
            shapes += [patch(3, 20, 10, 4), patch(5, 16, 32, 2).mean(axis=0), patch(4, 32, 32, 2).max(axis=0)]
        pitch = (np.log2(detect.max_hz / frequency_hz) - transposed) * _PITCHES / _OCTAVES
        groups = [single(np.exp(-0.5 * np.minimum(((pitch - np.arange(_PITCHES)[:, None]) / 1.2) ** 2, 40)))]
        groups += [np.tanh(shape.reshape(-1, len(frame)) * scale) for shape in shapes]
        if wanted.rhythm:
            groups.append(_modulations(patch(0, 64, 32, 1), 10, 6))
        if wanted.rhythm and wanted.context:
            groups += [_modulations(patch(2, 128, 16, 3), 16, 4), _modulations(patch(4, 48, 8, 6), 10, 2)]
        return np.vstack(groups).T


@cache
def _transform(size: int, bins: int) -> tuple[FloatArray, FloatArray]:
    """A windowed DFT as cosines above sines, and the weights that pool its rates into logarithmic bins."""
    rates = np.arange(size // 2 + 1)
    angle = 2 * np.pi * np.outer(rates, np.arange(size)) / size
    centres = np.geomspace(1, size // 2, bins)[:, None]
    pooling = np.maximum(0, 1 - np.abs(rates - centres) / np.maximum(1, centres * np.log(centres[1] / centres[0])))
    pooling = np.vstack([rates == 0, pooling / pooling.sum(axis=1, keepdims=True)])
    return single(np.vstack([np.cos(angle), np.sin(angle)]) * np.hanning(size + 2)[1:-1]), single(pooling)


def _modulations(patches: FloatArray, time_bins: int, band_bins: int) -> FloatArray:
    """How strongly a patch ripples at each rate in time and across bands, rising and falling apart."""
    steps, rows, count = patches.shape
    (along, by_rate), (across, by_scale) = _transform(steps, time_bins), _transform(rows, band_bins)
    both = (along @ patches.reshape(steps, -1)).reshape(len(along), rows, count)
    sizes = np.empty((2, len(along) // 2, len(across) // 2 * count), np.float32)
    _sizes((across @ both).reshape(2, len(along) // 2, 2, -1), sizes)
    rising, falling = by_scale @ (by_rate @ sizes).reshape(2, len(by_rate), len(across) // 2, count)
    pooled = np.concatenate([rising, falling[:, 1:]], axis=1).reshape(-1, count)
    return np.log(pooled / (pooled[:1] + np.float32(1e-12)) + np.float32(0.003)) * np.float32(1 / 3) + 1


@kernel
def _sizes(parts: FloatArray, sizes: FloatArray) -> None:
    """`parts` has shape (cosine or sine in time, rates, cosine or sine across bands, the rest)."""
    for rate in range(parts.shape[1]):
        cc, cs, sc, ss = parts[0, rate, 0], parts[0, rate, 1], parts[1, rate, 0], parts[1, rate, 1]
        for way in range(2):
            sign, out = np.float32(1 - 2 * way), sizes[way, rate]
            for n in range(len(out)):
                real, imaginary = cc[n] + sign * ss[n], cs[n] - sign * sc[n]
                out[n] = np.sqrt(real * real + imaginary * imaginary)


@kernel
def _patches(level: FloatArray, step: IntArray, band: IntArray, bands_a_row: int, out: FloatArray) -> None:
    steps, rows, count = out.shape
    width, share = level.shape[1], np.float32(1 / bands_a_row)
    sums = aligned(rows * bands_a_row + LANES)
    for i in range(steps):
        patch = out[i]
        for n in range(count):
            at = (step[n] - steps // 2 + i) * width + band[n] - rows * bands_a_row // 2
            for j in range(0, rows * bands_a_row, LANES):
                total = load(level, at + j)
                for k in range(1, bands_a_row):
                    total += load(level, at + j + k)
                store(sums, j, total * share)
            for j in range(rows):
                patch[np.uint64(j), np.uint64(n)] = sums[np.uint64(j * bands_a_row)]


@kernel
def _halve(level: FloatArray, out: FloatArray) -> None:
    width = level.shape[1]
    for t in range(len(out)):
        for b in range(0, width, LANES):
            store(out, t * width + b, (load(level, 2 * t * width + b) + load(level, (2 * t + 1) * width + b)) * 0.5)
