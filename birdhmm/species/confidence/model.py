"""A logistic regression and a threshold for each species."""

from dataclasses import dataclass

from birdhmm.core.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Confidence:
    """Turns the features of a song, or of a recording, into the log odds that it holds a species."""

    weights: FloatArray  # (species, features + 1): the last is the intercept
    thresholds: FloatArray  # (species,): the least probability at which each is named

    def logits(self, features: FloatArray, species: IntArray) -> FloatArray:
        """Log odds of shape (rows,), from `features` of shape (rows, features) and each row's species."""
        return (features * self.weights[species, :-1]).sum(axis=-1) + self.weights[species, -1]
