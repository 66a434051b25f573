"""Spans: the fixed stretches of high-passed audio that a detector analyses, each with its own noise floor.

Their edges do not depend on the size of the blocks in which the audio is read.
"""

from collections.abc import Iterable, Iterator

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.dsp.blocks import framed
from birdhmm.dsp.highpass import high_passed

SPAN_FRAMES = 1024  # about 4 s by default, and 1 s with the paper's settings


def spans(blocks: Iterable[FloatArray], settings: DetectSettings) -> Iterator[FloatArray]:
    """From blocks of shape (samples, channels), yield (channels, samples) that hold SPAN_FRAMES + 1 frames.

    A span begins with the last frame of the span before it, which the phase features need. The last span
    takes up to half as many frames again, so that none is too short to show its noise floor.
    """
    step = SPAN_FRAMES * settings.hop_samples
    # The rectangular window leaks an offset or a hum across the whole spectrum, where it buries quiet birds.
    filtered = high_passed(blocks, cutoff_hz=settings.highpass_hz, sample_rate_hz=settings.sample_rate_hz)
    for channels, _ in framed(filtered, size=step + settings.frame_samples, step=step, ahead=step // 2):
        if channels.shape[1] >= settings.frame_samples + settings.hop_samples:
            yield channels
