"""Trials on labelled audio, and their arrangement for multiple-instance logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray, offsets_of
from birdhmm.nn.network import logistic
from birdhmm.species.confidence.model import Confidence
from birdhmm.species.confidence.priors import prior_odds
from birdhmm.species.songs.features import best_song_feature

PRESENT, ABSENT, UNSURE = 1, 0, -1
Truth = NDArray[np.int8]  # one of those three for each species


class Condition(Enum):
    """Where a trial's audio comes from."""

    RECORDED = auto()  # a training recording as it is
    DISTANT = auto()  # a simulated distant copy of one
    SYNTHETIC = auto()  # a synthetic sound that is no species


@dataclass(frozen=True)
class Trial:
    """The features that one classifier and one matcher gave for a stretch of labelled audio."""

    label: int  # the class of the recording that the audio comes from
    condition: Condition
    truth: Truth
    out_of_set: bool  # its species was left out of their training
    species: IntArray  # (songs,): that of each candidate song, in rising order
    song_features: FloatArray  # (songs, SONG_FEATURES)
    recording_features: FloatArray  # (species, RECORDING_FEATURES), less the last, which needs the songs' confidence


@dataclass(frozen=True)
class Bags:
    """A bag is one species in one trial. It scores as its best row, just as one named song names the species."""

    features: FloatArray  # (rows, features + 1), ending in a column of ones
    offsets: IntArray  # (bags + 1,)
    species: IntArray  # this and the next four have shape (bags,)
    present: BoolArray
    weight: FloatArray
    out_of_set: BoolArray
    trial: IntArray
    negatives: IntArray  # (species,): how many trials of training recordings lack it
    odds: float  # of a species being present in the trials
    blend: FloatArray  # the model's share of each kind of prior

    def logits(self, weights: FloatArray) -> FloatArray:
        """Each bag's log odds, under weights of shape (species, features + 1)."""
        return np.maximum.reduceat(self._row_logits(weights), self.offsets[:-1])

    def best_rows(self, logits: FloatArray) -> IntArray:
        """The first row of each bag that has its highest logit."""
        best = np.repeat(np.maximum.reduceat(logits, self.offsets[:-1]), np.diff(self.offsets))
        return np.minimum.reduceat(np.where(logits == best, np.arange(len(logits)), len(logits)), self.offsets[:-1])

    def loss(self, weights: FloatArray) -> tuple[float, FloatArray]:
        """The weighted cross-entropy and its gradient, after moving the model's prior odds to those of the trials."""
        logits = self._row_logits(weights) + np.log(self.odds / prior_odds(self.blend))
        rows, gradient = self.best_rows(logits), np.zeros_like(weights)
        errors = self.weight * (logistic(logits[rows]) - self.present)
        np.add.at(gradient, self.species, errors[:, None] * self.features[rows])
        return float(self.weight @ np.logaddexp(0, np.where(self.present, -1, 1) * logits[rows])), gradient

    def _row_logits(self, weights: FloatArray) -> FloatArray:
        return (self.features * weights[np.repeat(self.species, np.diff(self.offsets))]).sum(axis=1)


def song_bags(trials: Sequence[Trial], weights: FloatArray, blend: FloatArray) -> Bags:
    """A row for each candidate song. `weights` has one for each trial."""
    return _bags(trials, weights, blend, [(trial.species, trial.song_features) for trial in trials])


def recording_bags(trials: Sequence[Trial], weights: FloatArray, blend: FloatArray, songs: Confidence) -> Bags:
    """A row for each species in each trial. Its last feature comes from the best song, as scored by `songs`."""
    everyone, rows = np.arange(len(songs.weights)), []
    for trial in trials:
        best = best_song_feature(trial.species, songs.logits(trial.song_features, trial.species), len(everyone))
        rows.append((everyone, np.column_stack([trial.recording_features, best])))
    return _bags(trials, weights, blend, rows)


def _bags(
    trials: Sequence[Trial], weights: FloatArray, blend: FloatArray, rows: Sequence[tuple[IntArray, FloatArray]]
) -> Bags:
    """`rows` holds each trial's species and features. Rows of a species whose truth is UNSURE are left out."""
    trial = np.repeat(np.arange(len(trials)), [len(species) for species, _ in rows])
    species, features = (np.concatenate(column) for column in zip(*rows, strict=True))
    truths = np.array([own.truth for own in trials])
    kept = np.flatnonzero(truths[trial, species] != UNSURE)
    keys, sizes = np.unique(trial[kept] * truths.shape[1] + species[kept], return_counts=True)  # rows are in this order
    trial, species = np.divmod(keys, truths.shape[1])
    present, absent = (weights @ (truths == value).sum(axis=1) + 1e-9 for value in (PRESENT, ABSENT))
    return Bags(
        np.column_stack([features[kept], np.ones(len(kept))]),
        offsets_of(sizes),
        species,
        truths[trial, species] == PRESENT,
        weights[trial],
        np.array([own.out_of_set for own in trials])[trial],
        trial,
        (truths[[own.condition is Condition.RECORDED for own in trials]] == ABSENT).sum(axis=0),
        present / absent,
        blend,
    )
