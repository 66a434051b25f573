"""Notes: the moments at which a track is louder than any other nearby. Each gets its own verdict."""

from dataclasses import dataclass, replace

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray, single
from birdhmm.core.config import DetectSettings
from birdhmm.frontend.bands import band_of
from birdhmm.frontend.tracks import Tracks
from birdhmm.jit.kernels import kernel

_SMOOTHING_FRAMES = 2
_NEAR_S, _NEAR_BANDS = 0.08, 10


@dataclass(frozen=True)
class Notes:
    """In order of time."""

    track: IntArray
    frame: IntArray
    level_db: FloatArray
    frequency_hz: FloatArray

    def __len__(self) -> int:
        return len(self.frame)

    def take(self, chosen: IntArray | BoolArray | slice) -> "Notes":
        return Notes(*(column[chosen] for column in vars(self).values()))

    def between(self, first: int, end: int) -> "Notes":
        return self.take(slice(*np.searchsorted(self.frame, [first, end])))

    def since(self, frame: int) -> "Notes":
        """With frames counted from this one."""
        return replace(self, frame=self.frame - frame)

    def prominence(self) -> FloatArray:
        return prominence(self.level_db)

    def loud_db(self) -> float:
        return _loud_db(self.level_db)


def prominence(level_db: FloatArray) -> FloatArray:
    """Amplitude beside that of the loud sounds, and 1 at most. A recordist aims at the bird that is named."""
    return 10 ** (np.minimum(level_db - _loud_db(level_db), 0) / 20)


def _loud_db(level_db: FloatArray) -> float:
    return float(np.sort(level_db)[int(0.95 * (len(level_db) - 1))]) if len(level_db) else 0.0


def find_notes(tracks: Tracks, settings: DetectSettings) -> Notes:
    power = np.empty(len(tracks.level_db), np.float32)
    crest = np.zeros(len(power), bool)
    _crests(single(10 ** (tracks.level_db / 10)), tracks.offsets, power, crest)
    row = np.flatnonzero(crest)
    track = np.searchsorted(tracks.offsets, row, "right") - 1
    frame = tracks.first_frame[track] + row - tracks.offsets[track]
    notes = Notes(track, frame, 10 * np.log10(power[row]), tracks.frequency_hz[row])
    notes = notes.take(np.argsort(frame, kind="stable"))
    kept = np.ones(len(notes), bool)
    band = single(band_of(notes.frequency_hz, settings))
    _suppress(notes.frame, band, single(notes.level_db), round(_NEAR_S / settings.hop_s), kept)
    return notes.take(kept)


@kernel
def _crests(power: FloatArray, offsets: IntArray, smooth: FloatArray, crest: BoolArray) -> None:
    """Smooth each track's power, as if silence lay around it, and mark the maxima."""
    for track in range(len(offsets) - 1):
        start, end = offsets[track], offsets[track + 1]
        for row in range(start, end):
            total = np.float32(0)
            for other in range(max(start, row - _SMOOTHING_FRAMES), min(end, row + _SMOOTHING_FRAMES + 1)):
                total += power[other] * (_SMOOTHING_FRAMES + 1 - abs(other - row))
            smooth[row] = total / (_SMOOTHING_FRAMES + 1) ** 2
        for row in range(start, end):
            rising = row == start or smooth[row] > smooth[row - 1]
            crest[row] = rising and (row == end - 1 or smooth[row] >= smooth[row + 1])


@kernel
def _suppress(frame: IntArray, band: FloatArray, level_db: FloatArray, near_frames: int, kept: BoolArray) -> None:
    for i in range(len(frame)):
        for j in range(i + 1, len(frame)):
            if frame[j] - frame[i] > near_frames:
                break
            if abs(band[i] - band[j]) <= _NEAR_BANDS:
                kept[i if level_db[i] < level_db[j] else j] = False
