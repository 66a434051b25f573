"""Cut patches of the band spectrogram round notes, at several time steps, and take their modulation spectra.

The lanes of a vector hold notes, so their number must be a multiple of LANES.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.frontend.bands import BANDS
from birdhmm.jit.kernels import inline, kernel
from birdhmm.jit.vectors import LANES, aligned, load, log, splat, sqrt, store, transpose

REACH_FRAMES = 448  # no patch reaches further from its note
_SIDE = 32  # empty bands that begin each row, and so lie above the row before too
_WIDTH = _SIDE + BANDS
_LEVELS = 6
LONGEST_STEP_FRAMES = 2 ** (_LEVELS - 1)
_MODULATION_FLOOR = 0.003  # beside a patch's mean, before the logarithm
_AT_ONCE = 4  # rows of a matrix that `_product` multiplies


class Patch(NamedTuple):
    """A grid centred on a note. A step is 2 ** level frames, and a row averages several bands."""

    level: int
    steps: int
    rows: int
    bands_a_row: int


class _Axis(NamedTuple):
    """Half of a windowed DFT, and the weights that pool its rates into logarithmic bins.

    Angles count from the middle, which changes no magnitude. Cosines are then even and sines odd, so half serves.
    """

    waves: FloatArray  # (cos or sin, rates and then zeros to a multiple of _AT_ONCE, size / 2)
    pooling: FloatArray  # (bins, rates)


class Pyramid:
    """A spectrogram, given with shape (frames, BANDS), at time steps of 1, 2, 4... frames."""

    def __init__(self, values: FloatArray) -> None:
        frames = len(values) + 2 * REACH_FRAMES + 2**_LEVELS  # a last vector may run past its patch
        self._frames, self._last = frames + -frames % 2**_LEVELS, max(0, len(values) - 1)
        self._rows = aligned(self._first_row(_LEVELS) * _WIDTH)  # of all levels, one after another
        _build(np.ascontiguousarray(values, np.float32), self._frames, self._rows)

    def patches(self, patch: Patch, frame: IntArray, band: IntArray) -> FloatArray:
        """Shape (steps, rows, notes)."""
        out = np.empty((patch.steps, patch.rows, len(frame)), np.float32)
        _patches(self._rows, self._corners(patch, frame, band), patch.bands_a_row, out)
        return out

    def modulations(self, patch: Patch, frame: IntArray, band: IntArray, time_bins: int, band_bins: int) -> FloatArray:
        """Log magnitudes of each patch's 2-D Fourier transform, in bins. Shape (features, notes).

        For each bin in time come the zero bin in frequency, the bins of upward sweeps, and those of downward ones.
        """
        out = np.empty(((time_bins + 1) * (2 * band_bins + 1), len(frame)), np.float32)
        axes = _axis(patch.steps, time_bins), _axis(patch.rows, band_bins)
        _modulations(self._rows, self._corners(patch, frame, band), patch.bands_a_row, *axes, out)
        return out

    def _first_row(self, level: int) -> int:
        return 2 * (self._frames - (self._frames >> level))

    def _corners(self, patch: Patch, frame: IntArray, band: IntArray) -> IntArray:
        """Where the first value of each note's patch lies."""
        step = (np.minimum(np.maximum(frame, 0), self._last) + REACH_FRAMES) >> patch.level
        first_row = self._first_row(patch.level) - patch.steps // 2
        return step * _WIDTH + band + (first_row * _WIDTH + _SIDE - patch.rows * patch.bands_a_row // 2)


@cache
def _axis(size: int, bins: int) -> _Axis:
    rates = np.arange(size // 2 + 1)
    angle = 2 * np.pi * np.outer(rates, np.arange(size // 2) - (size - 1) / 2) / size
    waves = np.array([np.cos(angle), np.sin(angle)]) * np.hanning(size + 2)[1 : size // 2 + 1]
    centres = np.geomspace(1, size // 2, bins)[:, None]
    pooling = np.maximum(0, 1 - np.abs(rates - centres) / np.maximum(1, centres * np.log(centres[1] / centres[0])))
    pooling = np.vstack([rates == 0, pooling / pooling.sum(axis=1, keepdims=True)])
    return _Axis(single(np.pad(waves, ((0, 0), (0, -len(rates) % _AT_ONCE), (0, 0)))), single(pooling))


@kernel
def _build(values: FloatArray, frames: int, rows: FloatArray) -> None:
    """The first level is `values` with zeros round it. Each later row is the mean of a pair of earlier ones."""
    for t in range(frames):
        inside = REACH_FRAMES <= t < REACH_FRAMES + len(values)
        for b in range(0, _WIDTH, LANES):
            if inside and b >= _SIDE:
                store(rows, t * _WIDTH + b, load(values, (t - REACH_FRAMES) * BANDS + b - _SIDE))
            else:
                store(rows, t * _WIDTH + b, 0)
    for t in range(len(rows) // _WIDTH - frames):
        for b in range(0, _WIDTH, LANES):
            pair = load(rows, 2 * t * _WIDTH + b) + load(rows, (2 * t + 1) * _WIDTH + b)
            store(rows, (frames + t) * _WIDTH + b, pair * 0.5)


@kernel
def _patches(rows: FloatArray, corners: IntArray, bands_a_row: int, out: FloatArray) -> None:
    (steps, height, count), work = out.shape, aligned(2 * BANDS * LANES)
    for first in range(0, count, LANES):
        for i in range(steps):
            _cut_step(rows, corners, first, i, height, bands_a_row, work, out, i * height * count + first, count)


@inline
def _cut_step(
    rows: FloatArray,
    corners: IntArray,
    first: int,
    step: int,
    height: int,
    bands_a_row: int,
    work: FloatArray,
    out: FloatArray,
    to: int,
    stride: int,
) -> None:
    """One step of the patches of LANES notes from `first` on. Its row j goes to position `to + j * stride`."""
    turned, share = BANDS * LANES, np.float32(1 / bands_a_row)
    for b in range(0, height * bands_a_row, LANES):
        for lane in range(LANES):
            store(work, (b + lane) * LANES, load(rows, corners[np.uint64(first + lane)] + step * _WIDTH + b))
        transpose(work, b * LANES, LANES, work, turned + b * LANES, LANES)
    for j in range(height):
        total = load(work, turned + j * bands_a_row * LANES)
        for k in range(1, bands_a_row):
            total += load(work, turned + (j * bands_a_row + k) * LANES)
        store(out, to + j * stride, total * share)


@kernel
def _modulations(
    rows: FloatArray, corners: IntArray, bands_a_row: int, along: _Axis, across: _Axis, out: FloatArray
) -> None:
    """Each patch is folded into its even and odd parts on both axes, which leaves a quarter of the products."""
    (_, rates, half_steps), half_rows = along.waves.shape, across.waves.shape[2]
    height, by_rate, by_scale = 2 * half_rows, along.pooling, across.pooling
    column, line = (half_steps + 1) * LANES, (2 * height + 1) * LANES  # odd numbers of cache lines
    work, ends = aligned(2 * BANDS * LANES), aligned(2 * height * LANES)
    folded, in_time = aligned(2 * height * column), aligned(rates * line)
    parts, pooled = aligned(4 * across.waves.shape[1] * LANES), aligned(len(by_rate) * 2 * by_scale.shape[1] * LANES)
    for first in range(0, len(corners), LANES):
        for i in range(half_steps):
            for end, step in enumerate((i, 2 * half_steps - 1 - i)):
                _cut_step(rows, corners, first, step, height, bands_a_row, work, ends, end * height * LANES, LANES)
            _fold(ends, half_rows, folded, i * LANES, column)
        for k in range(2 * height):
            _product(along.waves[k // height], folded, k * column, in_time, k * LANES, line)
        pooled[:] = 0
        for rate in range(by_rate.shape[1]):
            for part in range(4):
                at = rate * line + part * half_rows * LANES
                _product(across.waves[part % 2], in_time, at, parts, part * LANES, 4 * LANES)
            _add_magnitudes(parts, by_scale.shape[1], by_rate, rate, pooled)
        _store_bins(pooled, len(by_rate), by_scale, out, first)


@inline
def _fold(ends: FloatArray, half_rows: int, folded: FloatArray, to: int, column: int) -> None:
    """From a step and its mirror image, to columns in the order: even or odd in time, even or odd in bands, row."""
    late, part = 2 * half_rows * LANES, half_rows * column
    for j in range(half_rows):
        low, high, at = j * LANES, late - (j + 1) * LANES, to + j * column
        a, b, c, d = load(ends, low), load(ends, high), load(ends, late + low), load(ends, late + high)
        store(folded, at, (a + c) + (b + d))
        store(folded, at + part, (a + c) - (b + d))
        store(folded, at + 2 * part, (a - c) + (b - d))
        store(folded, at + 3 * part, (a - c) - (b - d))


@inline
def _product(matrix: FloatArray, source: FloatArray, at: int, out: FloatArray, to: int, stride: int) -> None:
    """A matrix times the consecutive vectors from position `at`. Row i of the result goes to `to + i * stride`."""
    for i in range(0, len(matrix), _AT_ONCE):
        a = b = c = d = splat(0)
        first, second, third, fourth = matrix[i], matrix[i + 1], matrix[i + 2], matrix[i + 3]
        for k in range(matrix.shape[1]):
            x = load(source, at + k * LANES)
            a, b, c, d = a + x * first[k], b + x * second[k], c + x * third[k], d + x * fourth[k]
        store(out, to + i * stride, a)
        store(out, to + (i + 1) * stride, b)
        store(out, to + (i + 2) * stride, c)
        store(out, to + (i + 3) * stride, d)


@inline
def _add_magnitudes(parts: FloatArray, scales: int, by_rate: FloatArray, rate: int, pooled: FloatArray) -> None:
    """Add one rate's upward and downward sweeps to `pooled`, whose axes are bin in time, scale and direction."""
    for scale in range(scales):
        at = 4 * scale * LANES
        cc, cs = load(parts, at), load(parts, at + LANES)
        sc, ss = load(parts, at + 2 * LANES), load(parts, at + 3 * LANES)
        store(parts, 2 * scale * LANES, sqrt((cc + ss) * (cc + ss) + (cs - sc) * (cs - sc)))
        store(parts, (2 * scale + 1) * LANES, sqrt((cc - ss) * (cc - ss) + (cs + sc) * (cs + sc)))
    size = 2 * scales * LANES
    for k in range(len(by_rate)):
        weight = by_rate[k, rate]
        if weight:
            for at in range(0, size, LANES):
                store(pooled, k * size + at, load(pooled, k * size + at) + load(parts, at) * weight)


@inline
def _store_bins(pooled: FloatArray, time_bins: int, by_scale: FloatArray, out: FloatArray, first: int) -> None:
    (bins, scales), per_mean = by_scale.shape, 1 / (load(pooled, 0) + 1e-12)
    for k in range(time_bins):
        for way in range(2):
            for j in range(way, bins):
                total = splat(0)
                for scale in range(scales):
                    total += load(pooled, (2 * (k * scales + scale) + way) * LANES) * by_scale[j, scale]
                row = k * (2 * bins - 1) + way * (bins - 1) + j
                store(out, row * out.shape[1] + first, log(total * per_mean + _MODULATION_FLOOR) * (1 / 3) + 1)
