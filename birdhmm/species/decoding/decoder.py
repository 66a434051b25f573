"""Choose a model's scorer, and turn its scores into decisions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import Settings
from birdhmm.core.errors import UsageError, chosen, nearest
from birdhmm.core.labels import label_key
from birdhmm.frontend.windows import Window, is_windowed
from birdhmm.species.decoding.bouts import BoutScorer
from birdhmm.species.decoding.events import Event
from birdhmm.species.decoding.notes import NoteScorer
from birdhmm.species.decoding.scorer import Scorer
from birdhmm.species.decoding.songs import SongScorer
from birdhmm.species.decoding.tracks import TrackScorer
from birdhmm.species.model import Model

# By the value of `decode.scorer`.
SCORERS: dict[str, type[Scorer[Any]]] = {
    "songs": SongScorer,
    "bouts": BoutScorer,
    "notes": NoteScorer,
    "tracks": TrackScorer,
}


def scorer_for(model: Model, settings: Settings) -> Scorer[Any]:
    """The scorer that `decode.scorer` names. `auto` is the one that uses all that the model holds."""
    own = "songs" if model.matcher else "bouts" if model.calibration else "notes" if is_windowed(settings) else "tracks"
    return chosen({"auto": SCORERS[own], **SCORERS}, settings.decode.scorer, "decode.scorer")(model, settings)


def with_event_thresholds(model: Model, thresholds: Mapping[str, float]) -> Model:
    """A calibrated model with these species' thresholds for events in place of its own."""
    if not (thresholds and (calibration := model.calibration)):
        return model
    values = calibration.events.thresholds.copy()
    values[_numbers_of(model, [*thresholds])] = [*thresholds.values()]
    return replace(model, calibration=replace(calibration, events=replace(calibration.events, thresholds=values)))


def _numbers_of(model: Model, names: Sequence[str]) -> list[int]:
    numbers = {label_key(entry.species): number for number, entry in enumerate(model.species)}
    for name in names:
        if label_key(name) not in numbers:
            known = [entry.species for entry in model.species]
            raise UsageError(f"the model has no species {name}; the nearest is {nearest(name, known)}")
    return [numbers[label_key(name)] for name in names]


@dataclass(frozen=True)
class Decision:
    """The answer for one utterance."""

    species: str  # empty if the best guess is under its threshold
    best_guess: str  # empty if there is no evidence at all
    confidence: float
    confidences: FloatArray  # of each allowed species
    tracks: int  # how many it rests on
    detected_s: float  # and their total length


class Decoder:
    """A model with its scorer. `allowed` names the only species that may be answered; none means all."""

    def __init__(self, model: Model, settings: Settings, allowed: Sequence[str] = ()) -> None:
        self.model, self.settings, self.scorer = model, settings, scorer_for(model, settings)
        self.species = [entry.species for entry in model.species]
        self.allowed = np.unique(_numbers_of(model, allowed or self.species))

    def statistics(self, window: Window) -> Any:
        """What `decide` needs to know of one window."""
        return self.scorer.statistics(window)

    def decide(self, recordings: Sequence[Sequence[Any]]) -> Decision:
        """From the `statistics` of each window of each recording that the decision covers."""
        if (scores := self.scorer.scores(recordings)) is None:
            return Decision("", "", 0.0, np.zeros(len(self.allowed)), 0, 0.0)
        best = self.allowed[scores.ranking[self.allowed].argmax()]
        guess, confidence = self.species[best], scores.confidences[best]
        name, detected_s = (
            guess if confidence >= scores.thresholds[best] else "",
            scores.frames * self.settings.detect.hop_s,
        )
        return Decision(name, guess, confidence, scores.confidences[self.allowed], scores.tracks, detected_s)

    def events(self, window: Window, start_s: float) -> list[Event]:
        """The events of one window. `start_s` is the time in the file of the recording's frame 0."""
        return self.scorer.events(window, start_s, self.allowed)

    def joined(self, events: Iterable[Event]) -> list[Event]:
        """A recording's events in order of time, from those of all its windows."""
        return self.scorer.joined(events)
