"""The default scorer: the matcher and the classifier together give each song, and each recording, a confidence."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.core.config import Settings
from birdhmm.core.errors import UsageError
from birdhmm.frontend.windows import Window
from birdhmm.nn.network import logistic
from birdhmm.species.decoding.events import NO_SPECIES, Event, across_seams, event_of, worth_listing
from birdhmm.species.decoding.notes import NoteEvidence, NoteSums, ScoredNotes, pooled
from birdhmm.species.decoding.scorer import Scorer, Scores
from birdhmm.species.model import Model
from birdhmm.species.songs.candidates import CELL_FRAMES, Songs, find_songs
from birdhmm.species.songs.features import (
    NO_SONG,
    SONG_LOGIT_SCALE,
    best_song_feature,
    recording_features,
    song_features,
)


class SongStatistics(NamedTuple):
    """A window's pooled notes, and two of RECORDING_FEATURES with shape (species,)."""

    notes: NoteSums
    votes: FloatArray
    best_songs: FloatArray


class SongScorer(Scorer[SongStatistics]):
    """A recording is named only if one of its songs is, unless `decode.threshold` is set."""

    def __init__(self, model: Model, settings: Settings) -> None:
        if not (model.calibration and model.matcher):
            raise UsageError("scoring songs needs a model with a matcher; set decode.scorer=auto")
        super().__init__(model, settings)
        self._calibration, self._matcher = model.calibration, model.matcher
        self._evidence = NoteEvidence(model, settings)

    def statistics(self, window: Window) -> SongStatistics:
        scored, songs, logits = self._songs(window)
        best = best_song_feature(songs.species, logits, len(self.model.species))
        return SongStatistics(self._evidence.sums(window, scored), songs.votes, best)

    def scores(self, recordings: Sequence[Sequence[SongStatistics]]) -> Scores | None:
        if not (windows := [window for own in recordings for window in own]):
            return None
        votes, songs = np.max([(window.votes, window.best_songs) for window in windows], axis=0)
        sums = pooled([[window.notes for window in own] for own in recordings])
        if sums is None and songs.max() <= NO_SONG:
            return None
        calibration, sums = self._calibration, sums or windows[0].notes  # with no notes, any window's sums are zero
        features = recording_features(calibration.classifier, sums.activations, sums.weight, votes)
        logits = calibration.recordings.logits(np.column_stack([features, songs]), np.arange(len(songs)))
        thresholds = self.thresholds(calibration.recordings)
        if self.settings.decode.threshold is None:
            sung = logistic(songs * SONG_LOGIT_SCALE) >= calibration.events.thresholds
            thresholds = np.where(sung, thresholds, np.inf)
        return Scores(logits, logistic(logits), thresholds, sums.tracks, sums.frames)

    def events(self, window: Window, start_s: float, allowed: IntArray) -> list[Event]:
        """Every song that reaches into the window's own frames, so one on an edge is found twice."""
        (scored, songs, logits), detect = self._songs(window), self.settings.detect
        wanted = np.isin(songs.species, allowed)
        confidence = np.where(wanted, logistic(logits), 0)
        named = wanted & (confidence >= np.append(self.thresholds(self._calibration.events), 1)[songs.species])
        firsts, _, ends = (window.first_row_frame + songs.cells * CELL_FRAMES).T
        boxes = window.tracks.boxes(detect, start_s)[scored.notes.track]
        window_s = start_s + window.first * detect.hop_s
        first_s, events = start_s + window.first_row_frame * detect.hop_s, []
        for k in worth_listing(songs, confidence, named):
            if firsts[k] < window.end and ends[k] > window.first:
                event = event_of(songs, k, boxes, self._matcher, first_s, detect)
                event = replace(event, named=bool(named[k]), confidence=float(confidence[k]), window_s=window_s)
                events.append(event if wanted[k] else replace(event, best_guess=NO_SPECIES, match=None))
        return events

    def joined(self, events: Iterable[Event]) -> list[Event]:
        return across_seams(events)

    def _songs(self, window: Window) -> tuple[ScoredNotes, Songs, FloatArray]:
        """The notes and candidate songs of a window and its margins, and each song's log odds."""
        scored, classifier = self._evidence.scored(window, margins=True), self._calibration.classifier
        notes, posteriors = scored.notes.since(window.first_row_frame), classifier.posteriors(scored.activations)
        songs = find_songs(notes, posteriors, window.snr, self._matcher, self.settings)
        features = song_features(songs, scored.activations, classifier, self._matcher)
        return scored, songs, self._calibration.events.logits(features, songs.species % len(self.model.species))
