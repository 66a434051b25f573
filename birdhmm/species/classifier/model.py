"""The trained note classifier, and the features that confidence takes from its outputs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.nn.network import Network, softmax

POSTERIOR_FLOOR = 0.1  # added before the logarithm, so that no one note can rule a species out
POOLED_FEATURES = ("margin", "reject_score", "species_similarity", "recording_similarity", "log_weight")
_MOST_WEIGHT = 100  # more notes than this make a decision no surer


@dataclass(frozen=True)
class NoteClassifier:
    """Note classifier, with mean embeddings of training recordings for rejecting out-of-set species.

    Its classes are the species, and last a reject class for all other sound. An *activation* is a note's row of
    class scores followed by its embedding (the last hidden layer). Activations are pooled over notes by averaging.
    """

    network: Network
    prototypes: FloatArray  # (recordings, embedding): each of one training recording or distant copy
    prototype_class: IntArray  # (recordings,)

    @property
    def classes(self) -> int:
        """The number of species, plus one."""
        return self.network.outputs

    @property
    def no_activations(self) -> FloatArray:
        """The activations of no notes, shape (0, classes + embedding)."""
        return np.empty((0, self.classes + self.prototypes.shape[1]), np.float32)

    def activations(self, features: FloatArray) -> FloatArray:
        """Shape (notes, classes + embedding), from `note_features`."""
        embeddings = self.network.embed(features)
        return np.hstack([scores_of(softmax(self.network.classify(embeddings))), embeddings])

    def posteriors(self, activations: FloatArray) -> FloatArray:
        """Shape (notes, classes), under equal priors."""
        return np.expm1(activations[:, : self.classes]) * np.float32(POSTERIOR_FLOOR)

    def pooled_features(self, means: FloatArray, weights: FloatArray, species: IntArray) -> FloatArray:
        """The evidence of pooled notes for each of `species`, shape (len(species), POOLED_FEATURES).

        The features are the species' score less the best other species', the reject class's score, the cosine
        similarity of the embedding to the species' mean and to its nearest prototype, and log(1 + weight).

        Args:
            means: weighted mean activations; a row for each of `species`, or one for all.
            weights: the total weight of the notes behind each row.
        """
        means, rows = np.atleast_2d(means), np.arange(len(species))
        scores = np.broadcast_to(means[:, : self.classes], (len(species), self.classes))
        others = np.where(np.arange(self.classes - 1) == species[:, None], 0, scores[:, :-1]).max(axis=1)
        centre, class_means, prototypes = self._directions
        directions = _unit(means[:, self.classes :] - centre)
        own = self.prototype_class[self.prototype_class < self.classes - 1] == species[:, None]
        similarities = (
            (directions * class_means[species]).sum(axis=1),
            np.where(own, directions @ prototypes.T, -1).max(axis=1, initial=-1),
        )
        log_weight = np.broadcast_to(np.log1p(np.minimum(weights, _MOST_WEIGHT)), len(species))
        return np.column_stack([scores[rows, species] - others, scores[:, -1], *similarities, log_weight])

    @cached_property
    def _directions(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The mean of the classes' embeddings, and unit vectors from it to each species' mean and prototypes."""
        members = single(self.prototype_class == np.arange(self.classes)[:, None])
        means = members @ self.prototypes / np.maximum(1, members.sum(axis=1, keepdims=True))
        centre = means[members.any(axis=1)].mean(axis=0)
        of_species = self.prototypes[self.prototype_class < self.classes - 1]
        return centre, _unit(means[:-1] - centre), _unit(of_species - centre)


def scores_of(posteriors: FloatArray) -> FloatArray:
    """Class scores: log(1 + posterior / POSTERIOR_FLOOR)."""
    return np.log1p(posteriors * np.float32(1 / POSTERIOR_FLOOR))


def _unit(vectors: FloatArray) -> FloatArray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
