"""Tell a recorder's own noise from sound. This is the one test that depends on the recording's level."""

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.sources.bands import FINE_BANDS

# A recorder's self-noise is hiss whose spectrum, in dB against log frequency, is nearly a straight line.
_HISS_RANGE_HZ = (150, 7500)  # where the line is fitted
_HISS_SLOPE_DB = (-4.5, 1.5)  # its slope an octave: white or pink noise, give or take 1.5
_HISS_DEVIATION_DB = 5  # the most that any band may differ from it
_SILENCE_UNDER_NOISE_DB = 24  # this far under `self_noise_db`, any sound is taken for quantisation noise


def is_silent(bands: FloatArray, self_noise_db: float, *, top_hz: float) -> bool:
    """Whether a step's mean power in FINE_BANDS is silence, or only smooth hiss under `self_noise_db`."""
    centres_hz = FINE_BANDS.centres_hz
    level_db = 10 * np.log10(bands.sum() + 1e-30)
    if not self_noise_db - _SILENCE_UNDER_NOISE_DB <= level_db < self_noise_db:
        return bool(level_db < self_noise_db)
    fitted = (centres_hz > _HISS_RANGE_HZ[0]) & (FINE_BANDS.edges_hz[2:] < min(top_hz, _HISS_RANGE_HZ[1]))
    octave = np.log2(centres_hz[fitted])
    density_db = 10 * np.log10(bands[fitted] / FINE_BANDS.weights[fitted].sum(axis=1) + 1e-30)
    slope, offset = np.polyfit(octave, density_db, 1)
    deviation_db = np.abs(density_db - slope * octave - offset).max()
    return bool(_HISS_SLOPE_DB[0] < slope < _HISS_SLOPE_DB[1] and deviation_db < _HISS_DEVIATION_DB)
