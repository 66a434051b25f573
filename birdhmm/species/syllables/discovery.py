"""Syllable types by partial DTW."""

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.core.config import ClusterSettings
from birdhmm.hmm.model import Sequences
from birdhmm.species.syllables.dtw import Matcher
from birdhmm.species.syllables.linkage import link_clusters


def discover_syllables(tracks: Sequences, settings: ClusterSettings) -> IntArray:
    """Each track's cluster, numbered from 0 in order of falling size. A track like no other is alone in one."""
    labels = np.arange(len(tracks))
    eligible = np.flatnonzero(tracks.lengths <= settings.max_track_frames)
    if len(eligible) > 1:
        size = min(len(eligible), settings.max_tracks)
        sample = eligible[np.arange(size) * len(eligible) // size]
        sample = sample[np.argsort(tracks.lengths[sample], kind="stable")]
        cost, begin, end = match_all(tracks.take(sample), settings)
        groups = link_clusters(cost, begin, end, max_cost=settings.max_cost)
        labels[sample] = sample[groups]
        others = np.setdiff1d(eligible, sample)
        if len(others):
            centres = sample[_medoids(cost, groups)]
            matcher = Matcher(tracks.take(centres), settings)
            for track in others:
                costs = matcher.match(tracks[track]).cost
                if costs.min() <= settings.max_cost:
                    labels[track] = labels[centres[costs.argmin()]]
    return by_size(labels)


def by_size(labels: IntArray, weights: FloatArray | None = None) -> IntArray:
    """Renumber clusters from 0, in order of falling size or total weight."""
    cluster = np.unique(labels, return_inverse=True)[1]
    sizes = np.bincount(cluster, weights)
    return np.argsort(np.argsort(-sizes, kind="stable"))[cluster]


def match_all(tracks: Sequences, settings: ClusterSettings) -> tuple[FloatArray, IntArray, IntArray]:
    """Costs and matched stretches of all pairs, as `link_clusters` takes them. The earlier track is the probe."""
    count = len(tracks)
    cost = np.zeros((count, count), np.float32)
    begin, end = np.zeros((2, count, count), np.int16)
    matcher = Matcher(tracks, settings)
    for i in range(count - 1):
        later = slice(i + 1, None)
        matches = matcher.match(tracks[i], first=i + 1)
        cost[i, later] = cost[later, i] = matches.cost
        begin[i, later], end[i, later] = matches.on_probe.T
        begin[later, i], end[later, i] = matches.on_other.T
    return cost, begin, end


def _medoids(cost: FloatArray, groups: IntArray) -> IntArray:
    """The member of each group that matches the others best."""
    members = (np.flatnonzero(groups == group) for group in np.unique(groups))
    return np.array([group[cost[np.ix_(group, group)].sum(axis=1).argmin()] for group in members])
