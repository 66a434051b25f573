"""Score frequency tracks on every species' track HMMs."""

from collections.abc import Iterator, Sequence

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, offsets_of
from birdhmm.core.errors import UsageError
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
        units = [unit for entry in species for unit in entry.units]
        self._scorer = ViterbiScorer([unit.hmm for unit in units])
        self._features = units[0].hmm.emissions.means.shape[-1]
        sizes = np.array([max(1, unit.tracks) for unit in units])
        self._log_shares = np.log(sizes / np.repeat(np.add.reduceat(sizes, self._units[:-1]), np.diff(self._units)))

    def __call__(self, tracks: Sequences) -> tuple[FloatArray, IntArray]:
        """Each track's Viterbi log-likelihood on each species' best HMM, and that HMM's index in `units`.

        Both have shape (tracks, species).
        """
        shape = len(tracks), len(self._units) - 1
        best, unit = np.empty(shape), np.empty(shape, np.int64)
        for rows, scores in self._batches(tracks):
            _best_of_each(np.maximum(scores.T, IMPOSSIBLE, order="C"), self._units, best[rows], unit[rows])
        return np.maximum(best, _MIN_FRAME_SCORE * tracks.lengths[:, None]), unit

    def mixed(self, tracks: Sequences) -> FloatArray:
        """Each track's log-likelihood a frame on a mixture of each species' HMMs, shape (tracks, species).

        An HMM's weight is its share of the species' training tracks, so a species gains nothing by having many. The
        mixture is of likelihoods a frame, because beside those of whole tracks the weights would count for nothing.
        """
        result = np.empty((len(tracks), len(self._units) - 1))
        for rows, scores in self._batches(tracks):
            fit = np.maximum(scores / tracks.lengths[rows, None], _MIN_FRAME_SCORE)
            result[rows] = np.logaddexp.reduceat(fit + self._log_shares, self._units[:-1], axis=1)
        return result

    def _batches(self, tracks: Sequences) -> Iterator[tuple[slice, FloatArray]]:
        """The rows of each batch of tracks, with their log-likelihoods on every HMM."""
        if tracks.frames.shape[1] != self._features:
            raise UsageError(f"the track HMMs take {self._features} features, as hmm.features was set in training")
        for start in range(0, len(tracks), _BATCH_TRACKS):
            end = min(start + _BATCH_TRACKS, len(tracks))
            yield slice(start, end), self._scorer.scores(tracks.take(np.arange(start, end)))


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
