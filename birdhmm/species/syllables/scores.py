"""Score frequency tracks on every species' track HMMs."""

from collections.abc import Sequence

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, offsets_of
from birdhmm.hmm.model import Sequences
from birdhmm.hmm.viterbi import ViterbiScorer
from birdhmm.jit.kernels import IMPOSSIBLE, kernel
from birdhmm.species.model import SpeciesModel

_BATCH_TRACKS = 1024  # scored at once, to bound memory
_MIN_FRAME_SCORE = -1e6  # log-likelihood a frame, for a track that is too short for all of a species' HMMs


class TrackLikelihoods:
    """The track HMMs of several species, prepared once for Viterbi scoring."""

    def __init__(self, species: Sequence[SpeciesModel]) -> None:
        self._units = offsets_of([len(entry.units) for entry in species])
        self._scorer = ViterbiScorer([unit.hmm for entry in species for unit in entry.units])

    def __call__(self, tracks: Sequences) -> tuple[FloatArray, IntArray]:
        """Each track's Viterbi log-likelihood on each species' best HMM, and that HMM's index in `units`.

        Both have shape (tracks, species).
        """
        shape = len(tracks), len(self._units) - 1
        best, unit = np.empty(shape), np.empty(shape, np.int64)
        for start in range(0, len(tracks), _BATCH_TRACKS):
            batch = np.arange(start, min(start + _BATCH_TRACKS, len(tracks)))
            scores = self._scorer.scores(tracks.take(batch))
            _best_of_each(np.maximum(scores.T, IMPOSSIBLE, order="C"), self._units, best[start:], unit[start:])
        return np.maximum(best, _MIN_FRAME_SCORE * tracks.lengths[:, None]), unit


@kernel
def _best_of_each(scores: FloatArray, offsets: IntArray, best: FloatArray, unit: IntArray) -> None:
    """Fill `best` and `unit` with the maximum and argmax of `scores` (HMMs, tracks) within each species."""
    for species in range(len(offsets) - 1):
        for track in range(scores.shape[1]):
            chosen = offsets[species]
            for other in range(chosen + 1, offsets[species + 1]):
                chosen = other if scores[other, track] > scores[chosen, track] else chosen
            best[track, species], unit[track, species] = scores[chosen, track], chosen - offsets[species]


def share_above(models: Sequence[SpeciesModel], frequency_hz: float) -> float:
    """The share of training frames above a frequency, estimated from the HMMs' means and averaged over species."""
    shares = []
    for model in models:
        mixtures = [unit.hmm.emissions for unit in model.units]
        if max(mixture.means[..., 0].max() for mixture in mixtures) > frequency_hz:
            above = [(own.weights * (own.means[..., 0] > frequency_hz)).sum(axis=1).mean() for own in mixtures]
            shares.append(np.average(above, weights=[unit.tracks for unit in model.units]))
    return float(np.sum(shares) / len(models))
