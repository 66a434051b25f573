"""The warping paths of partial DTW matches, for plots. The search itself keeps only their ends."""

from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.core.config import ClusterSettings
from birdhmm.hmm.model import Sequences
from birdhmm.species.syllables.dtw import PartialDtw, scaled, search_starts


@dataclass(frozen=True)
class WarpingPath:
    """One partial match: frame on_probe[k] of the probe is aligned with frame on_other[k] of the other track."""

    cost: float
    on_probe: IntArray
    on_other: IntArray


def frame_distances(probe: FloatArray, other: FloatArray, settings: ClusterSettings) -> FloatArray:
    """The local distance of DTW between all frames of two tracks, shape (probe frames, other frames)."""
    return np.abs(scaled(probe, settings)[:, :, None] - scaled(other, settings)[:, None, :]).sum(axis=0)


def partial_paths(probe: FloatArray, other: FloatArray, settings: ClusterSettings) -> list[WarpingPath]:
    """The best path from each of the `search_starts`, cheapest first. Tracks are (frames, features)."""
    dtw, distances = PartialDtw(Sequences.stack([other]), settings), frame_distances(probe, other, settings)
    paths = []
    for start in search_starts(len(probe), settings):
        match = dtw.match(probe, starts=np.array([start]))
        rows, columns = np.arange(*match.on_probe[0]), np.arange(*match.on_other[0])
        steps = _corner_to_corner(distances[np.ix_(rows, columns)], settings.warp_cost)
        paths.append(WarpingPath(float(match.cost[0]), rows, columns[steps]))
    return sorted(paths, key=lambda path: path.cost)


def _corner_to_corner(distances: FloatArray, warp_cost: float) -> IntArray:
    """The column in each row of the cheapest path from the first cell to the last."""
    total = np.full(distances.shape[1] + 2, np.inf)
    total[2] = 0
    moves = []
    for row in distances[1:]:
        choices = np.array([total[2:] + warp_cost, total[1:-1], total[:-2] + warp_cost])
        moves.append(choices.argmin(axis=0))
        total[2:] = choices.min(axis=0) + row
    path = [distances.shape[1] - 1]
    for move in reversed(moves):
        path.append(path[-1] - move[path[-1]])
    return np.array(path[::-1])
