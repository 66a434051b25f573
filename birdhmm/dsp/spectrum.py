"""Short-time Fourier transform, by a radix-4 FFT of LANES consecutive frames at once.

Each SIMD lane holds a frame, so the whole transform is plain arithmetic on vectors, and its result stays in the cache
for the peak picking that follows. That makes it several times faster than a general FFT library here.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.jit.kernels import inline, kernel
from birdhmm.jit.vectors import LANES, Vector, aligned, load, store, transpose


class Dft(NamedTuple):
    """The precomputed tables for a DFT of one size."""

    window: FloatArray  # (size,), zero beyond the frame
    twiddles: FloatArray  # (size / 2 + 1, 2): cos and -sin of 2 pi k / size
    order: IntArray  # (size / 2,): bit reversal


@cache
def plan_dft(frame_samples: int, size: int, *, hann: bool = False) -> Dft:
    """Tables for frames of `frame_samples`, zero-padded to `size`, which is a power of two.

    The window is rectangular, or a Hann window without its two zero end points.
    """
    window = np.zeros(size)
    window[:frame_samples] = np.hanning(frame_samples + 2)[1:-1] if hann else 1
    angle = 2 * np.pi * np.arange(size // 2 + 1) / size
    order = np.zeros(1, np.int64)
    while len(order) < size // 2:
        order = np.concatenate([2 * order, 2 * order + 1])
    return Dft(single(window), single(np.column_stack([np.cos(angle), -np.sin(angle)])), order)


def by_phase(samples: FloatArray, hop: int, size: int) -> FloatArray:
    """The polyphase form of a signal, shape (hop, columns), as `transform` reads it.

    Element [r, j] is sample j * hop + r, so the same sample of consecutive frames is contiguous. Enough zeros follow
    for a DFT of `size` on a last, partly filled vector of frames.
    """
    columns = len(samples) // hop
    # An odd number of cache lines, so that rows do not evict each other.
    width = (columns + size // hop + 3 * LANES) // LANES * LANES | LANES
    phases = aligned(hop * width).reshape(hop, width)
    _transpose(np.ascontiguousarray(samples[: columns * hop], np.float32).reshape(columns, hop), phases)
    phases[:, columns:] = 0
    phases[: len(samples) % hop, columns] = samples[columns * hop :]
    return phases


@kernel
def _transpose(rows: FloatArray, out: FloatArray) -> None:
    count, hop = rows.shape
    whole, wide = count // LANES * LANES, hop // LANES * LANES
    for first in range(0, whole, LANES):
        for r in range(0, wide, LANES):
            transpose(rows, first * hop + r, hop, out, r * out.shape[1] + first, out.shape[1])
    for j in range(count):
        for r in range(wide if j < whole else 0, hop):
            out[r, j] = rows[j, r]


@inline
def transform(phases: FloatArray, frame: int, dft: Dft, work: FloatArray, out: FloatArray, lane: int) -> None:
    """Write the spectra of LANES frames, from `frame` on, into out[bin, real or imaginary, lane : lane + LANES].

    `phases` comes from `by_phase`, and `work` is scratch space for size * LANES values.
    """
    _packed_transform(phases, frame, dft, work)
    half, width = len(dft.order), out.shape[2]
    for k in range(half // 2 + 1):
        low_r, low_i, high_r, high_i = _unpacked(work, dft.order, dft.twiddles, k)
        store(out, 2 * k * width + lane, low_r)
        store(out, (2 * k + 1) * width + lane, low_i)
        store(out, 2 * (half - k) * width + lane, high_r)
        store(out, (2 * (half - k) + 1) * width + lane, high_i)


@inline
def _packed_transform(phases: FloatArray, frame: int, dft: Dft, work: FloatArray) -> None:
    """The complex transform of half the size, whose real and imaginary parts are the even and odd samples, halved.

    It decimates in frequency, so `work` ends in bit-reversed order.
    """
    window, twiddles, order = dft
    half, (hop, width) = len(order), phases.shape
    near, far = frame, frame + half % hop * width + half // hop
    for j in range(half // 2):  # the first pass is of radix 2, and also applies the window
        ar, near = _windowed(phases, near, window[2 * j])
        ai, near = _windowed(phases, near, window[2 * j + 1])
        br, far = _windowed(phases, far, window[half + 2 * j])
        bi, far = _windowed(phases, far, window[half + 2 * j + 1])
        _put(work, j, ar + br, ai + bi)
        _put_turned(work, j + half // 2, ar - br, ai - bi, twiddles[2 * j, 0], twiddles[2 * j, 1])
    for start in range(0, half, half // 2):  # each half is finished while it is in the cache
        size, end = half // 2, start + half // 2
        while size >= 4:
            for j in range(size // 4):
                k = j * (2 * half // size)
                c1, s1, c2, s2 = twiddles[k, 0], twiddles[k, 1], twiddles[2 * k, 0], twiddles[2 * k, 1]
                at = start + j
                while at < end:
                    _butterfly(work, at, size // 4, j > 0, c1, s1, c2, s2)
                    at += size
            size //= 4
        for at in range(start, end if size == 2 else start, 2):
            (ar, ai), (br, bi) = _get(work, at), _get(work, at + 1)
            _put(work, at, ar + br, ai + bi)
            _put(work, at + 1, ar - br, ai - bi)


@inline
def _windowed(phases: FloatArray, at: int, weight: float) -> tuple[Vector, int]:
    """One sample of each frame times half of its weight, and where the next sample lies."""
    following = at + phases.shape[1]
    if following >= phases.size:  # from the last row to the first, one column on
        following -= phases.size - 1
    return load(phases, at) * (weight * np.float32(0.5)), following


@inline
def _butterfly(work: FloatArray, at: int, step: int, turns: bool, c1: float, s1: float, c2: float, s2: float) -> None:
    """Of radix 4, with the cosines and negated sines of its angle and of twice that, unless the angle is 0."""
    (ar, ai), (cr, ci) = _get(work, at), _get(work, at + 2 * step)
    (br, bi), (dr, di) = _get(work, at + step), _get(work, at + 3 * step)
    ar, ai, cr, ci = ar + cr, ai + ci, ar - cr, ai - ci
    br, bi, dr, di = br + dr, bi + di, br - dr, bi - di
    _put(work, at, ar + br, ai + bi)
    if turns:
        _put_turned(work, at + step, ar - br, ai - bi, c2, s2)
        _put_turned(work, at + 2 * step, cr + di, ci - dr, c1, s1)
        _put_turned(work, at + 3 * step, cr - di, ci + dr, c1 * c2 - s1 * s2, c1 * s2 + s1 * c2)
    else:
        _put(work, at + step, ar - br, ai - bi)
        _put(work, at + 2 * step, cr + di, ci - dr)
        _put(work, at + 3 * step, cr - di, ci + dr)


@inline
def _unpacked(work: FloatArray, order: IntArray, twiddles: FloatArray, k: int) -> tuple[Vector, Vector, Vector, Vector]:
    """The real and imaginary parts of bin k, and of the bin as far under the Nyquist frequency."""
    (ar, ai), (br, bi) = _get(work, order[k]), _get(work, order[(len(order) - k) & (len(order) - 1)])
    even_r, even_i, odd_r, odd_i = ar + br, ai - bi, ai + bi, br - ar
    turned_r = odd_r * twiddles[k, 0] - odd_i * twiddles[k, 1]
    turned_i = odd_r * twiddles[k, 1] + odd_i * twiddles[k, 0]
    return even_r + turned_r, even_i + turned_i, even_r - turned_r, turned_i - even_i


@inline
def _get(work: FloatArray, at: int) -> tuple[Vector, Vector]:
    return load(work, 2 * at * LANES), load(work, (2 * at + 1) * LANES)


@inline
def _put(work: FloatArray, at: int, real: Vector, imaginary: Vector) -> None:
    store(work, 2 * at * LANES, real)
    store(work, (2 * at + 1) * LANES, imaginary)


@inline
def _put_turned(work: FloatArray, at: int, real: Vector, imaginary: Vector, cos: float, sin: float) -> None:
    _put(work, at, real * cos - imaginary * sin, real * sin + imaginary * cos)


def power_spectra(samples: FloatArray, dft: Dft, *, hop: int, frames: int, bins: int | None = None) -> FloatArray:
    """The power spectrogram |DFT|^2, unscaled, with shape (bins, frames).

    Frame t begins at sample t * hop. `bins` keeps only that many of the lowest bins.
    """
    shape = bins or len(dft.twiddles), frames + -frames % LANES
    power = aligned(shape[0] * shape[1]).reshape(shape)
    _power_spectra(by_phase(samples, hop, len(dft.window)), dft, power)
    return power[:, :frames]


@kernel
def _power_spectra(phases: FloatArray, dft: Dft, power: FloatArray) -> None:
    work, half, (bins, width) = aligned(len(dft.window) * LANES), len(dft.order), power.shape
    order, twiddles = dft.order, dft.twiddles
    for frame in range(0, width, LANES):
        _packed_transform(phases, frame, dft, work)
        for k in range(min(bins, half // 2 + 1)):
            low_r, low_i, high_r, high_i = _unpacked(work, order, twiddles, k)
            store(power, k * width + frame, low_r * low_r + low_i * low_i)
            if half - k < bins:
                store(power, (half - k) * width + frame, high_r * high_r + high_i * high_i)
