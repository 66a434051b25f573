"""Synthetic sounds that are no species, as examples of the reject class."""

import numpy as np

from birdhmm.core.arrays import single
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import AnalysedRecording, FrontEnd
from birdhmm.simulate.sounds import CLASSES, RATE, machine, shaped_noise

_SECONDS = 4
_NOISE_BELS, _SPEED_OCTAVES = (-3, -1), (-0.5, 0.9)  # the amplitude of added noise, and the change of playback speed
_MAKERS = (machine, machine, machine, machine, CLASSES["bird"], *CLASSES.values())  # machines count four times


def synthetic_sound(rng: np.random.Generator, front_end: FrontEnd) -> AnalysedRecording:
    """One sound, analysed. It is played faster or slower, so that neither its pitch nor its bandwidth marks it."""
    sound = _MAKERS[rng.integers(len(_MAKERS))](rng, _SECONDS * RATE)
    sound = sound / sound.std() + 10 ** rng.uniform(*_NOISE_BELS) * shaped_noise(
        rng, len(sound), lambda hz: (hz + 50) ** -0.5
    )
    samples = single(sound[:, None]) / 100
    return AnalysedRecording(Recording(""), *front_end.analyse(samples, RATE * 2 ** rng.uniform(*_SPEED_OCTAVES)))
