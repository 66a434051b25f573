"""Syllable types by the spectrum over each track, which keeps stacks of harmonics and buzzes together."""

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.core.config import ClusterSettings
from birdhmm.frontend.bands import BANDS, LOUDNESS, POWERS, BandRows
from birdhmm.frontend.tracks import Tracks
from birdhmm.jit.kernels import kernel

_LEAD_DB = 3
_EDGE_FRAMES, _STEPS, _ROWS = 5, 6, BANDS // 2
_REACH_FRAMES, _SOUND_RANGE = 10, 0.01
_DURATION_WEIGHT = 0.25
_READ_FRAMES = 16_384


def leading(tracks: Tracks) -> IntArray:
    """The tracks that are about the loudest sound at their own peak. The others are harmonics, echoes or company."""
    if not len(tracks):
        return np.empty(0, np.int64)
    frame = tracks.frames() - tracks.first_frame.min()
    loudest_db = np.full(frame.max() + 1, -np.inf, np.float32)
    np.maximum.at(loudest_db, frame, tracks.level_db)
    at_peak = tracks.level_db == np.repeat(tracks.peak_db(), tracks.lengths)
    return np.flatnonzero(
        np.logical_or.reduceat(at_peak & (tracks.level_db >= loudest_db[frame] - _LEAD_DB), tracks.offsets[:-1])
    )


def textures(tracks: Tracks, bands: BandRows) -> FloatArray:
    """A row for each track: a coarse picture of unit length, stretched to fit its sound, and its log duration."""
    pictures, frames = np.zeros((len(tracks), _STEPS, _ROWS), np.float32), np.ones(len(tracks), np.float32)
    reach, block_of = _REACH_FRAMES + _EDGE_FRAMES, np.maximum(0, tracks.first_frame) // _READ_FRAMES
    for block in np.unique(block_of):
        near, first = block_of == block, max(0, block * _READ_FRAMES - reach)
        rows = bands[first : tracks.end_frame[near].max() + reach]
        extents = np.clip(np.column_stack([tracks.first_frame, tracks.end_frame])[near] - first, 0, len(rows))
        _widen(POWERS[rows].sum(axis=1), extents)
        edges = np.linspace(extents[:, 0] - _EDGE_FRAMES, extents[:, 1] + _EDGE_FRAMES, _STEPS + 1, axis=1)
        frames[near] = edges[:, -1] - edges[:, 0]
        edges = np.clip(np.rint(edges).astype(np.int64), 0, len(rows))
        loudness = LOUDNESS[rows[:, 0::2]] + LOUDNESS[rows[:, 1::2]]
        sums = np.cumsum(np.pad(loudness, ((1, 0), (0, 0))), axis=0, dtype=np.float64)
        pictures[near] = np.diff(sums[edges], axis=1) / np.maximum(1, np.diff(edges))[..., None]
    flat = pictures.reshape(len(tracks), _STEPS * _ROWS)
    flat /= np.linalg.norm(flat, axis=1, keepdims=True) + 1e-20
    return np.column_stack([flat, _DURATION_WEIGHT * np.log(frames)])


@kernel
def _widen(power: FloatArray, extents: IntArray) -> None:
    """A track may be a fragment of its syllable, so take in the sound that runs on from either end."""
    for track in range(len(extents)):
        first, end, least = extents[track, 0], extents[track, 1], 0.0
        for frame in range(first, end):
            least = max(least, power[frame] * _SOUND_RANGE)
        while extents[track, 0] > max(0, first - _REACH_FRAMES) and power[extents[track, 0] - 1] > least:
            extents[track, 0] -= 1
        while extents[track, 1] < min(len(power), end + _REACH_FRAMES) and power[extents[track, 1]] > least:
            extents[track, 1] += 1


def group_textures(rows: FloatArray, settings: ClusterSettings) -> IntArray:
    """Average linkage on a sample. Another row joins the group whose members are nearest, or else stays alone."""
    from scipy.cluster.hierarchy import fcluster, linkage

    size = min(len(rows), settings.max_tracks)
    if size < 2:
        return np.arange(len(rows))
    sample = np.arange(size) * len(rows) // size
    groups = fcluster(linkage(rows[sample], "average"), settings.max_distance, "distance") - 1
    members = [rows[sample[groups == group]] for group in range(groups.max() + 1)]
    centres = np.array([own.mean(axis=0) for own in members])
    squares = np.array([np.square(own).sum(axis=1).mean() for own in members])
    labels = len(members) + np.arange(len(rows))
    for batch in np.array_split(np.arange(len(rows)), 1 + len(rows) // 2000):
        mean_square = np.square(rows[batch]).sum(axis=1)[:, None] - 2 * rows[batch] @ centres.T + squares
        near = mean_square.min(axis=1) <= settings.max_distance**2
        labels[batch[near]] = mean_square.argmin(axis=1)[near]
    labels[sample] = groups
    return labels
