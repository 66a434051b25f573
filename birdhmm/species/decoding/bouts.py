"""Events of a model that has no matcher: a set of species for every few seconds, then bouts of each one's notes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray
from birdhmm.core.config import Settings
from birdhmm.frontend.notes import Notes
from birdhmm.frontend.windows import MARGIN_FRAMES, Window
from birdhmm.nn.network import logistic
from birdhmm.species.classifier.model import Judge
from birdhmm.species.confidence.model import Confidence
from birdhmm.species.decoding.events import NOBODY, Event
from birdhmm.species.decoding.notes import Evidence

_STEP_FRAMES = 2 * MARGIN_FRAMES
_LEAST_SCORE = 0.7  # a belief of about a tenth
_PENALTY = 1.5
_LEVEL_POWER = 0.5  # a bird 20 dB under its neighbour still has a third of the weight


class Claim(NamedTuple):
    species: int
    notes: BoolArray
    cues: FloatArray


def contexts(frame: IntArray, first: int, end: int) -> Iterator[tuple[slice, slice]]:
    """The rows of each step's own notes, and of all that it hears."""
    for start in range(first, min(end, frame.max(initial=-1) + 1), _STEP_FRAMES):
        stop = min(end, start + _STEP_FRAMES)
        before, own, after, last = np.searchsorted(frame, [start - MARGIN_FRAMES, start, stop, stop + MARGIN_FRAMES])
        if after > own:
            yield slice(own, after), slice(before, last)


def choose_species(scores: FloatArray, weights: FloatArray) -> IntArray:
    """Each note's species or NOBODY, from scores whose last column is that of no species.

    A set explains each note by its best member. Species join it, the most useful first, while they raise
    the weighted sum of scores by more than a penalty.
    """
    best, owner = np.maximum(scores[:, -1], _LEAST_SCORE), np.full(len(scores), NOBODY)
    while (gains := weights @ np.maximum(scores[:, :-1] - best[:, None], 0)).max() > _PENALTY:
        better = scores[:, gains.argmax()] > best
        owner[better], best[better] = gains.argmax(), scores[better, gains.argmax()]
    return owner


def claims(notes: Notes, impressions: FloatArray, scores: FloatArray, judge: Judge) -> list[Claim]:
    """Cues come from a species' own notes, from all the notes, and from its share and level among them."""
    weights = notes.prominence() ** _LEVEL_POWER
    owner = choose_species(scores, weights)
    overall, found = weights @ impressions / weights.sum(), []
    for species in np.unique(owner[owner != NOBODY]).tolist():
        mine = owner == species
        amount = weights[mine].sum()
        means = np.array([weights[mine] @ impressions[mine] / amount, overall])
        own, of_all = judge.cues(means, np.array([amount, weights.sum()]), np.array([species, species]))
        standing = amount / weights.sum(), weights[mine].max()
        found.append(Claim(species, mine, np.array([*own, *of_all[:4], *standing])))
    return found


def bouts_in(
    window: Window,
    heard: Evidence,
    boxes: FloatArray,
    judge: Judge,
    confidence: Confidence,
    allowed: IntArray,
    settings: Settings,
) -> Iterator[Event]:
    """Pieces of bouts, to be joined. `boxes` has a row for each note."""
    pause_s = settings.decode.max_pause_s
    for own, near in contexts(heard.notes.frame, window.first, window.end):
        notes, inside = heard.notes.take(near), slice(own.start - near.start, own.stop - near.start)
        left = notes.prominence()[inside] > 0.3
        for claim in claims(notes, heard.impressions[near], heard.scores[near], judge):
            if claim.species in allowed:
                chance = float(logistic(confidence.logits(claim.cues, np.array(claim.species))))
                mine, named = claim.notes[inside], bool(chance >= confidence.thresholds[claim.species])
                yield from bouts_of(boxes[own][mine], pause_s, species=claim.species, confidence=chance, named=named)
                left &= ~mine
        yield from bouts_of(boxes[own][left], pause_s, species=NOBODY, confidence=0.0, named=False)


def joined(events: Iterable[Event], max_pause_s: float) -> list[Event]:
    """Join those of a species across short pauses, and likewise all that have no name. In order of time."""
    bouts: list[Event] = []
    latest: dict[int, int] = {}
    for event in sorted(events, key=lambda event: (event.start_s, event.best_guess)):
        singer = event.best_guess if event.named else NOBODY
        if singer not in latest or event.start_s - (bout := bouts[latest[singer]]).end_s > max_pause_s:
            latest[singer] = len(bouts)
            bouts.append(event)
            continue
        bouts[latest[singer]] = replace(
            max(bout, event, key=lambda part: part.confidence),
            start_s=bout.start_s,
            end_s=max(bout.end_s, event.end_s),
            low_hz=min(bout.low_hz, event.low_hz),
            high_hz=max(bout.high_hz, event.high_hz),
            notes=bout.notes + event.notes,
        )
    return bouts


def bouts_of(boxes: FloatArray, max_pause_s: float, *, species: int, confidence: float, named: bool) -> Iterator[Event]:
    """From one singer's rows of start_s, end_s, low_hz and high_hz."""
    if len(boxes):
        boxes = boxes[np.argsort(boxes[:, 0], kind="stable")]
        pauses_s = boxes[1:, 0] - np.maximum.accumulate(boxes[:-1, 1])
        for bout in np.split(boxes, np.flatnonzero(pauses_s > max_pause_s) + 1):
            (start_s, _, low_hz, _), (_, end_s, _, high_hz) = bout.min(axis=0).tolist(), bout.max(axis=0).tolist()
            yield Event(start_s, end_s, low_hz, high_hz, species, named, confidence, len(bout))
