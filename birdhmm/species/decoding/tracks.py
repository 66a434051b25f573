"""The first paper's scorer: the sum over tracks of each species' best Viterbi log-likelihood, or a bounded variant."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.core.config import DecodeSettings
from birdhmm.frontend.windows import Window
from birdhmm.nn.network import softmax
from birdhmm.species.decoding.scorer import Scorer, Scores
from birdhmm.species.syllables.observations import observations
from birdhmm.species.syllables.scores import TrackLikelihoods


class TrackSums(NamedTuple):
    """Sums over the tracks of a window."""

    scores: FloatArray  # (species,): weighted
    weight: float
    tracks: int
    frames: int


class TrackScorer(Scorer[TrackSums]):
    """A track's level does not affect its weight, so this suits a front end that keeps only a recording's loudest."""

    @cached_property
    def _likelihoods(self) -> TrackLikelihoods:
        return TrackLikelihoods(self.model.species)

    def statistics(self, window: Window) -> TrackSums:
        tracks = window.own_tracks(self.settings.track.min_frames)
        observed, decode = observations(tracks, self.settings), self.settings.decode
        if decode.track_score == "best":
            fit: FloatArray = self._likelihoods(observed)[0] / observed.lengths[:, None]
            scores = fit
            weights: FloatArray = tracks.lengths.astype(np.float64)
        else:
            fit = self._likelihoods.mixed(observed)
            scores = np.log(softmax(fit / decode.temperature) + decode.posterior_floor)
            weights = np.sqrt(tracks.lengths)  # a track's frames say much the same thing
        kept = fitting_tracks(fit, decode)
        return TrackSums(weights[kept] @ scores[kept], weights[kept].sum(), len(kept), int(tracks.lengths[kept].sum()))

    def scores(self, recordings: Sequence[Sequence[TrackSums]]) -> Scores | None:
        if not (windows := [sums for own in recordings for sums in own if sums.tracks]):
            return None
        tracks, frames = sum(sums.tracks for sums in windows), sum(sums.frames for sums in windows)
        mean = np.sum([sums.scores for sums in windows], axis=0) / sum(sums.weight for sums in windows)
        return Scores(mean, tempered_posteriors(mean, tracks), self.thresholds(), tracks, frames)


def tempered_posteriors(mean_scores: FloatArray, tracks: int) -> FloatArray:
    """An uncalibrated confidence. Frames are far from independent, so the plain posterior is nearly always 1."""
    return softmax(mean_scores * (1 + np.log(tracks)))


def fitting_tracks(frame_scores: FloatArray, settings: DecodeSettings) -> IntArray:
    """The rows of mean log-likelihoods, shape (tracks, species), that reach `min_frame_score` for some species."""
    least = -np.inf if settings.min_frame_score is None else settings.min_frame_score
    return np.flatnonzero(frame_scores.max(axis=1) >= least)
