"""Weigh each window against a model: for the species of a recording, for events, or note by note."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray
from birdhmm.core.config import Settings
from birdhmm.core.errors import UsageError, nearest
from birdhmm.core.labels import label_key
from birdhmm.frontend.notes import find_notes
from birdhmm.frontend.windows import Window, is_windowed
from birdhmm.nn.network import logistic, softmax
from birdhmm.species.classifier.augmentation import weights_of
from birdhmm.species.classifier.features import describe
from birdhmm.species.confidence.model import Confidence
from birdhmm.species.decoding.bouts import bouts_in, joined
from birdhmm.species.decoding.events import NOBODY, Event, event_of, worth_listing
from birdhmm.species.decoding.notes import Evidence
from birdhmm.species.decoding.songs import (
    CELL_FRAMES,
    NO_SONG,
    SONG_LOGIT_SCALE,
    Songs,
    best_songs,
    find_songs,
    recording_cues,
)
from birdhmm.species.matcher.model import Matcher
from birdhmm.species.model import Calibration, Model
from birdhmm.species.syllables.scores import TrackScorer

_HMM_DOUBT = 0.01


@dataclass(frozen=True)
class Tally:
    """Weighted sums over a window, for the recording's decision."""

    scores: FloatArray  # (species,)
    impression: FloatArray
    weight: float
    loudness: float  # the amplitude that had weight 1
    tracks: int
    frames: int
    peaks: FloatArray | None = None  # (2, species): the matcher's highest vote, and the best song's logit


@dataclass(frozen=True)
class Decision:
    species: str  # empty if the evidence is short
    best_guess: str  # empty if nothing was heard
    confidence: float
    confidences: FloatArray  # of each allowed species
    tracks: int  # how many it rests on
    detected_s: float  # and their total length


class Decoder:
    def __init__(self, model: Model, settings: Settings, allowed: Sequence[str] = ()) -> None:
        self.model, self.settings = model, settings
        self.species = [entry.species for entry in model.species]
        keys = [label_key(name) for name in self.species]
        for name in allowed:
            if label_key(name) not in keys:
                raise UsageError(f"the model has no species {name}; the nearest is {nearest(name, self.species)}")
        self.allowed = np.flatnonzero(np.isin(keys, [label_key(name) for name in allowed] or keys))
        self.matcher = model.calibration.matcher if model.calibration else None

    @cached_property
    def track_scores(self) -> TrackScorer:
        return TrackScorer(self.model.species)

    @property
    def calibration(self) -> Calibration:
        if self.model.calibration is None:
            raise UsageError("this needs a calibrated model, which train makes with the default settings")
        return self.model.calibration

    def thresholds(self, confidence: Confidence | None) -> FloatArray:
        given = self.settings.decode.threshold
        return confidence.thresholds if confidence and given is None else np.full(len(self.species), given or 0.0)

    def evidence(self, window: Window, *, margins: bool = False, units: bool = False) -> Evidence:
        """The track HMMs are scored only if their verdict counts, or if `units` asks which fits best."""
        settings, calibration = self.settings, self.model.calibration
        notes = find_notes(window.tracks, settings.detect)
        notes = notes.between(window.first_band if margins else window.first, 2**62 if margins else window.end)
        notes = notes.take(slice(0)) if self.matcher and settings.matcher.alone else notes
        scores = np.zeros((len(notes), len(self.species) + 1), np.float32)
        unit = np.zeros((len(notes), len(self.species)), np.int64)
        if units or not calibration or settings.classifier.hmm_weight or settings.decode.min_frame_score is not None:
            tracks, which = np.unique(notes.track, return_inverse=True)
            best, unit = self.track_scores(window.tracks.sequences.take(tracks))
            fit = (best / window.tracks.lengths[tracks, None])[which]
            kept = self._fitting(fit)
            notes, unit = notes.take(kept), unit[which[kept]]
            # Against an even share, so that it neither helps nor harms the species beside none of them.
            verdict = np.log((softmax(fit[kept]) + _HMM_DOUBT) / (1 / len(self.species) + _HMM_DOUBT))
            scores = np.pad(verdict, ((0, 0), (0, 1)))
        if not calibration:
            return Evidence(notes, np.empty((len(notes), 0), np.float32), scores, unit)
        impressions = calibration.judge.no_impressions
        if len(notes):
            descriptions = describe(window.bands, notes.frame - window.first_band, notes.frequency_hz, settings)
            impressions = calibration.judge.impressions(descriptions)
        scores = impressions[:, : scores.shape[1]] + settings.classifier.hmm_weight * scores
        if self.matcher:
            impressions[:, : scores.shape[1]] = np.maximum(scores, 0)
        return Evidence(notes, impressions, scores, unit)

    def tally(self, window: Window) -> Tally:
        """As in the paper, every track counts if the front end has kept only the recording's loudest."""
        if not is_windowed(self.settings):
            best, lengths = self.track_scores(window.tracks.sequences)[0], window.tracks.lengths
            kept = self._fitting(best / lengths[:, None])
            frames = int(lengths[kept].sum())
            return Tally(best[kept].sum(axis=0), np.empty(0), frames, 1.0, len(kept), frames)
        heard, peaks = self.evidence(window, margins=bool(self.matcher)), None
        if self.matcher:
            songs, logits = self._songs(window, heard, self.matcher)
            peaks = np.array([songs.votes, best_songs(songs.species, logits, len(self.species))])
        own = slice(*np.searchsorted(heard.notes.frame, [window.first, window.end]))
        notes = heard.notes.take(own)
        weights, lengths = weights_of(notes, self.settings), window.tracks.lengths[np.unique(notes.track)]
        loudness = 10 ** (notes.loud_db() / 20) if self.settings.classifier.favour_loud else 1.0
        sums = (weights @ heard.scores[own, :-1], weights @ heard.impressions[own], float(weights.sum()))
        return Tally(*sums, loudness, len(lengths), int(lengths.sum()), peaks)

    def decide(self, recordings: Sequence[Sequence[Tally]]) -> Decision:
        """From the windows of each recording that the decision covers."""
        heard = [[tally for tally in windows if tally.tracks] for windows in recordings]
        tallies = [tally for windows in heard for tally in windows]
        peaks = [tally.peaks for windows in recordings for tally in windows if tally.peaks is not None]
        nothing = Decision("", "", 0.0, np.zeros(len(self.allowed)), 0, 0.0)
        if not (tallies or peaks):
            return nothing
        loudest = [max(tally.loudness for tally in windows) for windows in heard if windows]
        scale = np.divide([tally.loudness for tally in tallies], np.repeat(loudest, [len(w) for w in heard if w]))
        weight, tracks = scale @ [tally.weight for tally in tallies], sum(tally.tracks for tally in tallies)
        everyone, calibration = np.arange(len(self.species)), self.model.calibration
        sung = np.ones(len(everyone), bool)
        if calibration and calibration.matcher:
            judge, (votes, songs) = calibration.judge, np.max(peaks, axis=0)
            total = scale @ np.vstack([judge.no_impressions, *(tally.impression for tally in tallies)])
            cues = np.column_stack([recording_cues(judge, total, weight, votes), songs])
            scores = calibration.recordings.logits(cues, everyone)
            confidences = logistic(scores)
            if self.settings.decode.threshold is None:  # a recording is named only if one of its songs is
                sung = logistic(songs * SONG_LOGIT_SCALE) >= calibration.events.thresholds
            if not tallies and songs.max() <= NO_SONG:
                return nothing
        else:
            scores = scale @ np.array([tally.scores for tally in tallies]) / weight
            # Frames are far from independent: the plain posterior is nearly always 1, right or wrong.
            confidences = softmax(scores * (1 + np.log(tracks)))
            if calibration:
                impression = scale @ np.array([tally.impression for tally in tallies]) / weight
                cues = calibration.judge.cues(impression, np.array(weight), everyone)
                confidences = logistic(calibration.recordings.logits(cues, everyone))
        best = self.allowed[scores[self.allowed].argmax()]
        name = self.species[best]
        thresholds = self.thresholds(calibration.recordings if calibration else None)
        named = sung[best] and confidences[best] >= thresholds[best]
        detected_s = sum(tally.frames for tally in tallies) * self.settings.detect.hop_s
        return Decision(name if named else "", name, confidences[best], confidences[self.allowed], tracks, detected_s)

    def events(self, window: Window, start_s: float) -> list[Event]:
        """Those of one window. `joined` puts all the windows' together."""
        heard, detect = self.evidence(window, margins=True), self.settings.detect
        boxes = window.tracks.boxes(detect, start_s)[heard.notes.track]
        if not self.matcher:
            confidence = replace(self.calibration.events, thresholds=self.thresholds(self.calibration.events))
            pieces = bouts_in(window, heard, boxes, self.calibration.judge, confidence, self.allowed, self.settings)
            return self.joined(pieces)
        songs, logits = self._songs(window, heard, self.matcher)
        allowed = np.isin(songs.species, self.allowed)
        chance = np.where(allowed, logistic(logits), 0)
        named = allowed & (chance >= np.append(self.thresholds(self.calibration.events), 1)[songs.species])
        peak = window.first_band + songs.cells[:, 1] * CELL_FRAMES
        first_s = start_s + window.first_band * detect.hop_s
        make = partial(event_of, songs, note_boxes=boxes, matcher=self.matcher, start_s=first_s, settings=detect)
        listed = [k for k in worth_listing(songs, chance, named) if window.first <= peak[k] < window.end]
        events = (make(k, float(chance[k]), bool(named[k])) for k in listed)
        return [e if e.best_guess in self.allowed else replace(e, best_guess=NOBODY, match=None) for e in events]

    def joined(self, events: Iterable[Event]) -> list[Event]:
        """In order of time. Songs stay apart, but the bouts of a model with no matcher run on between windows."""
        if self.matcher:
            return sorted(events, key=lambda event: (event.start_s, event.best_guess))
        return joined(events, self.settings.decode.max_pause_s)

    def _songs(self, window: Window, heard: Evidence, matcher: Matcher) -> tuple[Songs, FloatArray]:
        notes, calibration = heard.notes.since(window.first_band), self.calibration
        songs = find_songs(notes, heard.impressions, window.snr, calibration.judge, matcher, self.settings)
        return songs, calibration.events.logits(songs.cues, songs.species % len(self.species))

    def support(self, window: Window, species: int) -> tuple[BoolArray, IntArray]:
        """Which of a window's tracks speak for a species, and the best of its HMMs for each."""
        best, unit = self.track_scores(window.tracks.sequences)
        if self.model.calibration is None:
            return best.argmax(axis=1) == species, unit[:, species]
        heard = self.evidence(window)
        return np.isin(range(len(best)), heard.notes.track[heard.scores.argmax(axis=1) == species]), unit[:, species]

    def _fitting(self, frame_scores: FloatArray) -> IntArray:
        least = self.settings.decode.min_frame_score
        return np.flatnonzero(frame_scores.max(axis=1) >= (-np.inf if least is None else least))
