"""Notes: the points at which a track's level is a local maximum in time and frequency.

They are the units that the classifier labels.
"""

from dataclasses import dataclass, replace

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray, single
from birdhmm.core.config import DetectSettings
from birdhmm.frontend.bands import band_of
from birdhmm.frontend.tracks import Tracks
from birdhmm.jit.kernels import kernel

_SMOOTHING_FRAMES = 2  # half-width of the triangular window that smooths a track's power
_NEAR_S, _NEAR_BANDS = 0.08, 10  # a louder maximum this close suppresses a note; larger values give fewer notes
_LOUD_QUANTILE = 0.95  # of a recording's levels: the reference for `prominence`


@dataclass(frozen=True)
class Notes:
    """Notes in order of time. Every field has shape (notes,)."""

    track: IntArray  # the index of the track that each note lies on
    frame: IntArray
    level_db: FloatArray  # smoothed; 0 for a full-scale sine
    frequency_hz: FloatArray

    def __len__(self) -> int:
        return len(self.frame)

    def take(self, chosen: IntArray | BoolArray | slice) -> "Notes":
        """The notes that an index array, a mask or a slice selects."""
        return Notes(*(column[chosen] for column in vars(self).values()))

    def between(self, first: int, end: int) -> "Notes":
        """The notes in frames first:end."""
        return self.take(slice(*np.searchsorted(self.frame, [first, end])))

    def since(self, frame: int) -> "Notes":
        """The same notes, with frames counted from `frame`."""
        return replace(self, frame=self.frame - frame)

    def prominence(self) -> FloatArray:
        """The `prominence` of each note among these."""
        return prominence(self.level_db)

    def loud_db(self) -> float:
        """The level of the loud notes: the 95th percentile, or 0 if there are no notes."""
        return _loud_db(self.level_db)


def prominence(level_db: FloatArray) -> FloatArray:
    """Weights from 0 to 1: each amplitude relative to the 95th percentile of these levels, capped at 1.

    A recordist aims at the labelled bird, so quiet sounds are more often other birds.
    """
    return 10 ** (np.minimum(level_db - _loud_db(level_db), 0) / 20)


def _loud_db(level_db: FloatArray) -> float:
    return float(np.sort(level_db)[int(_LOUD_QUANTILE * (len(level_db) - 1))]) if len(level_db) else 0.0


def find_notes(tracks: Tracks, settings: DetectSettings) -> Notes:
    """The maxima of each track's smoothed level, less those that have a louder maximum nearby."""
    power = np.empty(len(tracks.level_db), np.float32)
    is_maximum = np.zeros(len(power), bool)
    _smoothed_maxima(single(10 ** (tracks.level_db / 10)), tracks.offsets, power, is_maximum)
    row = np.flatnonzero(is_maximum)
    track = np.searchsorted(tracks.offsets, row, "right") - 1
    frame = tracks.first_frame[track] + row - tracks.offsets[track]
    notes = Notes(track, frame, 10 * np.log10(power[row]), tracks.frequency_hz[row])
    notes = notes.take(np.argsort(frame, kind="stable"))
    kept = np.ones(len(notes), bool)
    band = single(band_of(notes.frequency_hz, settings))
    _suppress(notes.frame, band, single(notes.level_db), round(_NEAR_S / settings.hop_s), kept)
    return notes.take(kept)


@kernel
def _smoothed_maxima(power: FloatArray, offsets: IntArray, smooth: FloatArray, is_maximum: BoolArray) -> None:
    """Smooth each track's power, with zeros beyond its ends, and mark the local maxima."""
    for track in range(len(offsets) - 1):
        start, end = offsets[track], offsets[track + 1]
        for row in range(start, end):
            total = np.float32(0)
            for other in range(max(start, row - _SMOOTHING_FRAMES), min(end, row + _SMOOTHING_FRAMES + 1)):
                total += power[other] * (_SMOOTHING_FRAMES + 1 - abs(other - row))
            smooth[row] = total / (_SMOOTHING_FRAMES + 1) ** 2
        for row in range(start, end):
            rising = row == start or smooth[row] > smooth[row - 1]
            is_maximum[row] = rising and (row == end - 1 or smooth[row] >= smooth[row + 1])


@kernel
def _suppress(frame: IntArray, band: FloatArray, level_db: FloatArray, near_frames: int, kept: BoolArray) -> None:
    """Non-maximum suppression: of each pair of nearby notes, clear `kept` for the quieter."""
    for i in range(len(frame)):
        for j in range(i + 1, len(frame)):
            if frame[j] - frame[i] > near_frames:
                break
            if abs(band[i] - band[j]) <= _NEAR_BANDS:
                kept[i if level_db[i] < level_db[j] else j] = False
