"""Training notes, as they might have sounded from another bird, in another place, through another recorder."""

from collections.abc import Sequence

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.core.config import Settings
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.bands import BANDS, POWERS, BandRows, band_of, frequency_of
from birdhmm.frontend.notes import Notes, find_notes
from birdhmm.jit.kernels import kernel
from birdhmm.species.classifier.features import Surroundings

_HALF_FRAMES, _NOTES = 1000, 36  # of one excerpt
_TEMPO_SD, _PITCH_SD_OCTAVES, _MICROPHONE_SD_DB = 0.15, 0.1, 5


def notes_of(item: AnalysedRecording, settings: Settings) -> Notes:
    return find_notes(item.tracks, settings.detect).between(0, len(item.bands))


def weights_of(notes: Notes, settings: Settings) -> FloatArray:
    return notes.prominence() if settings.classifier.favour_loud else np.ones(len(notes), np.float32)


def draw_examples(
    rng: np.random.Generator,
    item: AnalysedRecording,
    company: Sequence[BandRows],
    count: int,
    settings: Settings,
    *,
    disguised: bool = False,
) -> list[FloatArray]:
    """Descriptions of about `count` notes, an excerpt at a time. Any of `company` may sound behind them.

    `disguised` turns the song upside down or back to front, and so makes it that of no species.
    """
    notes = notes_of(item, settings)
    weights = weights_of(notes, settings).astype(np.float64)
    examples = []
    while count > 0 and len(notes):
        centre = notes.frame[rng.choice(len(notes), p=weights / weights.sum())]
        first = max(0, centre - _HALF_FRAMES)
        power = POWERS[item.bands[first : centre + _HALF_FRAMES]]
        near = np.arange(*np.searchsorted(notes.frame, [first, first + len(power)]))
        size = min(count, _NOTES, 3 * len(near))
        chosen = notes.take(rng.choice(near, size, p=weights[near] / weights[near].sum()))
        frame, band, octaves = chosen.frame - first, band_of(chosen.frequency_hz, settings.detect), 0.0
        if disguised:
            power, frame, band, octaves = _disguised(rng, power, frame, band)
        if settings.classifier.vary:
            tempo = np.exp(rng.normal(0, _TEMPO_SD))
            power, frame = _elsewhere(rng, _stretched(power, tempo), company, band), frame / tempo
            frame += rng.integers(-2, 3, size)
            band += rng.integers(-1, 2, size) * (band > 16)
            octaves += rng.normal(0, _PITCH_SD_OCTAVES)
        hz = frequency_of(np.clip(band, 0, BANDS - 1), settings.detect)
        around = Surroundings(np.sqrt(np.sqrt(power)), settings)
        examples.append(around.describe(np.rint(frame).astype(np.int64), hz, transposed=octaves))
        count -= size
    return examples


def busiest(notes: Notes, frames: int) -> int:
    """The first of so many frames that hold the most song."""
    total = np.append(0, np.cumsum(notes.prominence()))
    return int(notes.frame[np.argmax(total[np.searchsorted(notes.frame, notes.frame + frames)] - total[:-1])])


def _stretched(power: FloatArray, tempo: float) -> FloatArray:
    position = np.arange(0, len(power) - 0.999, tempo)
    before = position.astype(np.int64)
    share = single(position - before)[:, None]
    return power[before] * (1 - share) + power[np.minimum(before + 1, len(power) - 1)] * share


def _disguised(
    rng: np.random.Generator, power: FloatArray, frame: FloatArray, band: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray, float]:
    if backwards := rng.random() < 0.5:
        power, frame = power[::-1], len(power) - 1 - frame
    if not backwards or rng.random() < 0.5:
        source = round(2 * np.median(band)) - np.arange(BANDS)
        power = power[:, np.clip(source, 0, BANDS - 1)] * ((source >= 0) & (source < BANDS))
        band = source[0] - band
    tempo = 2 ** (rng.choice([-1, 1]) * rng.uniform(0.5, 1.5))
    return _stretched(power, tempo), frame / tempo, band, rng.uniform(-1.5, 0.7)


def _elsewhere(
    rng: np.random.Generator, power: FloatArray, company: Sequence[BandRows], band: FloatArray
) -> FloatArray:
    """Colour the spectrum, add another recording and an echo, and lose what louder noise would cover."""
    bands = np.arange(BANDS)
    gain = 10 ** (np.interp(bands, np.linspace(0, BANDS - 1, 5), rng.normal(0, _MICROPHONE_SD_DB, 5)) / 10)
    power = power * single(gain)
    top = power.max()
    if company and rng.random() < 0.5:
        other = company[int(rng.integers(len(company)))]
        start = rng.integers(max(1, len(other) - len(power)))
        behind = POWERS[other[start : start + len(power)]]
        level = np.float32(10 ** rng.uniform(-2.5, -0.3))
        power[: len(behind)] += behind / behind.max(initial=POWERS[1]) * top * level
    if rng.random() < 0.2:  # a low sample rate
        power[:, max(int(band.max()) + 2, rng.integers(BANDS - 14, BANDS)) :] = 0
    if rng.random() < 0.6:
        _echo(power, np.float32(10 ** rng.uniform(-1.5, 0)), np.float32(1 / rng.uniform(5, 40)))
    return np.maximum(power - top * np.float32(10 ** rng.uniform(-6, -2)), 0)


@kernel
def _echo(power: FloatArray, gain: np.float32, decay: np.float32) -> None:
    tail = np.zeros(power.shape[1], np.float32)
    for t in range(len(power)):
        for b in range(len(tail)):
            direct = power[t, b]
            power[t, b] += gain * tail[b]
            tail[b] += decay * (direct + np.float32(1e-25) - tail[b])
