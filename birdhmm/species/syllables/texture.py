"""Clustering by texture: a coarse spectrogram patch over each track, which keeps harmonic stacks and buzzes whole."""

from collections.abc import Sequence

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, offsets_of
from birdhmm.core.config import ClusterSettings
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.bands import BANDS, LOUDNESS, POWERS, BandRows
from birdhmm.frontend.notes import prominence
from birdhmm.frontend.tracks import Tracks
from birdhmm.jit.kernels import kernel
from birdhmm.species.model import UNCLUSTERED

_DOMINANT_DB = 3  # a track is clustered only if its peak is within this of the loudest track in that frame
_PATCH_STEPS, _PATCH_BANDS = 6, BANDS // 2  # the size of a patch in time and in frequency
_REACH_FRAMES = 10  # a patch grows by up to this at each end of its track,
_SOUND_RANGE = 0.01  # while the power stays above this share (-20 dB) of the highest over the track,
_EDGE_FRAMES = 5  # and then by this much more
_READ_FRAMES = 16_384  # of bands read at once, to bound memory
_BATCH_ROWS = 2000  # assigned to clusters at once, to bound memory


def cluster_by_texture(items: Sequence[AnalysedRecording], settings: ClusterSettings) -> tuple[IntArray, FloatArray]:
    """The default `clustering.Clusterer`: average linkage on the `textures` of the dominant tracks.

    A track's weight is its power relative to its recording's loud tracks, so that the labelled bird's clusters rank
    above those of birds in the background.
    """
    offsets = offsets_of([len(item.tracks) for item in items])
    labels, weights = np.full(offsets[-1], UNCLUSTERED), np.zeros(offsets[-1])
    clustered, rows = [], []
    for item, offset in zip(items, offsets, strict=False):
        own = dominant_tracks(item.tracks)
        own = own[item.tracks.lengths[own] <= settings.max_track_frames]
        clustered.append(offset + own)
        weights[offset + own] = prominence(item.tracks.peak_db()[own]) ** 2
        rows.append(textures(item.tracks.take(own), item.bands, settings.duration_weight))
    labels[np.concatenate(clustered)] = group_textures(np.concatenate(rows), settings)
    return labels, weights


def dominant_tracks(tracks: Tracks) -> IntArray:
    """Indices of the tracks that are about the loudest sound at their own peak.

    The others are harmonics, echoes or other birds.
    """
    if not len(tracks):
        return np.empty(0, np.int64)
    frame = tracks.frames() - tracks.first_frame.min()
    loudest_db = np.full(frame.max() + 1, -np.inf, np.float32)
    np.maximum.at(loudest_db, frame, tracks.level_db)
    at_peak = tracks.level_db == np.repeat(tracks.peak_db(), tracks.lengths)
    return np.flatnonzero(
        np.logical_or.reduceat(at_peak & (tracks.level_db >= loudest_db[frame] - _DOMINANT_DB), tracks.offsets[:-1])
    )


def textures(tracks: Tracks, bands: BandRows, duration_weight: float) -> FloatArray:
    """A feature vector for each track, shape (tracks, _PATCH_STEPS * _PATCH_BANDS + 1).

    It is the root-compressed band spectrogram over the track, averaged into a fixed number of time steps and scaled
    to unit length, followed by the weighted log duration.
    """
    patches, frames = np.zeros((len(tracks), _PATCH_STEPS, _PATCH_BANDS), np.float32), np.ones(len(tracks), np.float32)
    reach, block_of = _REACH_FRAMES + _EDGE_FRAMES, np.maximum(0, tracks.first_frame) // _READ_FRAMES
    for block in np.unique(block_of):
        near, first = block_of == block, max(0, block * _READ_FRAMES - reach)
        rows = bands[first : tracks.end_frame[near].max() + reach]
        extents = np.clip(np.column_stack([tracks.first_frame, tracks.end_frame])[near] - first, 0, len(rows))
        _widen(POWERS[rows].sum(axis=1), extents)
        edges = np.linspace(extents[:, 0] - _EDGE_FRAMES, extents[:, 1] + _EDGE_FRAMES, _PATCH_STEPS + 1, axis=1)
        frames[near] = edges[:, -1] - edges[:, 0]
        edges = np.clip(np.rint(edges).astype(np.int64), 0, len(rows))
        loudness = LOUDNESS[rows[:, 0::2]] + LOUDNESS[rows[:, 1::2]]
        sums = np.cumsum(np.pad(loudness, ((1, 0), (0, 0))), axis=0, dtype=np.float64)
        patches[near] = np.diff(sums[edges], axis=1) / np.maximum(1, np.diff(edges))[..., None]
    flat = patches.reshape(len(tracks), _PATCH_STEPS * _PATCH_BANDS)
    flat /= np.linalg.norm(flat, axis=1, keepdims=True) + 1e-20
    return np.column_stack([flat, duration_weight * np.log(frames)])


@kernel
def _widen(power: FloatArray, extents: IntArray) -> None:
    """Extend each track's first and end frame, in place, over adjoining sound. A track may be part of a syllable."""
    for track in range(len(extents)):
        first, end, least = extents[track, 0], extents[track, 1], 0.0
        for frame in range(first, end):
            least = max(least, power[frame] * _SOUND_RANGE)
        while extents[track, 0] > max(0, first - _REACH_FRAMES) and power[extents[track, 0] - 1] > least:
            extents[track, 0] -= 1
        while extents[track, 1] < min(len(power), end + _REACH_FRAMES) and power[extents[track, 1]] > least:
            extents[track, 1] += 1


def group_textures(rows: FloatArray, settings: ClusterSettings) -> IntArray:
    """A cluster label for each row, by average linkage on Euclidean distance up to `max_distance`.

    Beyond `max_tracks`, an even sample is clustered. Each other row joins the cluster whose members have the least
    RMS distance from it, or stays alone if that is over `max_distance`.
    """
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
    for batch in np.array_split(np.arange(len(rows)), 1 + len(rows) // _BATCH_ROWS):
        mean_square = np.square(rows[batch]).sum(axis=1)[:, None] - 2 * rows[batch] @ centres.T + squares
        near = mean_square.min(axis=1) <= settings.max_distance**2
        labels[batch[near]] = mean_square.argmin(axis=1)[near]
    labels[sample] = groups
    return labels
