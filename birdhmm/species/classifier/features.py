"""The classifier's input for a note: its pitch, patches of the band spectrogram round it, and their modulation spectra.

No feature depends on the recording's level.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.core.config import Settings
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.bands import BANDS, LOUDNESS, BandRows, band_of
from birdhmm.frontend.notes import Notes, find_notes
from birdhmm.jit.kernels import kernel
from birdhmm.jit.vectors import LANES, aligned, load, store


class _Patch(NamedTuple):
    """A grid centred on a note. A step is 2 ** level frames, and a row averages several bands."""

    level: int
    steps: int
    rows: int
    bands_a_row: int


# The times are those of the default 4 ms frames.
_PEAK = _Patch(1, 5, 5, 1)  # its maximum sets the scale of the others
_SHAPE = _Patch(1, 16, 12, 2)  # 0.13 s
_SPECTRUM = _Patch(2, 2, 32, 2)  # averaged over time
_PHRASE = _Patch(3, 20, 10, 4)  # 0.64 s
_MEAN_SPECTRUM, _MAX_SPECTRUM = _Patch(5, 16, 32, 2), _Patch(4, 32, 32, 2)  # 2 s
# Modulation spectra of 0.26 s, 2 s and 3 s, each with its number of bins in time and in frequency.
_MODULATIONS = (_Patch(0, 64, 32, 1), 10, 6), (_Patch(2, 128, 16, 3), 16, 4), (_Patch(4, 48, 8, 6), 10, 2)
_PEAK_VALUE = 0.8  # before tanh compresses the patches
_PITCHES, _OCTAVES, _PITCH_SD = 48, 6.5, 1.2  # Gaussian bumps that code the pitch, their range, and their width
_MODULATION_FLOOR = 0.003  # beside a patch's mean, before the logarithm
REACH_FRAMES = 448  # no feature looks further from its note
_BLOCK_FRAMES = 4096  # computed at once
_SIDE = 32  # empty bands above and below
_LEVELS = 6


def notes_of(item: AnalysedRecording, settings: Settings) -> Notes:
    """The notes of a recording that lie inside its band spectrogram."""
    return find_notes(item.tracks, settings.detect).between(0, len(item.bands))


def note_weights(notes: Notes, settings: Settings) -> FloatArray:
    """How much each note counts, in training and in a recording's decision: its prominence, or 1."""
    return notes.prominence() if settings.classifier.favour_loud else np.ones(len(notes), np.float32)


def note_features(bands: BandRows, frame: IntArray, frequency_hz: FloatArray, settings: Settings) -> FloatArray:
    """Shape (notes, features), for one note or more in order of time. `frame` counts the rows of `bands`."""
    parts = []
    for block in np.unique(frame // _BLOCK_FRAMES).tolist():
        first, rows = max(0, block * _BLOCK_FRAMES - REACH_FRAMES), frame // _BLOCK_FRAMES == block
        pyramid = BandPyramid(LOUDNESS.take(bands[first : (block + 1) * _BLOCK_FRAMES + REACH_FRAMES]), settings)
        parts.append(pyramid.features(frame[rows] - first, frequency_hz[rows]))
    return np.concatenate(parts)


class BandPyramid:
    """The fourth root of band power, given with shape (frames, BANDS), at time steps of 1, 2, 4... frames."""

    def __init__(self, loudness: FloatArray, settings: Settings) -> None:
        frames = len(loudness) + 2 * REACH_FRAMES + 2**_LEVELS  # a last vector may run past its patch
        level = np.zeros((frames + -frames % 2**_LEVELS, BANDS + 2 * _SIDE), np.float32)
        level[REACH_FRAMES : REACH_FRAMES + len(loudness), _SIDE:-_SIDE] = loudness
        self._settings = settings
        self._last = max(0, len(loudness) - 1)
        self._levels = [level]
        while len(self._levels) < _LEVELS:
            self._levels.append(np.empty((len(self._levels[-1]) // 2, level.shape[1]), np.float32))
            _halve(self._levels[-2], self._levels[-1])

    def features(self, frame: IntArray, frequency_hz: FloatArray, *, shift_octaves: float = 0) -> FloatArray:
        """Shape (notes, features). Patches move with their note, so `shift_octaves` changes the pitch code alone."""
        detect, wanted = self._settings.detect, self._settings.classifier
        frame = np.clip(frame, 0, self._last) + REACH_FRAMES
        band = np.clip(np.rint(band_of(frequency_hz, detect)), 0, BANDS - 1).astype(np.int64) + _SIDE

        def cut(patch: _Patch) -> FloatArray:
            out = np.empty((patch.steps, patch.rows, len(frame)), np.float32)
            _patches(self._levels[patch.level], frame >> patch.level, band, patch.bands_a_row, out)
            return out

        scale = _PEAK_VALUE / (cut(_PEAK).max(axis=(0, 1)) + np.float32(1e-9))
        shapes = [cut(_SHAPE), cut(_SPECTRUM).mean(axis=0)]
        if wanted.context:
            shapes += [cut(_PHRASE), cut(_MEAN_SPECTRUM).mean(axis=0), cut(_MAX_SPECTRUM).max(axis=0)]
        pitch = (np.log2(detect.max_hz / frequency_hz) - shift_octaves) * _PITCHES / _OCTAVES
        groups = [single(np.exp(-0.5 * np.minimum(((pitch - np.arange(_PITCHES)[:, None]) / _PITCH_SD) ** 2, 40)))]
        groups += [np.tanh(shape.reshape(-1, len(frame)) * scale) for shape in shapes]
        if wanted.rhythm:
            groups += [
                _modulations(cut(patch), *bins) for patch, *bins in _MODULATIONS[: None if wanted.context else 1]
            ]
        return np.vstack(groups).T


@cache
def _transform(size: int, bins: int) -> tuple[FloatArray, FloatArray]:
    """A windowed DFT as cosines above sines, and the weights that pool its rates into logarithmic bins."""
    rates = np.arange(size // 2 + 1)
    angle = 2 * np.pi * np.outer(rates, np.arange(size)) / size
    centres = np.geomspace(1, size // 2, bins)[:, None]
    pooling = np.maximum(0, 1 - np.abs(rates - centres) / np.maximum(1, centres * np.log(centres[1] / centres[0])))
    pooling = np.vstack([rates == 0, pooling / pooling.sum(axis=1, keepdims=True)])
    return single(np.vstack([np.cos(angle), np.sin(angle)]) * np.hanning(size + 2)[1:-1]), single(pooling)


def _modulations(patches: FloatArray, time_bins: int, band_bins: int) -> FloatArray:
    """Log magnitudes of each patch's 2-D Fourier transform, in bins, with upward and downward sweeps apart.

    From shape (steps, rows, notes) to (features, notes).
    """
    steps, rows, count = patches.shape
    (along, by_rate), (across, by_scale) = _transform(steps, time_bins), _transform(rows, band_bins)
    both = (along @ patches.reshape(steps, -1)).reshape(len(along), rows, count)
    sizes = np.empty((2, len(along) // 2, len(across) // 2 * count), np.float32)
    _magnitudes((across @ both).reshape(2, len(along) // 2, 2, -1), sizes)
    rising, falling = by_scale @ (by_rate @ sizes).reshape(2, len(by_rate), len(across) // 2, count)
    pooled = np.concatenate([rising, falling[:, 1:]], axis=1).reshape(-1, count)
    return np.log(pooled / (pooled[:1] + np.float32(1e-12)) + np.float32(_MODULATION_FLOOR)) * np.float32(1 / 3) + 1


@kernel
def _magnitudes(parts: FloatArray, sizes: FloatArray) -> None:
    """For upward and downward sweeps. `parts` has shape (cos or sin in time, rates, cos or sin in bands, rest)."""
    for rate in range(parts.shape[1]):
        cc, cs, sc, ss = parts[0, rate, 0], parts[0, rate, 1], parts[1, rate, 0], parts[1, rate, 1]
        for way in range(2):
            sign, out = np.float32(1 - 2 * way), sizes[way, rate]
            for n in range(len(out)):
                real, imaginary = cc[n] + sign * ss[n], cs[n] - sign * sc[n]
                out[n] = np.sqrt(real * real + imaginary * imaginary)


@kernel
def _patches(level: FloatArray, step: IntArray, band: IntArray, bands_a_row: int, out: FloatArray) -> None:
    """Fill `out`, shape (steps, rows, notes), with the patch round each note's step and band."""
    steps, rows, count = out.shape
    width, share = level.shape[1], np.float32(1 / bands_a_row)
    sums = aligned(rows * bands_a_row + LANES)
    for i in range(steps):
        patch = out[i]
        for n in range(count):
            at = (step[n] - steps // 2 + i) * width + band[n] - rows * bands_a_row // 2
            for j in range(0, rows * bands_a_row, LANES):
                total = load(level, at + j)
                for k in range(1, bands_a_row):
                    total += load(level, at + j + k)
                store(sums, j, total * share)
            for j in range(rows):
                patch[np.uint64(j), np.uint64(n)] = sums[np.uint64(j * bands_a_row)]


@kernel
def _halve(level: FloatArray, out: FloatArray) -> None:
    """Average pairs of rows."""
    width = level.shape[1]
    for t in range(len(out)):
        for b in range(0, width, LANES):
            store(out, t * width + b, (load(level, 2 * t * width + b) + load(level, (2 * t + 1) * width + b)) * 0.5)
