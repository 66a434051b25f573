"""Synthetic species: a repertoire of syllables, birds that each sing it their own way, echo and noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.fft
from scipy.interpolate import PchipInterpolator

from birdhmm.core.arrays import FloatArray
from birdhmm.core.intervals import Box
from birdhmm.dsp.tones import tone

SAMPLE_RATE_HZ = 48_000


@dataclass(frozen=True)
class Syllable:
    knots_hz: FloatArray  # the contour passes through these, evenly spaced in time
    duration_s: float
    gap_s: float
    repeats: int

    def varied(self, rng: np.random.Generator, amount: float) -> "Syllable":
        """Pitch and shape move by about `amount` (a fraction), and timing by three times as much."""
        pitch = np.exp(rng.normal(0, amount) + rng.normal(0, amount / 2, len(self.knots_hz)))
        tempo = np.exp(rng.normal(0, 3 * amount))
        return replace(
            self, knots_hz=self.knots_hz * pitch, duration_s=self.duration_s * tempo, gap_s=self.gap_s * tempo
        )


@dataclass(frozen=True)
class Note(Box):
    """One syllable as sung."""

    syllable: int


def invent_repertoire(rng: np.random.Generator, syllables: int, *, pitch: float = 1) -> list[Syllable]:
    """All species draw from the same range of pitch, so that only their contours tell them apart."""
    repertoire = []
    for _ in range(syllables):
        duration_s = rng.uniform(0.05, 0.2)
        knots = rng.integers(2, 6)
        octaves = np.cumsum(rng.uniform(-1, 1, knots)) * min(0.4, 8 * duration_s / knots)
        knots_hz = rng.uniform(3200, 6500) * 2 ** (octaves - octaves.mean())
        slower = pitch**-0.4
        repertoire.append(
            Syllable(pitch * knots_hz, slower * duration_s, slower * rng.uniform(0.04, 0.12), int(rng.integers(1, 5)))
        )
    return repertoire


def record_bird(
    rng: np.random.Generator,
    repertoire: Sequence[Syllable],
    *,
    duration_s: float,
    variation: float,
    echo: float,
    snr_db: float,
) -> tuple[FloatArray, list[Note]]:
    """One bird of the species. `echo` is the amplitude of the reverberation beside the direct sound."""
    own = [syllable.varied(rng, variation) for syllable in repertoire]
    song = np.zeros(round(duration_s * SAMPLE_RATE_HZ))
    notes = []
    time_s = rng.uniform(0.05, 0.3)
    while time_s < duration_s:
        for index in rng.permutation(len(own)).tolist():
            for _ in range(own[index].repeats):
                sung = own[index].varied(rng, variation / 4)
                contour = _contour(sung)
                start = round(time_s * SAMPLE_RATE_HZ)
                if start + len(contour) <= len(song):
                    voice = tone(contour, sample_rate_hz=SAMPLE_RATE_HZ, fade_s=0.008)
                    song[start : start + len(contour)] += rng.uniform(0.6, 1) * voice
                    notes.append(Note(time_s, time_s + sung.duration_s, contour.min(), contour.max(), index))
                time_s += sung.duration_s + sung.gap_s
        time_s += rng.uniform(0.4, 1.0)
    mixed = song + echo * _reverberation(rng, song) + 10 ** (-snr_db / 20) / np.sqrt(2) * _pink_noise(rng, len(song))
    return mixed * rng.uniform(0.1, 0.8) / np.abs(mixed).max(), notes


def _contour(syllable: Syllable) -> FloatArray:
    curve = PchipInterpolator(np.linspace(0, 1, len(syllable.knots_hz)), syllable.knots_hz)
    return curve(np.linspace(0, 1, round(syllable.duration_s * SAMPLE_RATE_HZ)))


def _reverberation(rng: np.random.Generator, song: FloatArray) -> FloatArray:
    time_s = np.arange(SAMPLE_RATE_HZ // 4) / SAMPLE_RATE_HZ
    response = rng.normal(size=len(time_s)) * np.exp(-time_s / 0.04) * (time_s > 0.01)
    size = scipy.fft.next_fast_len(len(song) + len(response))
    spectrum = scipy.fft.rfft(song, size) * scipy.fft.rfft(response / np.linalg.norm(response), size)
    return scipy.fft.irfft(spectrum, size)[: len(song)]


def _pink_noise(rng: np.random.Generator, samples: int) -> FloatArray:
    """Unit power, falling 3 dB an octave above 500 Hz."""
    frequency_hz = scipy.fft.rfftfreq(samples, 1 / SAMPLE_RATE_HZ)
    noise = scipy.fft.irfft(scipy.fft.rfft(rng.normal(size=samples)) / np.sqrt(np.maximum(frequency_hz, 500)), samples)
    return noise / noise.std()
