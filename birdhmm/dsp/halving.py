"""Halve the sample rate of audio, block by block."""

from collections.abc import Iterable, Iterator

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.dsp.blocks import extended, overlapped
from birdhmm.jit.kernels import kernel
from birdhmm.jit.vectors import LANES, load, store

# The half-band filter's taps on either side of the middle; every second one is 0, and is left out. It is flat to 95%
# of the new Nyquist frequency within 0.3 dB, and what folds back under that is at least 30 dB down.
_SIDE = 24
_ODD = np.arange(1, 2 * _SIDE, 2)
_SINC = np.sinc(_ODD / 2) * np.kaiser(4 * _SIDE - 1, 4.5)[2 * _SIDE - 1 + _ODD]
_TAPS = single(_SINC / _SINC.sum() / 4)


def halved(blocks: Iterable[FloatArray]) -> Iterator[FloatArray]:
    """From blocks of shape (samples, channels), those at half the rate. Output n is centred on input 2n.

    A half-band filter takes half the time of a general resampler. The output does not depend on how the input is
    divided. The first and last samples go on beyond the ends, so that an offset makes no click.
    """
    stream = extended((block.T for block in blocks), before=2 * _SIDE, after=2 * _SIDE)
    for channels, last in overlapped(stream, step=2, overlap=4 * _SIDE):
        if not last:
            count = channels.shape[1] // 2 - 2 * _SIDE
            out = np.empty((len(channels), count + 2 * LANES), np.float32)
            for samples, row in zip(channels, out, strict=True):
                _filter(np.ascontiguousarray(samples, np.float32), count, _TAPS, row)
            yield out[:, :count].T


@kernel
def _filter(samples: FloatArray, count: int, taps: FloatArray, out: FloatArray) -> None:
    piece = 128 * LANES  # outputs at a time, so that their inputs stay in the cache
    even, odd = np.zeros(piece + 2 * _SIDE, np.float32), np.zeros(piece + 2 * _SIDE, np.float32)
    for first in range(0, count, piece):
        size, own = min(piece, count - first), samples[2 * first :]
        for n in range(size + 2 * _SIDE):
            even[n], odd[n] = own[2 * n], own[2 * n + 1]
        for n in range(_SIDE, _SIDE + size, 2 * LANES):
            a, b = load(even, n) * 0.5, load(even, n + LANES) * 0.5
            for k in range(_SIDE):
                a += (load(odd, n - 1 - k) + load(odd, n + k)) * taps[k]
                b += (load(odd, n + LANES - 1 - k) + load(odd, n + LANES + k)) * taps[k]
            store(out, first + n - _SIDE, a)
            store(out, first + n - _SIDE + LANES, b)
