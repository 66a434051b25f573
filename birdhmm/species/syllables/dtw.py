"""Partial dynamic time warping: the best match between a stretch of one track and a stretch of another.

The probe is the query track. Searches begin at several of its frames and anywhere on the other track, and may end
anywhere on both. A step takes the probe's next frame, and moves 0, 1 or 2 frames along the other. A match costs

    (distances + warp_cost * steps of 0 or 2) / n  +  short_cost / n  +  unmatched_cost * share left out

where n is its length on the probe and the share is of the two tracks' frames together. No cell depends on
another in its own row, so many tracks are laid end to end and searched in one vector loop.
"""

from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, offsets_of, single
from birdhmm.core.config import ClusterSettings
from birdhmm.hmm.model import Sequences
from birdhmm.jit.kernels import FAR, inline, kernel

_WALL = 2  # columns before each track, which no step can cross
_WALL_VALUE = 1e15  # the features in those columns, far from any frame's
_TILE = 768  # columns searched together, so that their rows stay in the first-level cache


@dataclass(frozen=True)
class Matches:
    """A probe's best match with each of several tracks."""

    cost: FloatArray  # (tracks,)
    on_probe: IntArray  # (tracks, 2): the first frame, and one past the last
    on_other: IntArray  # the same, on each of the other tracks


class PartialDtw:
    """A set of tracks, laid out once to be searched by many probes."""

    def __init__(self, tracks: Sequences, settings: ClusterSettings) -> None:
        self._settings = settings
        self._offsets = offsets_of(tracks.lengths + _WALL)
        self._columns = np.full((2, self._offsets[-1]), _WALL_VALUE, np.float32)
        inside = np.arange(len(tracks.frames)) + _WALL * np.repeat(np.arange(len(tracks)) + 1, tracks.lengths)
        self._columns[:, inside] = scaled(tracks.frames, settings)

    def match(self, probe: FloatArray, *, first: int = 0, starts: IntArray | None = None) -> Matches:
        """The best match of `probe`, shape (frames, features), with each track from index `first` on.

        `starts` replaces the frames of the probe at which searches begin, which are otherwise `search_starts`.
        """
        settings = self._settings
        starts = search_starts(len(probe), settings) if starts is None else starts
        offsets = self._offsets[first:]
        cost = np.empty(len(offsets) - 1, np.float32)
        ends = np.empty((len(cost), 4), np.int64)
        weights = single([settings.warp_cost, settings.short_cost, settings.unmatched_cost])
        shortest = min(settings.min_match_frames, len(probe))
        _search(scaled(probe, settings), starts, shortest, self._columns, offsets, weights, cost, ends)
        return Matches(cost, ends[:, :2], ends[:, 2:])


def scaled(features: FloatArray, settings: ClusterSettings) -> FloatArray:
    """Frequency and delta in units of cost, shape (2, frames). The distance between two frames is then L1."""
    return single((features[:, :2] / [settings.frequency_scale_hz, settings.delta_scale_hz]).T)


def search_starts(length: int, settings: ClusterSettings) -> IntArray:
    """The evenly spaced frames at which searches begin, on a probe of `length` frames."""
    room = max(0, length - settings.min_match_frames)
    return np.unique(np.arange(settings.starts) * room // settings.starts)


@inline
def _advance(
    x: np.float32,
    dx: np.float32,
    y: FloatArray,
    dy: FloatArray,
    warp: np.float32,
    total: FloatArray,
    origin: FloatArray,
    new_total: FloatArray,
    new_origin: FloatArray,
) -> None:
    """One row of the DTW recursion, for the probe's frame (x, dx) against the columns (y, dy).

    `total` is each path's cost and `origin` the frame at which it began. Both have two extra columns on the left.
    """
    for j in range(len(y)):
        best, came = total[j + 1], origin[j + 1]
        held, skipped = total[j + 2] + warp, total[j] + warp
        held_from, skipped_from = origin[j + 2], origin[j]
        came = held_from if held < best else came
        best = min(held, best)
        came = skipped_from if skipped < best else came
        new_total[j + 2] = min(skipped, best) + abs(x - y[j]) + abs(dx - dy[j])
        new_origin[j + 2] = came


@inline
def _keep_best(
    length: np.float32,
    fixed: np.float32,
    code: np.float32,
    total: FloatArray,
    origin: FloatArray,
    place: FloatArray,
    frame_credit: FloatArray,
    best: FloatArray,
    best_origin: FloatArray,
    best_code: FloatArray,
) -> None:
    """Keep, for each column, the cheapest match that has ended there. `code` encodes its search and last row."""
    for j in range(len(total)):
        cost = total[j] / length + fixed - frame_credit[j] * (length + place[j] - origin[j] + np.float32(1))
        old, old_origin, old_code, came = best[j], best_origin[j], best_code[j], origin[j]
        best_origin[j] = came if cost < old else old_origin
        best_code[j] = code if cost < old else old_code
        best[j] = min(cost, old)


@kernel
def _search(
    probe: FloatArray,
    starts: IntArray,
    shortest: int,
    columns: FloatArray,
    offsets: IntArray,
    weights: FloatArray,
    cost: FloatArray,
    ends: IntArray,
) -> None:
    """Fill `cost` and `ends`, shape (tracks, 4), with each track's best match, a tile of columns at a time."""
    frames = probe.shape[1]
    warp, short, unmatched = weights[0], weights[1], weights[2]
    first = 0
    while first < len(cost):
        last = first + 1
        while last < len(cost) and offsets[last + 1] - offsets[first] <= _TILE:
            last += 1
        left, width = offsets[first], offsets[last] - offsets[first]
        y, dy = columns[0, left : left + width], columns[1, left : left + width]
        work = np.empty((9, width + 2), np.float32)
        total, origin, new_total, new_origin = work[0], work[1], work[2], work[3]
        place, frame_credit, best, best_origin, best_code = work[4], work[5], work[6], work[7], work[8]
        for j in range(2):
            total[j] = new_total[j] = FAR
            origin[j] = new_origin[j] = 0
        for track in range(first, last):
            begin, end = offsets[track] - left, offsets[track + 1] - left
            for j in range(begin, end):
                place[j] = j - begin - _WALL
                frame_credit[j] = unmatched / (frames + end - begin - _WALL)
                best[j] = FAR
        for search in range(len(starts)):
            start = starts[search]
            x, dx = probe[0, start], probe[1, start]
            for j in range(width):
                total[j + 2] = abs(x - y[j]) + abs(dx - dy[j])
                origin[j + 2] = place[j]
            for i in range(start, frames):
                if i > start:
                    _advance(probe[0, i], probe[1, i], y, dy, warp, total, origin, new_total, new_origin)
                    total, origin, new_total, new_origin = new_total, new_origin, total, origin
                length = np.float32(i - start + 1)
                if length >= shortest:
                    fixed, code = short / length + unmatched, np.float32(search * frames + i)
                    _keep_best(
                        length,
                        fixed,
                        code,
                        total[2:],
                        origin[2:],
                        place,
                        frame_credit,
                        best,
                        best_origin,
                        best_code,
                    )
        for track in range(first, last):
            j = offsets[track] - left + _WALL
            for other in range(j, offsets[track + 1] - left):
                if best[other] < best[j]:
                    j = other
            search, i = divmod(int(best_code[j]), frames)
            cost[track] = best[j]
            ends[track, 0], ends[track, 1] = starts[search], i + 1
            ends[track, 2], ends[track, 3] = best_origin[j], place[j] + 1
        first = last
