"""A trained model for source enumeration, and the table of methods."""

from dataclasses import dataclass

from birdhmm.core.recording import Recording
from birdhmm.sources.activity import OTHER
from birdhmm.sources.method import Finder, Method
from birdhmm.sources.presence import PresenceModel
from birdhmm.sources.subsets import SubsetModel

METHODS: dict[str, type[Method]] = {"network": PresenceModel, "signature": SubsetModel, "gmm": SubsetModel}


@dataclass(frozen=True)
class SourceModel:
    """The classes that a model can name, and the trained method that detects them."""

    classes: list[str]
    recordings: list[Recording]  # those that it was trained on
    method: Finder

    @property
    def rated(self) -> list[str]:
        """The sources that have confidences in the results."""
        return [*self.classes, OTHER] if self.method.gives_confidence else []
