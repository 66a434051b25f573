"""Clustering by partial DTW, after Jančovič et al. (ICASSP 2015): average linkage on the costs of matches."""

from collections.abc import Sequence

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.core.config import ClusterSettings
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.frontend.tracks import Tracks, resampled
from birdhmm.hmm.model import Sequences
from birdhmm.jit.kernels import FAR, inline, kernel
from birdhmm.species.syllables.dtw import PartialDtw


def cluster_by_dtw(items: Sequence[AnalysedRecording], settings: ClusterSettings) -> tuple[IntArray, FloatArray]:
    """The paper's `clustering.Clusterer`, in which every track has the same weight.

    Beyond `max_tracks`, an even sample is clustered and the other tracks join the nearest medoid. A track that
    matches no other, or is longer than `max_track_frames`, is a cluster of its own.
    """
    tracks = Tracks.join([item.tracks for item in items]).sequences
    labels = np.arange(len(tracks))
    eligible = np.flatnonzero(tracks.lengths <= settings.max_track_frames)
    if len(eligible) > 1:
        tracks, settings = _coarser(tracks, settings)
        size = min(len(eligible), settings.max_tracks)
        sample = eligible[np.arange(size) * len(eligible) // size]
        sample = sample[np.argsort(tracks.lengths[sample], kind="stable")]
        cost, begin, end = match_all(tracks.take(sample), settings)
        groups = link_clusters(cost, begin, end, max_cost=settings.max_cost)
        labels[sample] = sample[groups]
        others = np.setdiff1d(eligible, sample)
        if len(others):
            centres = sample[_medoids(cost, groups)]
            dtw = PartialDtw(tracks.take(centres), settings)
            for track in others:
                costs = dtw.match(tracks[track]).cost
                if costs.min() <= settings.max_cost:
                    labels[track] = labels[centres[costs.argmin()]]
    return labels, np.ones(len(tracks))


def _coarser(tracks: Sequences, settings: ClusterSettings) -> tuple[Sequences, ClusterSettings]:
    """The tracks with every `frame_step` frames averaged, and settings under which their matches cost as before."""
    step = settings.frame_step
    changes = {"min_match_frames": -(-settings.min_match_frames // step), "short_cost": settings.short_cost / step}
    return resampled(tracks, (tracks.lengths + step // 2).clip(step) // step), settings.model_copy(update=changes)


def match_all(tracks: Sequences, settings: ClusterSettings) -> tuple[FloatArray, IntArray, IntArray]:
    """Partial DTW of all pairs: `cost`, `begin` and `end`, each (tracks, tracks), as `link_clusters` takes them.

    Of each pair, the earlier track is the probe.
    """
    count = len(tracks)
    cost = np.zeros((count, count), np.float32)
    begin, end = np.zeros((2, count, count), np.int16)
    dtw = PartialDtw(tracks, settings)
    for i in range(count - 1):
        later = slice(i + 1, None)
        matches = dtw.match(tracks[i], first=i + 1)
        cost[i, later] = cost[later, i] = matches.cost
        begin[i, later], end[i, later] = matches.on_probe.T
        begin[later, i], end[later, i] = matches.on_other.T
    return cost, begin, end


def _medoids(cost: FloatArray, groups: IntArray) -> IntArray:
    """The index of each group's medoid: the member with the least total cost to the others."""
    members = (np.flatnonzero(groups == group) for group in np.unique(groups))
    return np.array([group[cost[np.ix_(group, group)].sum(axis=1).argmin()] for group in members])


def link_clusters(cost: FloatArray, begin: IntArray, end: IntArray, *, max_cost: float) -> IntArray:
    """Average-linkage clustering up to `max_cost`. Each item's label is the index of a member of its cluster.

    `cost` is symmetric. Item i matches item j over its own frames begin[i, j]:end[i, j]. Two clusters merge only if
    every member keeps a frame that lies in its matches with all the other members. That stops a track that holds two
    syllables from chaining both types together, and is why scipy's `linkage` cannot be used.
    """
    average = single(cost)
    np.fill_diagonal(average, FAR)
    # Row c, column i: the part of item i that is common to its matches with cluster c.
    low, high = (np.array(bound.T, np.int16, order="C") for bound in (begin, end))
    np.fill_diagonal(low, 0)
    np.fill_diagonal(high, np.iinfo(np.int16).max)
    labels = np.arange(len(cost))
    _merge(
        average,
        low,
        high,
        np.float32(max_cost),
        labels,
        np.ones(len(cost), np.float32),
        np.empty_like(labels),
    )
    return labels


@inline
def _closest(row: FloatArray) -> int:
    best = 0
    for k in range(len(row)):
        if row[k] < row[best]:
            best = k
    return best


@kernel
def _merge(
    average: FloatArray,
    low: IntArray,
    high: IntArray,
    max_cost: np.float32,
    labels: IntArray,
    sizes: FloatArray,
    partner: IntArray,
) -> None:
    """The merging loop of `link_clusters`, which updates `labels` in place. `partner` is each cluster's nearest."""
    count = len(labels)
    cheapest = np.empty(count, np.float32)
    for k in range(count):
        partner[k] = _closest(average[k])
        cheapest[k] = average[k, partner[k]]
    while True:
        a = _closest(cheapest)
        b = partner[a]
        if cheapest[a] > max_cost:
            return
        overlapping = True
        for i in range(count):
            if (labels[i] == a or labels[i] == b) and max(low[a, i], low[b, i]) >= min(high[a, i], high[b, i]):
                overlapping = False
        # Common parts only shrink as clusters grow, so a refusal holds for good.
        average[a, b] = average[b, a] = FAR
        if overlapping:
            share = sizes[a] / (sizes[a] + sizes[b])
            sizes[a] += sizes[b]
            for k in range(count):
                refused = max(average[a, k], average[b, k]) >= FAR
                mean = FAR if refused else share * average[a, k] + (1 - share) * average[b, k]
                average[a, k] = average[k, a] = mean
                average[b, k] = average[k, b] = FAR
                low[a, k], high[a, k] = max(low[a, k], low[b, k]), min(high[a, k], high[b, k])
                if labels[k] == b:
                    labels[k] = a
        for k in range(count):
            if k == a or k == b or (cheapest[k] < FAR and (partner[k] == a or partner[k] == b)):  # noqa: SIM109
                partner[k] = _closest(average[k])
                cheapest[k] = average[k, partner[k]]
