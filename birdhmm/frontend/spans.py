"""Spans: the fixed stretches of high-passed audio that a detector analyses, each with its own noise floor.

Their edges do not depend on the size of the blocks in which the audio is read.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.dsp.highpass import high_passed

SPAN_FRAMES = 1024  # about 4 s by default, and 1 s with the paper's settings


def spans(blocks: Iterable[FloatArray], settings: DetectSettings) -> Iterator[FloatArray]:
    """From blocks of shape (samples, channels), yield (channels, samples) that hold SPAN_FRAMES + 1 frames.

    A span begins with the last frame of the span before it, which the phase features need. The last span
    takes up to half as many frames again, so that none is too short to show its noise floor.
    """
    step = SPAN_FRAMES * settings.hop_samples
    size = step + settings.frame_samples
    waiting = None
    # The rectangular window leaks an offset or a hum across the whole spectrum, where it buries quiet birds.
    for block in high_passed(blocks, cutoff_hz=settings.highpass_hz, sample_rate_hz=settings.sample_rate_hz):
        waiting = block if waiting is None else np.concatenate([waiting, block], axis=1)
        while waiting.shape[1] >= size + step // 2:
            yield waiting[:, :size]
            waiting = waiting[:, step:]
    if waiting is not None and waiting.shape[1] >= settings.frame_samples + settings.hop_samples:
        yield waiting
