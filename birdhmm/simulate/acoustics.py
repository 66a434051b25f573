"""Random filters for sounds at 16 kHz: an equaliser and reverberation, each as a frequency response."""

from functools import cache

import numpy as np
import scipy.fft

from birdhmm.core.arrays import ComplexArray, FloatArray, single
from birdhmm.simulate.sounds import RATE

OCTAVES, _KNEE_HZ = 7, 100  # an equaliser's points are evenly spaced in log2(1 + f / knee), from 0 to OCTAVES


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """A draw whose logarithm is uniform."""
    return float(low * (high / low) ** rng.random())


def unit_power(samples: FloatArray) -> FloatArray:
    """A float32 copy with a variance of 1. Silence stays silent."""
    return single(samples / max(samples.std(), np.float32(1e-20)))


@cache
def bins_hz(samples: int) -> FloatArray:
    """The frequencies of a real DFT of that many samples."""
    return single(np.fft.rfftfreq(samples, 1 / RATE))


def equaliser(gains_db: FloatArray, samples: int) -> FloatArray:
    """The amplitude at each of `bins_hz` of a curve through these points."""
    coarse = 20  # bins that share a gain, since the curve is smooth
    octave = np.log2(1 + bins_hz(samples)[::coarse] / _KNEE_HZ)
    gains = 10 ** (np.interp(octave, np.linspace(0, OCTAVES, len(gains_db)), gains_db) / 20)
    return single(gains).repeat(coarse)[: samples // 2 + 1]


def reverberation(rng: np.random.Generator, samples: int, *, gain: float, decay_s: float) -> ComplexArray:
    """The response of the direct sound plus a second of decaying noise, whose whole amplitude is `gain`."""
    tail = rng.standard_normal(RATE, np.float32) * np.exp(np.arange(RATE, dtype=np.float32) / (-RATE * decay_s))
    return 1 + scipy.fft.rfft(tail * np.float32(gain / np.linalg.norm(tail)), samples)
