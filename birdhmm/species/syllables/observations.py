"""What the track HMMs observe: the paper's three features at each frame, or ten at a fixed number of points."""

import numpy as np

from birdhmm.core.arrays import FloatArray, offsets_of, single
from birdhmm.core.config import HmmSettings, Settings
from birdhmm.frontend.tracks import Tracks, deltas, resampled
from birdhmm.hmm.model import Sequences

_POINTS_A_STATE = 2  # so that a path has some freedom to warp
# Slopes have heavy tails, so they are compressed: linear up to about these values a frame, and logarithmic beyond.
_KNEE_DELTA_HZ, _KNEE_ACCELERATION_HZ, _KNEE_LEVEL_DB = 4.0, 1.0, 0.2
_KNEE_LOG_INTERVAL = 0.05  # the same for the log of the ratio of two tracks' frequencies
_SHORT_PAUSE_S, _LONG_PAUSE_S = 0.01, 1.0  # shorter pauses are much alike, and a track further off is no neighbour
# Variance floors, as standard deviations, of the features after the first three: a fifth to a third of their spread.
_FLOOR_SD = {
    "level": 1.5,
    "level delta": 0.4,
    "duration": 0.3,
    "pause before": 0.5,
    "pause after": 0.5,
    "interval before": 0.6,
    "interval after": 0.6,
}
_PRIOR_OVER_FLOOR = 2  # their prior standard deviations are this many times their floors


def observations(tracks: Tracks, settings: Settings) -> Sequences:
    """A sequence for each of one recording's tracks, with the features that `hmm.features` names.

    The first feature is always the frequency in Hz. With `extended`, there follow its compressed delta, the size of
    its compressed acceleration, and the features of _FLOOR_SD in that order. Every sequence then has the same length.
    """
    if settings.hmm.features == "plain":
        return tracks.sequences
    points = np.full(len(tracks), _POINTS_A_STATE * settings.hmm.states)
    if not len(tracks):
        return Sequences(np.empty((0, 3 + len(_FLOOR_SD)), np.float32), offsets_of(points))
    frequency_hz, delta, acceleration = tracks.features.T
    level_delta = deltas(tracks.level_db, tracks.offsets, half_width=settings.track.delta_half_width)
    changing = np.column_stack(
        [
            frequency_hz,
            _KNEE_DELTA_HZ * np.arcsinh(delta / _KNEE_DELTA_HZ),
            _KNEE_ACCELERATION_HZ * np.arcsinh(np.abs(acceleration) / _KNEE_ACCELERATION_HZ),
            tracks.level_db - np.repeat(tracks.peak_db(), tracks.lengths),
            np.arcsinh(level_delta / _KNEE_LEVEL_DB),
        ]
    )
    steady = np.column_stack([np.log(tracks.lengths), _context(tracks, settings.detect.hop_s)])
    sampled = resampled(Sequences(changing, tracks.offsets), points)
    return Sequences(single(np.hstack([sampled.frames, np.repeat(steady, points, axis=0)])), sampled.offsets)


def _context(tracks: Tracks, hop_s: float) -> FloatArray:
    """Shape (tracks, 4): the log of the pause before and after each track, and the step in pitch across each pause."""
    middle_s = (tracks.first_frame + tracks.lengths / 2) * hop_s
    order = np.argsort(middle_s, kind="stable")
    pitch = np.add.reduceat(np.log(np.maximum(tracks.frequency_hz, 1)), tracks.offsets[:-1]) / tracks.lengths
    pause_s = np.clip((tracks.first_frame[order[1:]] - tracks.end_frame[order[:-1]]) * hop_s, 0, _LONG_PAUSE_S)
    pause = np.log1p(np.pad(pause_s, 1, constant_values=_LONG_PAUSE_S) / _SHORT_PAUSE_S)
    near = np.diff(middle_s[order]) < _LONG_PAUSE_S
    interval = np.pad(np.arcsinh(np.diff(pitch[order]) / _KNEE_LOG_INTERVAL) * near, 1)
    return np.column_stack([pause[:-1], pause[1:], interval[:-1], interval[1:]])[np.argsort(order)]


def deviations(settings: HmmSettings, frequency_hz: float) -> tuple[FloatArray, FloatArray]:
    """Each feature's least and prior standard deviation, in an HMM whose mean frequency is `frequency_hz`."""
    pitch = frequency_hz / settings.floors_at_hz if settings.floors_at_hz else 1
    floor = np.array([settings.min_frequency_sd_hz, settings.min_delta_sd_hz, settings.min_acceleration_sd_hz])
    prior = np.array([settings.broad_frequency_sd_hz, settings.broad_delta_sd_hz, settings.broad_acceleration_sd_hz])
    others = np.array([*_FLOOR_SD.values()] if settings.features == "extended" else [])
    return np.append(floor * pitch, others), np.append(prior * pitch, _PRIOR_OVER_FLOOR * others)
