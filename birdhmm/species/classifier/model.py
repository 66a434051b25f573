"""The network, with what it made of each training recording. A stranger resembles none of them closely."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.nn.network import Network, softmax

DOUBT = 0.1  # added to every belief, so that no one note can rule a species out
CUES = ("lead", "none", "like_species", "like_recording", "amount")


@dataclass(frozen=True)
class Judge:
    """An impression is a row of each class's score and then the hidden layer. Those of many notes are averaged."""

    network: Network
    prototypes: FloatArray  # (recordings, hidden): the mean hidden layer of each
    owner: IntArray  # (recordings,): its class; the last class is none of the species

    @property
    def classes(self) -> int:
        return len(self.network.weights["b2"])

    @property
    def no_impressions(self) -> FloatArray:
        return np.empty((0, self.classes + self.prototypes.shape[1]), np.float32)

    def impressions(self, descriptions: FloatArray) -> FloatArray:
        """Scores are 0 for no belief at all."""
        hidden = self.network.embed(descriptions)
        return np.hstack([np.log1p(softmax(self.network.classify(hidden)) * np.float32(1 / DOUBT)), hidden])

    def beliefs(self, impressions: FloatArray) -> FloatArray:
        return np.expm1(impressions[:, : self.classes]) * np.float32(DOUBT)

    def cues(self, impressions: FloatArray, amounts: FloatArray, species: IntArray) -> FloatArray:
        """A row of CUES for each of `species`, from the mean impression of notes whose weights add up to an amount.

        There is an impression and an amount for each of `species`, or one for all.
        """
        impressions, rows = np.atleast_2d(impressions), np.arange(len(species))
        scores = np.broadcast_to(impressions[:, : self.classes], (len(species), self.classes))
        others = np.where(np.arange(self.classes - 1) == species[:, None], 0, scores[:, :-1]).max(axis=1)
        centre, means, prototypes = self._directions
        directions = _unit(impressions[:, self.classes :] - centre)
        own = self.owner[self.owner < self.classes - 1] == species[:, None]
        likeness = (
            (directions * means[species]).sum(axis=1),
            np.where(own, directions @ prototypes.T, -1).max(axis=1, initial=-1),
        )
        amount = np.broadcast_to(np.log1p(np.minimum(amounts, 100)), len(species))
        return np.column_stack([scores[rows, species] - others, scores[:, -1], *likeness, amount])

    @cached_property
    def _directions(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        members = single(self.owner == np.arange(self.classes)[:, None])
        means = members @ self.prototypes / np.maximum(1, members.sum(axis=1, keepdims=True))
        centre = means[members.any(axis=1)].mean(axis=0)
        return centre, _unit(means[:-1] - centre), _unit(self.prototypes[self.owner < self.classes - 1] - centre)


def _unit(vectors: FloatArray) -> FloatArray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
