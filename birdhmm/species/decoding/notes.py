"""What the network and the track HMMs make of a window's notes."""

from dataclasses import dataclass

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.frontend.notes import Notes


@dataclass(frozen=True)
class Evidence:
    notes: Notes
    impressions: FloatArray  # (notes, ...) as the judge gives them
    scores: FloatArray  # (notes, species + 1): the network's and the HMMs' together
    unit: IntArray  # (notes, species): the best of each one's HMMs
