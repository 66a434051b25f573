"""Tones that follow a known frequency contour."""

import numpy as np

from birdhmm.core.arrays import FloatArray


def tone(frequency_hz: FloatArray, *, sample_rate_hz: int, fade_s: float = 0.002) -> FloatArray:
    """A sine of amplitude 1 with the given frequency at each sample, and raised-cosine fades of `fade_s`."""
    phase = 2 * np.pi * (np.cumsum(frequency_hz) - frequency_hz / 2) / sample_rate_hz
    position = np.arange(len(frequency_hz)) + 0.5
    fade = np.minimum(1, np.minimum(position, position[::-1]) / (fade_s * sample_rate_hz))
    return np.sin(phase) * np.sin(np.pi / 2 * fade) ** 2


def chirp(start_hz: float, end_hz: float, *, duration_s: float, sample_rate_hz: int) -> FloatArray:
    """A `tone` whose frequency sweeps linearly from `start_hz` to `end_hz`."""
    return tone(np.linspace(start_hz, end_hz, round(duration_s * sample_rate_hz)), sample_rate_hz=sample_rate_hz)
