"""The classifier's input for a note: its pitch, patches of the band spectrogram round it, and their modulation spectra.

No feature depends on the recording's level.
"""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.core.config import Settings
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.bands import BANDS, LOUDNESS, BandRows, band_of, looked_up
from birdhmm.frontend.notes import Notes, find_notes
from birdhmm.jit.kernels import kernel
from birdhmm.jit.vectors import LANES, aligned, load, store, transpose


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
_SIDE = 32  # empty bands that begin each row, and so lie above the row before too
_WIDTH = _SIDE + BANDS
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
        pyramid = BandPyramid(looked_up(LOUDNESS, bands[first : (block + 1) * _BLOCK_FRAMES + REACH_FRAMES]), settings)
        parts.append(pyramid.features(frame[rows] - first, frequency_hz[rows]))
    return np.concatenate(parts)


class BandPyramid:
    """The fourth root of band power, given with shape (frames, BANDS), at time steps of 1, 2, 4... frames."""

    def __init__(self, loudness: FloatArray, settings: Settings) -> None:
        frames = len(loudness) + 2 * REACH_FRAMES + 2**_LEVELS  # a last vector may run past its patch
        frames += -frames % 2**_LEVELS
        self._settings, self._last = settings, max(0, len(loudness) - 1)
        self._levels = [aligned((frames >> k) * _WIDTH).reshape(-1, _WIDTH) for k in range(_LEVELS)]
        _surround(np.ascontiguousarray(loudness, np.float32), self._levels[0])
        for finer, coarser in pairwise(self._levels):
            _halve(finer, coarser)

    def features(self, frame: IntArray, frequency_hz: FloatArray, *, shift_octaves: float = 0) -> FloatArray:
        """Shape (notes, features). Patches move with their note, so `shift_octaves` changes the pitch code alone."""
        detect, wanted = self._settings.detect, self._settings.classifier
        frame = np.clip(frame, 0, self._last) + REACH_FRAMES
        band = np.clip(np.rint(band_of(frequency_hz, detect)), 0, BANDS - 1).astype(np.int64) + _SIDE

        count, spare = len(frame), np.arange(len(frame) + -len(frame) % LANES).clip(max=len(frame) - 1)
        frame, band, frequency_hz = frame[spare], band[spare], frequency_hz[spare]  # to fill whole vectors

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
        return np.vstack(groups).T[:count]


@cache
def _transform(size: int, bins: int) -> tuple[FloatArray, FloatArray]:
    """Half of a windowed DFT, as cosines and sines, and the weights that pool its rates into logarithmic bins.

    Angles count from the middle, which changes no magnitude. Cosines are then even and sines odd, so half serves.
    """
    rates = np.arange(size // 2 + 1)
    angle = 2 * np.pi * np.outer(rates, np.arange(size // 2) - (size - 1) / 2) / size
    centres = np.geomspace(1, size // 2, bins)[:, None]
    pooling = np.maximum(0, 1 - np.abs(rates - centres) / np.maximum(1, centres * np.log(centres[1] / centres[0])))
    pooling = np.vstack([rates == 0, pooling / pooling.sum(axis=1, keepdims=True)])
    return single(np.array([np.cos(angle), np.sin(angle)]) * np.hanning(size + 2)[1 : size // 2 + 1]), single(pooling)


def _modulations(patches: FloatArray, time_bins: int, band_bins: int) -> FloatArray:
    """Log magnitudes of each patch's 2-D Fourier transform, in bins, with upward and downward sweeps apart.

    From shape (steps, rows, notes) to (features, notes).
    """
    steps, rows, count = patches.shape
    (along, by_rate), (across, by_scale) = _transform(steps, time_bins), _transform(rows, band_bins)
    folded = np.empty((2, steps // 2, 2, rows // 2, count), np.float32)
    _fold(patches, folded)
    rates, scales = along.shape[1], across.shape[1]
    both = (along @ folded.reshape(2, steps // 2, -1)).reshape(2, rates, 2, rows // 2, count)
    sizes = np.empty((2, rates, scales * count), np.float32)
    _magnitudes((across @ both).reshape(2, rates, 2, -1), sizes)
    rising, falling = by_scale @ (by_rate @ sizes).reshape(2, len(by_rate), scales, count)
    pooled = np.concatenate([rising, falling[:, 1:]], axis=1).reshape(-1, count)
    return np.log(pooled / (pooled[:1] + np.float32(1e-12)) + np.float32(_MODULATION_FLOOR)) * np.float32(1 / 3) + 1


@kernel
def _fold(patches: FloatArray, folded: FloatArray) -> None:
    """Into the even and odd parts of each axis: shape (part in time, steps / 2, part in bands, rows / 2, notes)."""
    steps, rows, count = patches.shape
    odd_in_time, odd_in_bands = steps // 2 * rows * count, rows // 2 * count
    for i in range(steps // 2):
        for j in range(rows // 2):
            for n in range(0, count, LANES):
                early, late, low, high = (
                    i * rows * count + n,
                    (steps - 1 - i) * rows * count + n,
                    j * count,
                    (rows - 1 - j) * count,
                )
                a, b = load(patches, early + low), load(patches, early + high)
                c, d = load(patches, late + low), load(patches, late + high)
                store(folded, early + low, (a + c) + (b + d))
                store(folded, early + low + odd_in_bands, (a + c) - (b + d))
                store(folded, early + low + odd_in_time, (a - c) + (b - d))
                store(folded, early + low + odd_in_time + odd_in_bands, (a - c) - (b - d))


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
    """Fill `out`, shape (steps, rows, notes in whole vectors), with the patch round each note's step and band."""
    (steps, rows, count), width = out.shape, level.shape[1]
    reach, share = rows * bands_a_row, np.float32(1 / bands_a_row)
    stride = reach + -reach % LANES
    by_note, by_band, starts = aligned(LANES * stride), aligned(LANES * stride), np.empty(LANES, np.int64)
    for first in range(0, count, LANES):
        for lane in range(LANES):
            starts[lane] = (step[first + lane] - steps // 2) * width + band[first + lane] - reach // 2
        for i in range(steps):
            for j in range(0, stride, LANES):
                for lane in range(LANES):
                    store(by_note, lane * stride + j, load(level, starts[lane] + i * width + j))
            for j in range(0, stride, LANES):
                transpose(by_note, j, stride, by_band, j * LANES, LANES)
            for j in range(rows):
                total = load(by_band, j * bands_a_row * LANES)
                for k in range(1, bands_a_row):
                    total += load(by_band, (j * bands_a_row + k) * LANES)
                store(out, (i * rows + j) * count + first, total * share)


@kernel
def _surround(loudness: FloatArray, level: FloatArray) -> None:
    """Fill `level` with `loudness`, from REACH_FRAMES and _SIDE on, and with zeros round it."""
    for t in range(len(level)):
        inside = REACH_FRAMES <= t < REACH_FRAMES + len(loudness)
        for b in range(0, _WIDTH, LANES):
            if inside and b >= _SIDE:
                store(level, t * _WIDTH + b, load(loudness, (t - REACH_FRAMES) * BANDS + b - _SIDE))
            else:
                store(level, t * _WIDTH + b, 0)


@kernel
def _halve(level: FloatArray, out: FloatArray) -> None:
    """Average pairs of rows."""
    width = level.shape[1]
    for t in range(len(out)):
        for b in range(0, width, LANES):
            store(out, t * width + b, (load(level, 2 * t * width + b) + load(level, (2 * t + 1) * width + b)) * 0.5)
