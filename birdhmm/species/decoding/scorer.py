"""The interface of a scorer: one way to get from analysed audio to scores for a model's species."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.core.config import Settings
from birdhmm.core.errors import UsageError
from birdhmm.frontend.windows import Window
from birdhmm.species.confidence.model import Confidence
from birdhmm.species.decoding.events import Event, in_order
from birdhmm.species.model import Model

Statistics = TypeVar("Statistics")


@dataclass(frozen=True)
class Scores:
    """What a scorer makes of one utterance. Each array has shape (species,), in the model's order."""

    ranking: FloatArray  # the highest is the best guess
    confidences: FloatArray  # from 0 to 1
    thresholds: FloatArray  # the best guess is named if its confidence reaches this
    tracks: int = 0  # how many the scores rest on
    frames: int = 0  # and their total length


class Scorer(ABC, Generic[Statistics]):
    """Audio is scored a window of a few minutes at a time, perhaps in several processes.

    `statistics` reduces a window to something small that can be pickled, and `scores` combines those. A scorer that
    can also place songs in time overrides `events`. One that cannot use a model raises UsageError when it is made.
    """

    def __init__(self, model: Model, settings: Settings) -> None:
        self.model, self.settings = model, settings

    @abstractmethod
    def statistics(self, window: Window) -> Statistics:
        """What `scores` needs to know of one window."""

    @abstractmethod
    def scores(self, recordings: Sequence[Sequence[Statistics]]) -> Scores | None:
        """From each window of each recording of an utterance, or None if there is no evidence at all."""

    def events(self, window: Window, start_s: float, allowed: IntArray) -> list[Event]:
        """One window's events, naming only the `allowed` species. `start_s` is the time of the recording's frame 0."""
        raise UsageError(
            "events need a calibrated model, and a scorer that gives them; train with the default settings"
        )

    @property
    def gives_events(self) -> bool:
        """Whether it overrides `events`."""
        return type(self).events is not Scorer.events

    def joined(self, events: Iterable[Event]) -> list[Event]:
        """A recording's events in order of time, from those of all its windows."""
        return in_order(events)

    def thresholds(self, confidence: Confidence | None = None) -> FloatArray:
        """For each species: `decode.threshold` if it is set, or else the fitted one, or else 0."""
        given = self.settings.decode.threshold
        return confidence.thresholds if confidence and given is None else np.full(len(self.model.species), given or 0.0)
