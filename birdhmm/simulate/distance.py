"""Copies of training audio as an unattended recorder would hear it. They pass through the front end like any audio."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy.fft

from birdhmm.core.arrays import ComplexArray, FloatArray, IntArray, single
from birdhmm.core.config import DetectSettings, Settings
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import AnalysedRecording, FrontEnd
from birdhmm.frontend.bands import BANDS, QUIETEST_DB, band_of
from birdhmm.frontend.notes import Notes
from birdhmm.frontend.tracks import Tracks

COPY_FRAMES = 1536
# Given a recording, a start and an end in seconds, and a sample rate, it returns one channel.
Reader = Callable[[Recording, float, float, int], FloatArray]

_DECAY_S, _ECHO_DB = (0.15, 1.0), (-12, 4)  # the time to fall by 60 dB, and the energy beside the direct sound's
_LOSS_DB_PER_KHZ, _MOST_BOOST_DB = (0, 1.5), 6
_SLOPE_DB_PER_OCTAVE, _COLOUR_SD_DB = (-6, 0), 3
_EMPTY_BAND = 0.01
_MOST_GAP_S, _FADE_S, _SPARE_S = 1.5, 0.01, 0.05
_ECHO_FRAMES, _OWN_DB = 25, 6  # a track is the bird's if the bird was nearly as loud there a moment before


@dataclass(frozen=True)
class Voice:
    item: AnalysedRecording
    notes: Notes


@dataclass(frozen=True)
class Passage:
    """COPY_FRAMES of one class, with its loud notes at 0 dB."""

    samples: FloatArray
    level_db: FloatArray  # (frames, BANDS): where its tracks lie
    pitch_hz: float  # typical of its loud notes


def rate_of(settings: DetectSettings) -> int:
    """The lowest that holds all that the front end hears."""
    return round(2 * settings.max_hz)


def passage_of(rng: np.random.Generator, voices: Sequence[Voice], read: Reader, settings: Settings) -> Passage:
    """From the first voice. If that is short, any of them follow it after pauses. All must have notes."""
    detect, rate = settings.detect, rate_of(settings.detect)
    samples = np.zeros(round(COPY_FRAMES * detect.hop_s * rate), np.float32)
    level_db = np.full((COPY_FRAMES, BANDS), QUIETEST_DB, np.float32)
    voice, filled, pitches = voices[0], 0, []
    while filled < COPY_FRAMES * 0.9:
        item, notes, recording = voice.item, voice.notes, voice.item.recording
        weights = notes.prominence().astype(np.float64)
        note = rng.choice(len(notes), p=weights / weights.sum())
        marked = (np.array(recording.marked_s) - recording.start_s + [-_SPARE_S, _SPARE_S]) / detect.hop_s
        least, most = np.clip(marked, 0, len(item.bands)).astype(int).tolist()
        frames = min(COPY_FRAMES - filled, most - least)
        first = int(np.clip(notes.frame[note] - rng.uniform(0.15, 0.85) * frames, least, most - frames))
        near = notes.between(first, first + frames) or notes
        gain_db = -near.loud_db()
        pitches.append(np.exp(np.average(np.log(near.frequency_hz), weights=near.prominence() ** 2)))

        start_s, at = recording.start_s + first * detect.hop_s, round(filled * detect.hop_s * rate)
        piece = read(recording, start_s, start_s + frames * detect.hop_s, rate)[: len(samples) - at]
        fade = np.minimum(1, np.arange(len(piece), dtype=np.float32) / np.float32(_FADE_S * rate))
        samples[at : at + len(piece)] = (piece - piece.mean()) * fade * fade[::-1] * 10 ** (gain_db / 20)
        frame = item.tracks.frames() - first
        rows = (frame >= 0) & (frame < frames)
        level_db[frame[rows] + filled, _bands_of(item.tracks, detect)[rows]] = item.tracks.level_db[rows] + gain_db
        filled += frames + round(_MOST_GAP_S * rng.random() ** 2 / detect.hop_s)
        voice = voices[int(rng.integers(len(voices)))]
    return Passage(samples, level_db, float(np.median(pitches)))


def at_distance(
    rng: np.random.Generator, bird: Passage, company: FloatArray | None, site: FloatArray | None, front_end: FrontEnd
) -> tuple[AnalysedRecording, AnalysedRecording]:
    """The copy with all its tracks, and with the bird's alone.

    `company` is added to the bird before the echo. `site` is background audio, which then makes most of the noise.
    """
    detect, distance = front_end.settings.detect, front_end.settings.distance
    size, rate = len(bird.samples), rate_of(detect)
    hz = scipy.fft.rfftfreq(size, 1 / rate).astype(np.float32)
    slope = rng.uniform(*_LOSS_DB_PER_KHZ) / 1000

    def loss_db(frequency_hz: FloatArray) -> FloatArray:
        return np.minimum(_MOST_BOOST_DB, slope * (bird.pitch_hz - frequency_hz))

    sound = scipy.fft.rfft(bird.samples if company is None else bird.samples + company)
    sound *= scipy.fft.rfft(_echo(rng, rate), size) * 10 ** (loss_db(hz) / 20)
    near = slice(*np.searchsorted(hz, [bird.pitch_hz * 0.85, bird.pitch_hz * 1.15]))
    noise = _unit_level(_coloured_noise(rng, hz), near, detect)
    if site is not None:
        spectrum = scipy.fft.rfft(site)
        # A low sample rate or a codec may have left nothing at the bird's pitch to set the level by.
        if np.abs(spectrum[near]).mean() > _EMPTY_BAND * np.quantile(np.abs(spectrum[::16]), 0.75):
            noise = 0.3 * noise + _unit_level(spectrum, near, detect)
    sound += noise * 10 ** (-rng.uniform(distance.min_snr_db, distance.max_snr_db) / 20)
    copy = AnalysedRecording(Recording(""), *front_end.analyse(scipy.fft.irfft(sound, size)[:, None], rate))

    tracks = copy.tracks
    own = np.zeros(len(tracks), bool)
    frame, band, level_db = tracks.frames(), _bands_of(tracks, detect), tracks.level_db - loss_db(tracks.frequency_hz)
    for number, (first, end) in enumerate(zip(tracks.offsets, tracks.offsets[1:], strict=False)):
        row = first + tracks.level_db[first:end].argmax()
        before = bird.level_db[
            max(0, frame[row] - _ECHO_FRAMES) : frame[row] + 3, max(0, band[row] - 1) : band[row] + 2
        ]
        own[number] = before.max(initial=QUIETEST_DB) > level_db[row] - _OWN_DB
    return copy, replace(copy, tracks=tracks.take(np.flatnonzero(own)))


def _bands_of(tracks: Tracks, settings: DetectSettings) -> IntArray:
    return np.clip(np.rint(band_of(tracks.frequency_hz, settings)), 0, BANDS - 1).astype(np.int64)


def _echo(rng: np.random.Generator, rate: int) -> FloatArray:
    """An impulse response of unit energy: the direct sound, then noise that dies away."""
    length = round(rng.uniform(*_DECAY_S) * rate)
    response = rng.standard_normal(length) * np.geomspace(1, 1e-3, length)
    response *= 10 ** (rng.uniform(*_ECHO_DB) / 20) / np.linalg.norm(response)
    response[0] = 1
    return single(response / np.linalg.norm(response))


def _coloured_noise(rng: np.random.Generator, hz: FloatArray) -> ComplexArray:
    knots_hz = np.geomspace(hz[-1] / 64, hz[-1], 7)
    gain_db = rng.uniform(*_SLOPE_DB_PER_OCTAVE) * np.arange(7) + rng.normal(0, _COLOUR_SD_DB, 7)
    white = rng.standard_normal(2 * len(hz), np.float32).view(np.complex64)
    return white * single(np.interp(hz, knots_hz, 10 ** (gain_db / 20)))


def _unit_level(spectrum: ComplexArray, near: slice, settings: DetectSettings) -> ComplexArray:
    """Scaled so that, over these frequencies, a bin of the detector reads 0 dB on average."""
    size, bandwidth_hz = 2 * (len(spectrum) - 1), 1.5 * settings.sample_rate_hz / settings.frame_samples  # of Hann
    level = 4 * float(np.mean(np.abs(spectrum[near]) ** 2)) / size / rate_of(settings) * bandwidth_hz
    return spectrum / max(level**0.5, 1e-12)
