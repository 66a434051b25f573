"""Which channel an exported box belongs on, when the front end was left to choose."""

import os
from dataclasses import replace

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import AudioSettings
from birdhmm.core.recording import Recording
from birdhmm.io.annotations.writers import ExportedBox, MarkedFile
from birdhmm.io.audio import read_excerpts

_ALL_CHANNELS = AudioSettings(channel=0, block_s=5)
_SHORTEST_S, _LONGEST_S = 0.05, 2.0  # of a box's audio that is examined
_BATCH = 500  # boxes whose audio is held at once
_SPARE_HZ = 50  # so that a steady tone's band holds some bins


def with_channels(file: MarkedFile) -> MarkedFile:
    """Put each box that has no channel on the one with the strongest tone inside it.

    Results do not record the front end's own choice, which it makes by the same sign.
    """
    waiting = [box for box in file.boxes if not box.channel and box.start_s + _SHORTEST_S <= file.duration_s]
    if not (waiting and os.path.exists(file.path)) or _read(file, [(0, _SHORTEST_S)])[0].shape[1] == 1:
        return file
    channels: dict[ExportedBox, int] = {}
    for first in range(0, len(waiting), _BATCH):
        batch = waiting[first : first + _BATCH]
        spans_s = [
            (box.start_s, box.start_s + min(max(box.end_s - box.start_s, _SHORTEST_S), _LONGEST_S)) for box in batch
        ]
        for box, samples in zip(batch, _read(file, spans_s), strict=True):
            channels[box] = _clearest(samples, box, file.sample_rate_hz)
    return replace(file, boxes=[replace(box, channel=channels.get(box, box.channel)) for box in file.boxes])


def _read(file: MarkedFile, spans_s: list[tuple[float, float]]) -> list[FloatArray]:
    return read_excerpts(Recording(file.path), spans_s, _ALL_CHANNELS, file.sample_rate_hz)


def _clearest(samples: FloatArray, box: ExportedBox, sample_rate_hz: int) -> int:
    """The channel, from 1, whose highest peak in the band stands furthest above its median power."""
    power = np.abs(np.fft.rfft(samples - samples.mean(axis=0), axis=0)) ** 2
    frequency_hz = np.fft.rfftfreq(len(samples), 1 / sample_rate_hz)
    inside = (box.low_hz - _SPARE_HZ <= frequency_hz) & (frequency_hz <= box.high_hz + _SPARE_HZ)
    return int((power[inside].max(axis=0, initial=0) / (np.median(power, axis=0) + 1e-12)).argmax()) + 1
