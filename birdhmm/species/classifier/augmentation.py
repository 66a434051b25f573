"""Augment the band spectrogram, and draw the classifier's training notes from it."""

import math
from collections.abc import Sequence

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.core.config import Settings
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.bands import BANDS, POWERS, BandRows, band_of, frequency_of, looked_up
from birdhmm.jit.kernels import kernel
from birdhmm.jit.vectors import LANES, load, store
from birdhmm.species.classifier.features import features_at, note_weights, notes_of

_HALF_FRAMES, _NOTES = 1000, 36  # an excerpt reaches this far either side of a note, and gives so many examples
_JITTER_FRAMES, _JITTER_ABOVE_BAND = 2, 16  # a note's place moves this much in time, and by a band unless it is low
_COLOUR_KNOTS, _COLOUR_SD_DB = 5, 5  # the microphone's frequency response
_MIXED_SHARE, _MIXED_BELS = 0.5, (-2.5, -0.3)  # excerpts that get another recording behind them, and its peak level
_LOW_RATE_SHARE, _LOW_RATE_BANDS = 0.2, 14  # excerpts that lose up to so many top bands, as at a low sample rate
_ECHO_SHARE, _ECHO_BELS, _ECHO_FRAMES = 0.6, (-1.5, 0), (5, 40)  # excerpts with an echo, its level and time constant
_NOISE_BELS = (-6, -2)  # power this far under the excerpt's peak is lost, as under louder noise
_NEGATIVE_TEMPO_OCTAVES, _NEGATIVE_PITCH_OCTAVES = (0.5, 1.5), (-1.5, 0.7)  # far enough to be another species


def draw_examples(
    rng: np.random.Generator,
    item: AnalysedRecording,
    interferers: Sequence[BandRows],
    count: int,
    settings: Settings,
    *,
    negative: bool = False,
) -> list[FloatArray]:
    """Features of about `count` augmented notes, as one array of shape (notes, features) for each excerpt.

    Args:
        interferers: band spectrograms of other recordings, to mix in behind the notes.
        negative: reverse the song in time or frequency, and change its tempo and pitch, so that it is no species'.
    """
    notes, wanted = notes_of(item, settings), settings.classifier
    weights = note_weights(notes, settings).astype(np.float64)
    examples = []
    while count > 0 and len(notes):
        centre = notes.frame[rng.choice(len(notes), p=weights / weights.sum())]
        first = max(0, centre - _HALF_FRAMES)
        power = looked_up(POWERS, item.bands[first : centre + _HALF_FRAMES])
        near = np.arange(*np.searchsorted(notes.frame, [first, first + len(power)]))
        size = min(count, _NOTES, 3 * len(near))
        chosen = notes.take(rng.choice(near, size, p=weights[near] / weights[near].sum()))
        frame, band, octaves = chosen.frame - first, band_of(chosen.frequency_hz, settings.detect), 0.0
        if negative:
            power, frame, band, octaves = _as_negative(rng, power, frame, band)
        if wanted.vary:
            tempo = np.exp(rng.normal(0, wanted.tempo_sd))
            power, frame = _degraded(rng, _stretched(power, tempo), interferers, band), frame / tempo
            frame += rng.integers(-_JITTER_FRAMES, _JITTER_FRAMES + 1, size)
            band += rng.integers(-1, 2, size) * (band > _JITTER_ABOVE_BAND)
            octaves += rng.normal(0, wanted.pitch_sd_octaves)
        hz = frequency_of(np.clip(band, 0, BANDS - 1), settings.detect)
        loudness = np.sqrt(np.sqrt(power, out=power), out=power)
        examples.append(features_at(loudness, np.rint(frame).astype(np.int64), hz, settings, shift_octaves=octaves))
        count -= size
    return examples


@kernel
def _stretched(power: FloatArray, tempo: float) -> FloatArray:
    """Played `tempo` times as fast, by linear interpolation between frames."""
    out = np.empty((max(0, math.ceil((len(power) - 0.999) / tempo)), BANDS), np.float32)
    for t in range(len(out)):
        before = int(t * tempo)
        share, after = np.float32(t * tempo - before), min(before + 1, len(power) - 1)
        for b in range(0, BANDS, LANES):
            store(
                out,
                t * BANDS + b,
                load(power, before * BANDS + b) * (1 - share) + load(power, after * BANDS + b) * share,
            )
    return out


def _as_negative(
    rng: np.random.Generator, power: FloatArray, frame: FloatArray, band: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray, float]:
    """The altered powers, the notes' new frames and bands, and a pitch shift in octaves."""
    if backwards := rng.random() < 0.5:
        power, frame = power[::-1], len(power) - 1 - frame
    if not backwards or rng.random() < 0.5:
        source = round(2 * np.median(band)) - np.arange(BANDS)
        power = power[:, np.clip(source, 0, BANDS - 1)] * ((source >= 0) & (source < BANDS))
        band = source[0] - band
    tempo = 2 ** (rng.choice([-1, 1]) * rng.uniform(*_NEGATIVE_TEMPO_OCTAVES))
    return _stretched(single(power), tempo), frame / tempo, band, rng.uniform(*_NEGATIVE_PITCH_OCTAVES)


def _degraded(
    rng: np.random.Generator, power: FloatArray, interferers: Sequence[BandRows], band: FloatArray
) -> FloatArray:
    """Colour the spectrum, mix in another recording, add an echo, and remove what louder noise would mask."""
    knots = np.linspace(0, BANDS - 1, _COLOUR_KNOTS)
    power = power * single(10 ** (np.interp(np.arange(BANDS), knots, rng.normal(0, _COLOUR_SD_DB, len(knots))) / 10))
    top = power.max()
    if interferers and rng.random() < _MIXED_SHARE:
        other = interferers[int(rng.integers(len(interferers)))]
        start = rng.integers(max(1, len(other) - len(power)))
        behind = looked_up(POWERS, other[start : start + len(power)])
        level = np.float32(10 ** rng.uniform(*_MIXED_BELS))
        power[: len(behind)] += behind / behind.max(initial=POWERS[1]) * top * level
    if rng.random() < _LOW_RATE_SHARE:
        power[:, max(int(band.max()) + 2, rng.integers(BANDS - _LOW_RATE_BANDS, BANDS)) :] = 0
    if rng.random() < _ECHO_SHARE:
        _add_echo(power, np.float32(10 ** rng.uniform(*_ECHO_BELS)), np.float32(1 / rng.uniform(*_ECHO_FRAMES)))
    return np.maximum(power - top * np.float32(10 ** rng.uniform(*_NOISE_BELS)), 0)


@kernel
def _add_echo(power: FloatArray, gain: np.float32, decay: np.float32) -> None:
    """Add an exponential tail to each band, in place. The tiny constant keeps it out of the slow subnormal range."""
    tail = np.zeros(power.shape[1], np.float32)
    for t in range(len(power)):
        for b in range(len(tail)):
            direct = power[t, b]
            power[t, b] += gain * tail[b]
            tail[b] += decay * (direct + np.float32(1e-25) - tail[b])
