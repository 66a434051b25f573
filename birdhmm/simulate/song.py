"""Synthetic bird song: a repertoire of whistled syllables, variation between birds, reverberation and noise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.fft
from scipy.interpolate import PchipInterpolator

from birdhmm.core.arrays import FloatArray
from birdhmm.core.intervals import Box
from birdhmm.dsp.tones import tone

SAMPLE_RATE_HZ = 48_000

# A repertoire. Pairs are the limits of a uniform draw, and integer ones exclude the upper limit.
_DURATION_S, _GAP_S = (0.05, 0.2), (0.04, 0.12)  # of a syllable, and of the silence after it
_CENTRE_HZ = (3200, 6500)
_KNOTS, _REPEATS = (2, 6), (1, 5)
_MAX_STEP_OCTAVES, _MAX_OCTAVES_PER_S = 0.4, 8  # limits on the change from one knot to the next
_TEMPO_EXPONENT = -0.4  # durations scale as pitch to this power, so lower voices are slower

# A performance.
_SHAPE_VARIATION, _TEMPO_VARIATION = 0.5, 3  # of each knot and of timing, as multiples of the variation in pitch
_RENDITION_VARIATION = 0.25  # within a bird, as a multiple of that between birds
_FIRST_SONG_S, _PAUSE_S = (0.05, 0.3), (0.4, 1.0)  # the silence before the first song, and between songs
_AMPLITUDE, _FADE_S = (0.6, 1), 0.008  # of each syllable

# A recording.
_PEAK_AMPLITUDE = (0.1, 0.8)
_ECHO_DELAY_S, _ECHO_DECAY_S, _ECHO_LENGTH_S = 0.01, 0.04, 0.25  # impulse response: onset, time constant and end
_PINK_ABOVE_HZ = 500  # the noise is white below this


@dataclass(frozen=True)
class Syllable:
    """A syllable type: a frequency contour and its timing."""

    knots_hz: FloatArray  # the contour passes through these, evenly spaced in time
    duration_s: float
    gap_s: float  # the silence after it
    repeats: int  # how many times it is sung in a row

    def varied(self, rng: np.random.Generator, amount: float) -> "Syllable":
        """A random variant. `amount` is the standard deviation of its log pitch; shape and timing vary too."""
        pitch = np.exp(rng.normal(0, amount) + rng.normal(0, amount * _SHAPE_VARIATION, len(self.knots_hz)))
        tempo = np.exp(rng.normal(0, _TEMPO_VARIATION * amount))
        return replace(
            self, knots_hz=self.knots_hz * pitch, duration_s=self.duration_s * tempo, gap_s=self.gap_s * tempo
        )


@dataclass(frozen=True)
class SungSyllable(Box):
    """The time-frequency box of one syllable as it was sung."""

    syllable: int  # its index in the repertoire


def invent_repertoire(rng: np.random.Generator, syllables: int, *, pitch: float = 1) -> list[Syllable]:
    """The random syllable types of one species. `pitch` multiplies their frequencies.

    All species draw from the same range of pitch, so that only their contours tell them apart.
    """
    repertoire = []
    for _ in range(syllables):
        duration_s = rng.uniform(*_DURATION_S)
        knots = rng.integers(*_KNOTS)
        octaves = np.cumsum(rng.uniform(-1, 1, knots)) * min(_MAX_STEP_OCTAVES, _MAX_OCTAVES_PER_S * duration_s / knots)
        knots_hz = rng.uniform(*_CENTRE_HZ) * 2 ** (octaves - octaves.mean())
        slower = pitch**_TEMPO_EXPONENT
        repertoire.append(
            Syllable(pitch * knots_hz, slower * duration_s, slower * rng.uniform(*_GAP_S), int(rng.integers(*_REPEATS)))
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
) -> tuple[FloatArray, list[SungSyllable]]:
    """Simulate a recording of one bird. Return mono audio at SAMPLE_RATE_HZ, and the syllables in it.

    Args:
        variation: how far this bird departs from the repertoire, as the `amount` of `Syllable.varied`.
        echo: the amplitude of the reverberation, relative to the direct sound.
        snr_db: the power of a syllable at full amplitude, over that of the pink noise.
    """
    own = [syllable.varied(rng, variation) for syllable in repertoire]
    song = np.zeros(round(duration_s * SAMPLE_RATE_HZ))
    notes = []
    time_s = rng.uniform(*_FIRST_SONG_S)
    while time_s < duration_s:
        for index in rng.permutation(len(own)).tolist():
            for _ in range(own[index].repeats):
                sung = own[index].varied(rng, variation * _RENDITION_VARIATION)
                contour = _contour_hz(sung)
                start = round(time_s * SAMPLE_RATE_HZ)
                if start + len(contour) <= len(song):
                    voice = tone(contour, sample_rate_hz=SAMPLE_RATE_HZ, fade_s=_FADE_S)
                    song[start : start + len(contour)] += rng.uniform(*_AMPLITUDE) * voice
                    notes.append(SungSyllable(time_s, time_s + sung.duration_s, contour.min(), contour.max(), index))
                time_s += sung.duration_s + sung.gap_s
        time_s += rng.uniform(*_PAUSE_S)
    mixed = song + echo * _reverberation(rng, song) + 10 ** (-snr_db / 20) / np.sqrt(2) * _pink_noise(rng, len(song))
    return mixed * rng.uniform(*_PEAK_AMPLITUDE) / np.abs(mixed).max(), notes


def _contour_hz(syllable: Syllable) -> FloatArray:
    curve = PchipInterpolator(np.linspace(0, 1, len(syllable.knots_hz)), syllable.knots_hz)
    return curve(np.linspace(0, 1, round(syllable.duration_s * SAMPLE_RATE_HZ)))


def _reverberation(rng: np.random.Generator, song: FloatArray) -> FloatArray:
    """The song convolved with exponentially decaying noise of unit energy."""
    from scipy.signal import fftconvolve  # slow to import

    time_s = np.arange(round(_ECHO_LENGTH_S * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
    response = rng.normal(size=len(time_s)) * np.exp(-time_s / _ECHO_DECAY_S) * (time_s > _ECHO_DELAY_S)
    return fftconvolve(song, response / np.linalg.norm(response))[: len(song)]


def _pink_noise(rng: np.random.Generator, samples: int) -> FloatArray:
    """Noise of unit power that falls 3 dB an octave above _PINK_ABOVE_HZ."""
    frequency_hz = scipy.fft.rfftfreq(samples, 1 / SAMPLE_RATE_HZ)
    spectrum = scipy.fft.rfft(rng.normal(size=samples)) / np.sqrt(np.maximum(frequency_hz, _PINK_ABOVE_HZ))
    noise = scipy.fft.irfft(spectrum, samples)
    return noise / noise.std()
