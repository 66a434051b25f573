"""The classifier's input for a note: its pitch, patches of the band spectrogram round it, and their modulation spectra.

No feature depends on the recording's level.
"""

from itertools import pairwise

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.core.config import Settings
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.bands import BANDS, LOUDNESS, BandRows, band_of, looked_up
from birdhmm.frontend.notes import Notes, find_notes
from birdhmm.jit.vectors import LANES
from birdhmm.species.classifier.patches import LONGEST_STEP_FRAMES, REACH_FRAMES, Patch, Pyramid

# The times are those of the default 4 ms frames.
_PEAK = Patch(1, 5, 5, 1)  # its maximum sets the scale of the others
_SHAPE = Patch(1, 16, 12, 2)  # 0.13 s
_SPECTRUM = Patch(2, 2, 32, 2)  # averaged over time
_PHRASE = Patch(3, 20, 10, 4)  # 0.64 s
_MEAN_SPECTRUM, _MAX_SPECTRUM = Patch(5, 16, 32, 2), Patch(4, 32, 32, 2)  # 2 s
# Modulation spectra of 0.26 s, 2 s and 3 s, each with its number of bins in time and in frequency.
_MODULATIONS = (Patch(0, 64, 32, 1), 10, 6), (Patch(2, 128, 16, 3), 16, 4), (Patch(4, 48, 8, 6), 10, 2)
_PEAK_VALUE = 0.8  # before tanh compresses the patches
_PITCHES, _OCTAVES, _PITCH_SD = 48, 6.5, 1.2  # Gaussian bumps that code the pitch, their range, and their width
_BLOCK_FRAMES = 4096  # computed at once


def notes_of(item: AnalysedRecording, settings: Settings) -> Notes:
    """The notes of a recording that lie inside its band spectrogram."""
    return find_notes(item.tracks, settings.detect).between(0, len(item.bands))


def note_weights(notes: Notes, settings: Settings) -> FloatArray:
    """How much each note counts, in training and in a recording's decision: its prominence, or 1."""
    return notes.prominence() if settings.classifier.favour_loud else np.ones(len(notes), np.float32)


def note_features(bands: BandRows, frame: IntArray, frequency_hz: FloatArray, settings: Settings) -> FloatArray:
    """Shape (notes, features), for one note or more in order of time. `frame` counts the rows of `bands`."""
    parts, block = [], frame // _BLOCK_FRAMES
    for start, end in pairwise(np.flatnonzero(np.diff(block, prepend=-1, append=-1))):
        # It begins on a whole step, so that where a block begins changes no feature.
        first = max(0, frame[start] // LONGEST_STEP_FRAMES * LONGEST_STEP_FRAMES - REACH_FRAMES)
        loudness = looked_up(LOUDNESS, bands[first : frame[end - 1] + REACH_FRAMES])
        parts.append(features_at(loudness, frame[start:end] - first, frequency_hz[start:end], settings))
    return np.concatenate(parts)


def features_at(
    loudness: FloatArray, frame: IntArray, frequency_hz: FloatArray, settings: Settings, *, shift_octaves: float = 0
) -> FloatArray:
    """Shape (notes, features), from the fourth root of band power with shape (frames, BANDS).

    Patches move with their note, so `shift_octaves` changes the pitch code alone.
    """
    pyramid, detect, wanted, count = Pyramid(loudness), settings.detect, settings.classifier, len(frame)
    spare = np.minimum(np.arange(count + -count % LANES), count - 1)  # to fill whole vectors
    frame, frequency_hz = frame[spare], frequency_hz[spare]
    band = np.clip(np.rint(band_of(frequency_hz, detect)), 0, BANDS - 1).astype(np.int64)

    def cut(patch: Patch) -> FloatArray:
        return pyramid.patches(patch, frame, band)

    scale = _PEAK_VALUE / (cut(_PEAK).max(axis=(0, 1)) + np.float32(1e-9))
    shapes = [cut(_SHAPE), cut(_SPECTRUM).mean(axis=0)]
    if wanted.context:
        shapes += [cut(_PHRASE), cut(_MEAN_SPECTRUM).mean(axis=0), cut(_MAX_SPECTRUM).max(axis=0)]
    pitch = (np.log2(detect.max_hz / frequency_hz) - shift_octaves) * _PITCHES / _OCTAVES
    groups = [np.exp(single(-0.5 * np.minimum(((pitch - np.arange(_PITCHES)[:, None]) / _PITCH_SD) ** 2, 40)))]
    groups += [np.tanh(shape.reshape(-1, len(frame)) * scale) for shape in shapes]
    if wanted.rhythm:
        for patch, *bins in _MODULATIONS[: None if wanted.context else 1]:
            groups.append(pyramid.modulations(patch, frame, band, *bins))
    return np.vstack(groups).T[:count]
