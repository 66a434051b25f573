"""Synthetic sounds that are no species, so that a model can say so without being given any."""

import numpy as np

from birdhmm.core.arrays import single
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import AnalysedRecording, FrontEnd
from birdhmm.simulate.sounds import CLASSES, RATE, machine, shaped_noise

_SECONDS = 4
_MAKERS = (machine, machine, machine, machine, CLASSES["bird"], *CLASSES.values())


def synthetic_sound(rng: np.random.Generator, front_end: FrontEnd) -> AnalysedRecording:
    """Played faster or slower, so that neither its pitch nor its bandwidth gives it away."""
    sound = _MAKERS[rng.integers(len(_MAKERS))](rng, _SECONDS * RATE)
    sound = sound / sound.std() + 10 ** rng.uniform(-3, -1) * shaped_noise(
        rng, len(sound), lambda hz: (hz + 50) ** -0.5
    )
    samples = single(sound[:, None]) / 100
    return AnalysedRecording(Recording(""), *front_end.analyse(samples, RATE * 2 ** rng.uniform(-0.5, 0.9)))
