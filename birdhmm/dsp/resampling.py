"""Change the sample rate of audio, block by block. Blocks have shape (samples, channels)."""

from collections.abc import Iterable, Iterator

import soxr

from birdhmm.core.arrays import FloatArray

_BLOCK_SAMPLES = 2**18


def resampled(blocks: Iterable[FloatArray], from_hz: float, to_hz: float) -> Iterator[FloatArray]:
    """The stream at another rate."""
    resampler = None
    for block in blocks:
        if resampler is None and from_hz != to_hz:
            resampler = soxr.ResampleStream(from_hz, to_hz, block.shape[1], block.dtype)
        yield resampler.resample_chunk(block) if resampler else block
    if resampler:
        yield resampler.resample_chunk(block[:0], last=True)


def resampled_blocks(samples: FloatArray, from_hz: float, to_hz: float) -> Iterator[FloatArray]:
    """Audio in memory at another rate, and in blocks so that no copy of it is whole."""
    blocks = (samples[first : first + _BLOCK_SAMPLES] for first in range(0, len(samples), _BLOCK_SAMPLES))
    return resampled(blocks, from_hz, to_hz)
