"""Copies of training audio as if from far off: echo, loss of high frequencies, and noise, before the front end."""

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
from birdhmm.frontend.selections import marked_frames
from birdhmm.frontend.tracks import Tracks

COPY_FRAMES = 1536  # about 6 s
# Given a recording, a start and an end in seconds, and a sample rate, it returns one channel.
Reader = Callable[[Recording, float, float, int], FloatArray]

_LEAST_ECHO_S, _ECHO_DB = 0.15, (-12, 4)  # the time to fall by 60 dB, and the energy beside the direct sound's
_MOST_BOOST_DB = 6  # the loss is 0 at the bird's pitch, so lower frequencies gain, but no more than this
_SLOPE_DB_PER_OCTAVE, _COLOUR_SD_DB, _OCTAVES = (
    (-6, 0),
    3,
    6,
)  # the noise's spectrum: a slope, and a deviation an octave
_NEAR_PITCH = (0.85, 1.15)  # the band in which the noise's level is set, beside the bird's pitch
_EMPTY_BAND, _NOISE_BESIDE_SITE = (
    0.01,
    0.3,
)  # amplitudes: of a band that holds nothing, and of noise added to background
_MOST_GAP_S, _FADE_S, _MARGIN_S = 1.5, 0.01, 0.05  # between pieces, at their ends, and round a selection
_FULL, _NOTE_PLACE = 0.9, (0.15, 0.85)  # pieces fill this share of a passage; a loud note lies so far into each
_ECHO_FRAMES, _OWN_DB = 25, 6  # a track is the bird's if the bird was nearly as loud there a moment before


@dataclass(frozen=True)
class Voice:
    """A recording with its notes, from which passages are cut."""

    item: AnalysedRecording
    notes: Notes


@dataclass(frozen=True)
class Passage:
    """COPY_FRAMES of one class's audio at `rate_of`, with its loud notes at 0 dB."""

    samples: FloatArray
    level_db: FloatArray  # (frames, BANDS): where its tracks lie
    pitch_hz: float  # typical of its loud notes


def rate_of(settings: DetectSettings) -> int:
    """The sample rate of copies: the lowest that holds all that the front end analyses."""
    return round(2 * settings.max_hz)


def passage_of(rng: np.random.Generator, voices: Sequence[Voice], read: Reader, settings: Settings) -> Passage:
    """Audio round a loud note of the first voice. If that is short, any of them follow it. All must have notes."""
    detect, rate = settings.detect, rate_of(settings.detect)
    samples = np.zeros(round(COPY_FRAMES * detect.hop_s * rate), np.float32)
    level_db = np.full((COPY_FRAMES, BANDS), QUIETEST_DB, np.float32)
    voice, filled, pitches = voices[0], 0, []
    while filled < COPY_FRAMES * _FULL:
        item, notes, recording = voice.item, voice.notes, voice.item.recording
        weights = notes.prominence().astype(np.float64)
        note = rng.choice(len(notes), p=weights / weights.sum())
        least, most = marked_frames(recording, _MARGIN_S, len(item.bands), detect)
        frames = min(COPY_FRAMES - filled, most - least)
        first = int(np.clip(notes.frame[note] - rng.uniform(*_NOTE_PLACE) * frames, least, most - frames))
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
    rng: np.random.Generator, bird: Passage, interferer: FloatArray | None, site: FloatArray | None, front_end: FrontEnd
) -> tuple[AnalysedRecording, AnalysedRecording]:
    """A distant copy, analysed: with all its tracks, and with the bird's alone.

    `interferer` is added to the bird before the echo. `site` is background audio, which then makes most of the noise.
    """
    detect, distance = front_end.settings.detect, front_end.settings.distance
    size, rate = len(bird.samples), rate_of(detect)
    hz = scipy.fft.rfftfreq(size, 1 / rate).astype(np.float32)
    slope = rng.uniform(0, distance.max_loss_db_per_khz) / 1000

    def loss_db(frequency_hz: FloatArray) -> FloatArray:
        return np.minimum(_MOST_BOOST_DB, slope * (bird.pitch_hz - frequency_hz))

    sound = scipy.fft.rfft(bird.samples if interferer is None else bird.samples + interferer)
    sound *= scipy.fft.rfft(_echo(rng, rate, distance.max_echo_s), size) * 10 ** (loss_db(hz) / 20)
    near = slice(*np.searchsorted(hz, np.multiply(bird.pitch_hz, _NEAR_PITCH)))
    noise = _unit_level(_coloured_noise(rng, hz), near, detect)
    if site is not None:
        spectrum = scipy.fft.rfft(site)
        # A low sample rate or a codec may have left nothing at the bird's pitch to set the level by.
        if np.abs(spectrum[near]).mean() > _EMPTY_BAND * np.quantile(np.abs(spectrum[::16]), 0.75):
            noise = _NOISE_BESIDE_SITE * noise + _unit_level(spectrum, near, detect)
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


def _echo(rng: np.random.Generator, rate: int, longest_s: float) -> FloatArray:
    """An impulse response of unit energy: the direct sound, then noise that dies away."""
    length = round(rng.uniform(_LEAST_ECHO_S, longest_s) * rate)
    response = rng.standard_normal(length) * np.geomspace(1, 1e-3, length)
    response *= 10 ** (rng.uniform(*_ECHO_DB) / 20) / np.linalg.norm(response)
    response[0] = 1
    return single(response / np.linalg.norm(response))


def _coloured_noise(rng: np.random.Generator, hz: FloatArray) -> ComplexArray:
    """The spectrum of noise with a random slope and colour."""
    knots_hz = np.geomspace(hz[-1] / 2**_OCTAVES, hz[-1], _OCTAVES + 1)
    gain_db = rng.uniform(*_SLOPE_DB_PER_OCTAVE) * np.arange(len(knots_hz)) + rng.normal(
        0, _COLOUR_SD_DB, len(knots_hz)
    )
    white = rng.standard_normal(2 * len(hz), np.float32).view(np.complex64)
    return white * single(np.interp(hz, knots_hz, 10 ** (gain_db / 20)))


def _unit_level(spectrum: ComplexArray, near: slice, settings: DetectSettings) -> ComplexArray:
    """Scaled so that, over these frequencies, a bin of the detector reads 0 dB on average."""
    size, bandwidth_hz = 2 * (len(spectrum) - 1), 1.5 * settings.sample_rate_hz / settings.frame_samples  # of Hann
    level = 4 * float(np.mean(np.abs(spectrum[near]) ** 2)) / size / rate_of(settings) * bandwidth_hz
    return spectrum / max(level**0.5, 1e-12)
