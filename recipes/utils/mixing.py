"""Test audio from close recordings: their first channel, and mixtures of two or three species."""

from collections.abc import Iterator, Sequence

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import load_settings
from birdhmm.core.recording import Recording
from birdhmm.io.audio import measure, read_excerpts

MIXTURE_RATE_HZ, MIXTURE_S = 48_000, 15
SOURCE_RMS = 0.02  # of each recording in a mixture: -34 dBFS, which leaves room for the peaks


def first_channel(recording: Recording, rate_hz: int) -> FloatArray:
    """A recording's first channel at this rate, shape (samples,)."""
    span_s = recording.start_s, recording.end_s or measure(recording.path)[0]
    return read_excerpts(recording, [span_s], load_settings().audio, rate_hz)[0][:, 0]


def mixtures(rng: np.random.Generator, recordings: Sequence[Recording], count: int) -> Iterator[tuple[str, FloatArray]]:
    """Mixtures of two and three species in turn, each as its label `A+B` and its samples.

    They add excerpts from random places at equal power. An excerpt counts as its species whether or not the bird sings
    in it.
    """
    audio = [first_channel(recording, MIXTURE_RATE_HZ) for recording in recordings]
    for number in range(count):
        by_species = {recordings[k].label: audio[k] for k in rng.permutation(len(audio))}
        names = list(by_species)[: 2 + number % 2]
        mixed = np.zeros(MIXTURE_S * MIXTURE_RATE_HZ, np.float32)
        for whole in map(by_species.__getitem__, names):
            excerpt = whole[rng.integers(max(1, len(whole) - len(mixed))) :][: len(mixed)]
            mixed[: len(excerpt)] += excerpt * (SOURCE_RMS / max(excerpt.std(), 1e-9))
        yield "+".join(names), mixed
