"""Short-time Fourier transform, by a radix-2 FFT of LANES consecutive frames at once.

Each SIMD lane holds a frame, so the whole transform is plain arithmetic on vectors, and its result stays in the cache
for the peak picking that follows. That makes it several times faster than a general FFT library here.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.jit.kernels import kernel
from birdhmm.jit.vectors import LANES, aligned, load, splat, store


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
    phases = np.empty((hop, (columns + size // hop + 3 * LANES) // LANES * LANES | LANES), np.float32)
    _transpose(np.ascontiguousarray(samples[: columns * hop], np.float32).reshape(columns, hop), phases)
    phases[:, columns:] = 0
    phases[: len(samples) % hop, columns] = samples[columns * hop :]
    return phases


@kernel
def _transpose(rows: FloatArray, out: FloatArray) -> None:
    whole = len(rows) // LANES * LANES
    for first in range(0, whole, LANES):
        for r in range(rows.shape[1]):
            for j in range(LANES):
                out[np.uint64(r), np.uint64(first + j)] = rows[np.uint64(first + j), np.uint64(r)]
    for j in range(whole, len(rows)):
        for r in range(rows.shape[1]):
            out[r, j] = rows[j, r]


@kernel
def transform(phases: FloatArray, frame: int, dft: Dft, work: FloatArray, out: FloatArray, lane: int) -> None:
    """Write the spectra of LANES frames, from `frame` on, into out[bin, real or imaginary, lane : lane + LANES].

    `phases` comes from `by_phase`, and `work` is scratch space for size * LANES values. Even and odd samples are the
    real and imaginary parts of a complex transform of half the size.
    """
    window, twiddles, order = dft
    half = len(order)
    row, column = 0, frame
    for n in range(2 * half):
        store(work, n * LANES, load(phases, row * phases.shape[1] + column) * window[n] if window[n] else splat(0))
        row += 1
        if row == len(phases):
            row, column = 0, column + 1
    span = half // 2
    while span:
        for j in range(span):
            cos, sin = twiddles[j * (half // span), 0], twiddles[j * (half // span), 1]
            a = 2 * j * LANES
            while a < 2 * half * LANES:
                b = a + 2 * span * LANES
                ar, ai, br, bi = load(work, a), load(work, a + LANES), load(work, b), load(work, b + LANES)
                dr, di = ar - br, ai - bi
                store(work, a, ar + br)
                store(work, a + LANES, ai + bi)
                store(work, b, dr * cos - di * sin)
                store(work, b + LANES, dr * sin + di * cos)
                a += 4 * span * LANES
        span //= 2
    width = out.shape[2]
    for k in range(half // 2 + 1):
        a, b = 2 * order[k] * LANES, 2 * order[(half - k) & (half - 1)] * LANES
        ar, ai, br, bi = load(work, a), load(work, a + LANES), load(work, b), load(work, b + LANES)
        even_r, even_i, odd_r, odd_i = (ar + br) * 0.5, (ai - bi) * 0.5, (ai + bi) * 0.5, (br - ar) * 0.5
        turned_r = odd_r * twiddles[k, 0] - odd_i * twiddles[k, 1]
        turned_i = odd_r * twiddles[k, 1] + odd_i * twiddles[k, 0]
        store(out, 2 * k * width + lane, even_r + turned_r)
        store(out, (2 * k + 1) * width + lane, even_i + turned_i)
        store(out, 2 * (half - k) * width + lane, even_r - turned_r)
        store(out, (2 * (half - k) + 1) * width + lane, turned_i - even_i)


def power_spectra(samples: FloatArray, dft: Dft, *, hop: int, frames: int, bins: int | None = None) -> FloatArray:
    """The power spectrogram |DFT|^2, unscaled, with shape (bins, frames).

    Frame t begins at sample t * hop. `bins` keeps only that many of the lowest bins.
    """
    power = np.empty((bins or len(dft.twiddles), frames + -frames % LANES), np.float32)
    _power_spectra(by_phase(samples, hop, len(dft.window)), dft, power)
    return power[:, :frames]


@kernel
def _power_spectra(phases: FloatArray, dft: Dft, power: FloatArray) -> None:
    work = aligned(len(dft.window) * LANES)
    spectrum = aligned(len(dft.twiddles) * 2 * LANES).reshape((len(dft.twiddles), 2, LANES))
    for frame in range(0, power.shape[1], LANES):
        transform(phases, frame, dft, work, spectrum, frame % LANES)
        for k in range(len(power)):
            real, imaginary = load(spectrum, 2 * k * LANES), load(spectrum, (2 * k + 1) * LANES)
            store(power, k * power.shape[1] + frame, real * real + imaginary * imaginary)
