"""Varied copies of a training clip, as another individual in another place might sound."""

import numpy as np
import scipy.fft

from birdhmm.core.arrays import FloatArray
from birdhmm.simulate.acoustics import OCTAVES, equaliser, reverberation, unit_power
from birdhmm.sources.activity import ACTIVITY_HOP, real_activity
from birdhmm.sources.steps import WINDOW_SAMPLES

_SPEED_OCTAVES = 0.45  # the largest change of speed, and so of pitch, either way
_EQ_GAIN_DB, _EQ_TILT_DB = 5.5, 2  # standard deviations: of an equaliser's gain at each octave, and of its slope
_ECHO_CHANCE, _ECHO_GAIN, _ECHO_DECAY_S = 0.3, (0.1, 1), (0.03, 0.2)  # pairs are the limits of a uniform draw


def augmented(rng: np.random.Generator, clip: FloatArray) -> FloatArray:
    """One window of a clip at unit power, with a random speed, a random equaliser, and sometimes reverberation."""
    length = scipy.fft.next_fast_len(round(WINDOW_SAMPLES * 2 ** (rng.uniform(-1, 1) * _SPEED_OCTAVES)), real=True)
    loud = np.flatnonzero(real_activity(clip))
    # The excerpt holds an active frame, and runs round from the clip's end to its start only if the clip is short.
    start = (rng.choice(loud) * ACTIVITY_HOP if len(loud) else 0) - rng.integers(length * 9 // 10)
    if length <= len(clip):
        start = np.clip(start, 0, len(clip) - length)
    bins = WINDOW_SAMPLES // 2 + 1
    spectrum = scipy.fft.rfft(np.resize(np.roll(clip, -start), length))[:bins]
    spectrum = np.pad(spectrum, (0, bins - len(spectrum)), mode="reflect")  # its own highs fill a slowed copy's top
    points = np.arange(OCTAVES + 1)
    spectrum *= equaliser(rng.normal(0, _EQ_GAIN_DB, len(points)) + points * rng.normal(0, _EQ_TILT_DB), WINDOW_SAMPLES)
    if rng.random() < _ECHO_CHANCE:
        gain, decay_s = rng.uniform(*_ECHO_GAIN), rng.uniform(*_ECHO_DECAY_S)
        spectrum *= reverberation(rng, WINDOW_SAMPLES, gain=gain, decay_s=decay_s)
    return unit_power(scipy.fft.irfft(spectrum, WINDOW_SAMPLES))
