"""The scorer of calibrated models with no matcher (format 1): a set of species every few seconds, then their bouts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray
from birdhmm.core.config import Settings
from birdhmm.core.errors import UsageError
from birdhmm.frontend.notes import Notes
from birdhmm.frontend.windows import MARGIN_FRAMES, Window
from birdhmm.nn.network import logistic
from birdhmm.species.decoding.events import NO_SPECIES, Event, in_order
from birdhmm.species.decoding.notes import NoteScorer, NoteSums
from birdhmm.species.model import Model
from birdhmm.species.songs.candidates import LEVEL_POWER

_STEP_FRAMES = 2 * MARGIN_FRAMES  # a set of species is chosen for so many frames, from those and a margin either side
_LEAST_SCORE = 0.7  # that a note needs to belong to a species: a posterior of about a tenth
_PENALTY = 1.5  # for each species in the set
_LOUD_PROMINENCE = 0.3  # louder notes that belong to no species are listed as unknown


class BoutScorer(NoteScorer):
    """A recording goes to the highest mean of its notes' scores, with a fitted confidence."""

    def __init__(self, model: Model, settings: Settings) -> None:
        if not model.calibration or model.matcher:
            raise UsageError("scoring bouts needs a calibrated model of format 1; set decode.scorer=auto")
        super().__init__(model, settings)
        self._calibration = model.calibration

    def confidences(self, sums: NoteSums) -> tuple[FloatArray, FloatArray]:
        calibration, everyone = self._calibration, np.arange(len(self.model.species))
        features = calibration.classifier.pooled_features(
            sums.activations / sums.weight, np.array(sums.weight), everyone
        )
        return logistic(calibration.recordings.logits(features, everyone)), self.thresholds(calibration.recordings)

    def events(self, window: Window, start_s: float, allowed: IntArray) -> list[Event]:
        scored, pause_s, pieces = (
            self.evidence.scored(window, margins=True),
            self.settings.decode.max_pause_s,
            list[Event](),
        )
        boxes = window.tracks.boxes(self.settings.detect, start_s)[scored.notes.track]
        thresholds = self.thresholds(self._calibration.events)
        for own, near in _steps(scored.notes.frame, window.first, window.end):
            notes, inside = scored.notes.take(near), slice(own.start - near.start, own.stop - near.start)
            left = notes.prominence()[inside] > _LOUD_PROMINENCE
            for species, mine, confidence in self._present(notes, scored.activations[near], scored.scores[near]):
                if species in allowed:
                    named = bool(confidence >= thresholds[species])
                    pieces += _bouts_of(boxes[own][mine[inside]], pause_s, species, named, confidence)
                    left &= ~mine[inside]
            pieces += _bouts_of(boxes[own][left], pause_s, NO_SPECIES, False, 0.0)
        return self.joined(pieces)

    def joined(self, events: Iterable[Event]) -> list[Event]:
        return joined_bouts(events, self.settings.decode.max_pause_s)

    def _present(
        self, notes: Notes, activations: FloatArray, scores: FloatArray
    ) -> Iterator[tuple[int, BoolArray, float]]:
        """Each species of the best set, with its notes and its confidence.

        The features come from its own notes, from all the notes, and from its share and level among them.
        """
        weights, calibration = notes.prominence() ** LEVEL_POWER, self._calibration
        assigned, overall = choose_species(scores, weights), weights @ activations / weights.sum()
        for species in np.unique(assigned[assigned != NO_SPECIES]).tolist():
            mine = assigned == species
            totals = np.array([weights[mine].sum(), weights.sum()])
            means = np.array([weights[mine] @ activations[mine] / totals[0], overall])
            own, of_all = calibration.classifier.pooled_features(means, totals, np.array([species, species]))
            features = np.array([*own, *of_all[:-1], totals[0] / totals[1], weights[mine].max()])
            yield species, mine, float(logistic(calibration.events.logits(features, np.array(species))))


def choose_species(scores: FloatArray, weights: FloatArray) -> IntArray:
    """Each note's species or NO_SPECIES, from scores whose last column is the reject class's.

    A set explains each note by its best member. Species join it, the most useful first, while they raise
    the weighted sum of scores by more than a penalty.
    """
    best, assigned = np.maximum(scores[:, -1], _LEAST_SCORE), np.full(len(scores), NO_SPECIES)
    while (gains := weights @ np.maximum(scores[:, :-1] - best[:, None], 0)).max() > _PENALTY:
        better = scores[:, gains.argmax()] > best
        assigned[better], best[better] = gains.argmax(), scores[better, gains.argmax()]
    return assigned


def joined_bouts(events: Iterable[Event], max_pause_s: float) -> list[Event]:
    """Join events of a species across short pauses, and likewise all that have no name. In order of time."""
    bouts: list[Event] = []
    latest: dict[int, int] = {}
    for event in in_order(events):
        label = event.best_guess if event.named else NO_SPECIES
        if label not in latest or event.start_s - (bout := bouts[latest[label]]).end_s > max_pause_s:
            latest[label] = len(bouts)
            bouts.append(event)
            continue
        bouts[latest[label]] = replace(
            max(bout, event, key=lambda part: part.confidence),
            start_s=bout.start_s,
            end_s=max(bout.end_s, event.end_s),
            low_hz=min(bout.low_hz, event.low_hz),
            high_hz=max(bout.high_hz, event.high_hz),
            notes=bout.notes + event.notes,
        )
    return bouts


def _steps(frame: IntArray, first: int, end: int) -> Iterator[tuple[slice, slice]]:
    """The rows of each step's own notes, and of those with its margins."""
    for start in range(first, min(end, frame.max(initial=-1) + 1), _STEP_FRAMES):
        stop = min(end, start + _STEP_FRAMES)
        before, own, after, last = np.searchsorted(frame, [start - MARGIN_FRAMES, start, stop, stop + MARGIN_FRAMES])
        if after > own:
            yield slice(own, after), slice(before, last)


def _bouts_of(boxes: FloatArray, max_pause_s: float, species: int, named: bool, confidence: float) -> Iterator[Event]:
    """From one species' rows of start_s, end_s, low_hz and high_hz."""
    if len(boxes):
        boxes = boxes[np.argsort(boxes[:, 0], kind="stable")]
        pauses_s = boxes[1:, 0] - np.maximum.accumulate(boxes[:-1, 1])
        for bout in np.split(boxes, np.flatnonzero(pauses_s > max_pause_s) + 1):
            (start_s, _, low_hz, _), (_, end_s, _, high_hz) = bout.min(axis=0).tolist(), bout.max(axis=0).tolist()
            yield Event(start_s, end_s, low_hz, high_hz, species, named, confidence, len(bout))
