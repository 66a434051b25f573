"""Trials as the rows of a logistic regression in which each species' best song stands for it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray, offsets_of
from birdhmm.nn.network import logistic
from birdhmm.species.confidence.model import Confidence
from birdhmm.species.decoding.songs import best_songs
from birdhmm.species.model import Model
from birdhmm.species.training.material import ABSENT, PRESENT, UNSURE
from birdhmm.species.training.pipeline import Trial

KINDS = ("many species", "few species", "few with background", "one example")  # of model; each has its own prior
# For each kind, the odds that confidence assumes: that a stretch with some bird in it holds a given species.
# Someone who teaches few species is mostly looking where they occur.
_ODDS = np.array([1 / 15, 1 / 5, 1 / 4, 1 / 2])


def blend_of(model: Model, background: bool) -> FloatArray:
    """The share of each of KINDS in a model's prior. One of few species has learnt less of what else birds sing."""
    few = np.sqrt(np.clip((30 / len(model.species) - 1) / 14, 0, 1))  # 0 for 30 species, and 1 for two
    lone = few * np.mean([len(entry.recordings) == 1 for entry in model.species])
    return np.array([1 - few, (few - lone) * (not background), (few - lone) * background, lone])


@dataclass(frozen=True)
class Bags:
    """A bag is one species in one trial. It is as likely as its best row, just as one named song names the species."""

    cues: FloatArray  # (rows, cues + 1), ending in a column of ones
    offsets: IntArray  # (bags + 1,)
    species: IntArray
    right: BoolArray
    weight: FloatArray
    stranger: BoolArray
    trial: IntArray
    odds: float  # of a species being present in the trials
    blend: FloatArray  # the model's share of each of KINDS

    def logits(self, weights: FloatArray) -> FloatArray:
        return np.maximum.reduceat(self._row_logits(weights), self.offsets[:-1])

    def _row_logits(self, weights: FloatArray) -> FloatArray:
        return (self.cues * weights[np.repeat(self.species, np.diff(self.offsets))]).sum(axis=1)

    def best_rows(self, logits: FloatArray) -> IntArray:
        best = np.repeat(np.maximum.reduceat(logits, self.offsets[:-1]), np.diff(self.offsets))
        return np.minimum.reduceat(np.where(logits == best, np.arange(len(logits)), len(logits)), self.offsets[:-1])

    def loss(self, weights: FloatArray) -> tuple[float, FloatArray]:
        """The cross-entropy, and its gradient for each species' weights."""
        logits = self._row_logits(weights) + np.log(self.odds / np.prod(_ODDS**self.blend))
        rows = self.best_rows(logits)
        gradient = np.zeros_like(weights)
        np.add.at(
            gradient, self.species, (self.weight * (logistic(logits[rows]) - self.right))[:, None] * self.cues[rows]
        )
        return float(self.weight @ np.logaddexp(0, np.where(self.right, -1, 1) * logits[rows])), gradient


def song_bags(trials: Sequence[Trial], weights: FloatArray, blend: FloatArray) -> Bags:
    return _bags(trials, weights, blend, [(trial.species, trial.song_cues) for trial in trials])


def recording_bags(trials: Sequence[Trial], weights: FloatArray, blend: FloatArray, songs: Confidence) -> Bags:
    everyone, rows = np.arange(len(songs.weights)), []
    for trial in trials:
        best = best_songs(trial.species, songs.logits(trial.song_cues, trial.species), len(everyone))
        rows.append((everyone, np.column_stack([trial.cues, best])))
    return _bags(trials, weights, blend, rows)


def _bags(
    trials: Sequence[Trial], weights: FloatArray, blend: FloatArray, rows: Sequence[tuple[IntArray, FloatArray]]
) -> Bags:
    trial = np.repeat(np.arange(len(trials)), [len(species) for species, _ in rows])
    species, cues = (np.concatenate(column) for column in zip(*rows, strict=True))
    truths = np.array([own.truth for own in trials])
    kept = np.flatnonzero(truths[trial, species] != UNSURE)
    keys, sizes = np.unique(trial[kept] * truths.shape[1] + species[kept], return_counts=True)  # rows are in this order
    trial, species = np.divmod(keys, truths.shape[1])
    present, absent = (weights @ (truths == value).sum(axis=1) + 1e-9 for value in (PRESENT, ABSENT))
    return Bags(
        np.column_stack([cues[kept], np.ones(len(kept))]),
        offsets_of(sizes),
        species,
        truths[trial, species] == PRESENT,
        weights[trial],
        np.array([own.stranger for own in trials])[trial],
        trial,
        present / absent,
        blend,
    )
