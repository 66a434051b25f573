"""Frequency tracks (contours), and the features that the track HMMs model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, offsets_of, rows_of, single
from birdhmm.core.config import DetectSettings, TrackSettings
from birdhmm.hmm.model import Sequences
from birdhmm.jit.kernels import kernel


@dataclass(frozen=True)
class Tracks:
    """Tracks stacked one after another. Each has a value for every frame from its first to its last."""

    first_frame: IntArray  # (tracks,)
    offsets: IntArray  # (tracks + 1,)
    features: FloatArray  # (frames, 3): frequency in Hz, delta, acceleration
    level_db: FloatArray  # (frames,): 0 for a full-scale sine

    @staticmethod
    def join(parts: Sequence["Tracks"]) -> "Tracks":
        """Concatenate sets of tracks. Frame numbers are unchanged."""
        parts = [NO_TRACKS, *parts]
        return Tracks(
            np.concatenate([part.first_frame for part in parts]),
            offsets_of(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.features for part in parts]),
            np.concatenate([part.level_db for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.first_frame)

    @property
    def lengths(self) -> IntArray:
        """The number of frames in each track."""
        return np.diff(self.offsets)

    @property
    def frequency_hz(self) -> FloatArray:
        """The frequency of every row, shape (frames,)."""
        return self.features[:, 0]

    @property
    def end_frame(self) -> IntArray:
        """One past each track's last frame."""
        return self.first_frame + self.lengths

    def range_hz(self) -> tuple[FloatArray, FloatArray]:
        """Each track's lowest and highest frequency."""
        starts = self.offsets[:-1]
        return np.minimum.reduceat(self.frequency_hz, starts), np.maximum.reduceat(self.frequency_hz, starts)

    def peak_db(self) -> FloatArray:
        """Each track's highest level."""
        return np.maximum.reduceat(self.level_db, self.offsets[:-1])

    @property
    def sequences(self) -> Sequences:
        """The features, as observation sequences for an HMM."""
        return Sequences(self.features, self.offsets)

    def take(self, chosen: IntArray) -> "Tracks":
        """The tracks with these indices, in this order."""
        rows = rows_of(self.offsets, chosen)
        return Tracks(
            self.first_frame[chosen],
            offsets_of(self.lengths[chosen]),
            self.features[rows],
            self.level_db[rows],
        )

    def since(self, frame: int) -> "Tracks":
        """The tracks with everything before `frame` cut off. Every track must include that frame."""
        kept = self.frames() >= frame
        first_frame = np.full(len(self), frame)
        return Tracks(first_frame, offsets_of(self.end_frame - frame), self.features[kept], self.level_db[kept])

    def frames(self) -> IntArray:
        """The frame number of every row, shape (frames,)."""
        return np.arange(len(self.features)) + np.repeat(self.first_frame - self.offsets[:-1], self.lengths)

    def times_s(self, settings: DetectSettings) -> FloatArray:
        """The time of every row's frame centre, from the start of the audio that was read."""
        return settings.first_centre_s + self.frames() * settings.hop_s

    def boxes(self, settings: DetectSettings, start_s: float) -> FloatArray:
        """Bounding boxes, shape (tracks, 4): start_s, end_s, low_hz and high_hz. The audio begins at `start_s`."""
        edges = np.column_stack([self.first_frame, self.end_frame]) - 0.5
        return np.column_stack([start_s + settings.first_centre_s + edges * settings.hop_s, *self.range_hz()])


NO_TRACKS = Tracks(np.empty(0, np.int64), np.zeros(1, np.int64), np.empty((0, 3), np.float32), np.empty(0, np.float32))


def deltas(values: FloatArray, offsets: IntArray, *, half_width: int) -> FloatArray:
    """Delta coefficients of stacked sequences, in units a frame, by the regression formula of the HTK Book.

    The window reaches `half_width` frames each way, and each sequence's edge values are repeated.
    """
    return _slopes(values.astype(np.float64), offsets, half_width) / (2 * sum(k**2 for k in range(1, half_width + 1)))


@kernel
def _slopes(values: FloatArray, offsets: IntArray, half_width: int) -> FloatArray:
    slope = np.zeros(len(values))
    for sequence in range(len(offsets) - 1):
        first, last = offsets[sequence], offsets[sequence + 1] - 1
        for step in range(1, half_width + 1):
            for frame in range(first, last + 1):
                slope[frame] += step * (values[min(frame + step, last)] - values[max(frame - step, first)])
    return slope


def resampled(sequences: Sequences, lengths: IntArray) -> Sequences:
    """The sequences at new `lengths`. A new frame is the mean of those it replaces, or repeats one."""
    offsets = offsets_of(lengths)
    position = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
    start, old, new = (np.repeat(values, lengths) for values in (sequences.offsets[:-1], sequences.lengths, lengths))
    first = start + position * old // new
    count = np.maximum(np.diff(first, append=len(sequences.frames)), 1)
    return Sequences(single(np.add.reduceat(sequences.frames, first) / count[:, None]), offsets)


def track_features(frequency_hz: FloatArray, offsets: IntArray, settings: TrackSettings) -> FloatArray:
    """Frequency, delta and acceleration of stacked contours, shape (frames, 3), in Hz and frames."""
    delta = deltas(frequency_hz, offsets, half_width=settings.delta_half_width)
    acceleration = deltas(delta, offsets, half_width=settings.acceleration_half_width)
    return np.stack([frequency_hz, delta, acceleration], axis=1, dtype=np.float32)
