"""From cues to the probability that an answer is right."""

from dataclasses import dataclass

from birdhmm.core.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Confidence:
    """A logistic regression and a threshold for each species."""

    weights: FloatArray  # (species, cues + 1): the last is the intercept
    thresholds: FloatArray

    def logits(self, cues: FloatArray, species: IntArray) -> FloatArray:
        """A row of cues for each of `species`."""
        return (cues * self.weights[species, :-1]).sum(axis=-1) + self.weights[species, -1]
