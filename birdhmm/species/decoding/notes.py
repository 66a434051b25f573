"""Score each note with the classifier and the track HMMs, and pool the notes of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray
from birdhmm.core.config import Settings
from birdhmm.core.errors import UsageError
from birdhmm.frontend.notes import Notes, find_notes
from birdhmm.frontend.windows import Window, is_windowed
from birdhmm.nn.network import softmax
from birdhmm.species.classifier.features import note_features, note_weights
from birdhmm.species.classifier.model import scores_of
from birdhmm.species.decoding.scorer import Scorer, Scores
from birdhmm.species.decoding.tracks import fitting_tracks, tempered_posteriors
from birdhmm.species.model import Model
from birdhmm.species.syllables.observations import observations
from birdhmm.species.syllables.scores import TrackLikelihoods

_HMM_POSTERIOR_FLOOR = 0.01  # so that no one track can rule a species out


@dataclass(frozen=True)
class ScoredNotes:
    """The notes of a window, with a row for each in every array."""

    notes: Notes
    activations: FloatArray  # the classifier's; no columns if the model has none
    scores: FloatArray  # (notes, species + 1): the classifier's, plus `hmm_weight` times the track HMMs'
    unit: IntArray  # (notes, species): each species' best track HMM, if they were scored


@dataclass(frozen=True)
class NoteSums:
    """Sums over notes, each weighted by its amplitude."""

    scores: FloatArray  # (species,)
    activations: FloatArray
    weight: float
    amplitude: float  # that has a weight of 1
    tracks: int
    frames: int


class NoteEvidence:
    """Scores notes for the scorers, for `decode --notes` and for reports."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._model, self._settings = model, settings

    @cached_property
    def _likelihoods(self) -> TrackLikelihoods:
        return TrackLikelihoods(self._model.species)

    def scored(self, window: Window, *, margins: bool = False, units: bool = False) -> ScoredNotes:
        """The window's own notes, or with `margins` all of them.

        The track HMMs are scored only if they count, or if `units` asks which of them fits best.
        """
        model, settings, species = self._model, self._settings, len(self._model.species)
        notes = find_notes(window.tracks, settings.detect)
        notes = notes.between(window.first_row_frame if margins else window.first, 2**62 if margins else window.end)
        notes = notes.take(slice(0)) if model.matcher and settings.matcher.alone else notes
        scores, unit = np.zeros((len(notes), species + 1), np.float32), np.zeros((len(notes), species), np.int64)
        weighed = settings.classifier.hmm_weight or settings.decode.min_frame_score is not None
        if units or weighed or not model.calibration:
            tracks, which = np.unique(notes.track, return_inverse=True)
            best, unit = self._likelihoods(observations(window.tracks, settings).take(tracks))
            fit = (best / window.tracks.lengths[tracks, None])[which]
            kept = fitting_tracks(fit, settings.decode)
            notes, unit = notes.take(kept), unit[which[kept]]
            # Against an even share, so that it neither helps nor harms the species beside the reject class.
            ratios = (softmax(fit[kept]) + _HMM_POSTERIOR_FLOOR) / (1 / species + _HMM_POSTERIOR_FLOOR)
            scores = np.pad(np.log(ratios), ((0, 0), (0, 1)))
        if not model.calibration:
            return ScoredNotes(notes, np.empty((len(notes), 0), np.float32), scores, unit)
        activations = model.calibration.classifier.no_activations
        if len(notes):
            features = note_features(window.bands, notes.frame - window.first_row_frame, notes.frequency_hz, settings)
            activations = model.calibration.classifier.activations(features)
        evidence = settings.classifier.hmm_weight * scores
        scores = activations[:, : species + 1] + evidence
        if model.matcher and settings.classifier.hmm_weight:  # songs and their confidence need true posteriors
            posteriors = model.calibration.classifier.posteriors(activations)
            activations[:, : species + 1] = scores_of(softmax(np.log(posteriors) + evidence))
        return ScoredNotes(notes, activations, scores, unit)

    def sums(self, window: Window, scored: ScoredNotes) -> NoteSums:
        """Over the window's own notes."""
        own = slice(*np.searchsorted(scored.notes.frame, [window.first, window.end]))
        notes = scored.notes.take(own)
        weights, lengths = note_weights(notes, self._settings), window.tracks.lengths[np.unique(notes.track)]
        amplitude = 10 ** (notes.loud_db() / 20) if self._settings.classifier.favour_loud else 1.0
        totals = weights @ scored.scores[own, :-1], weights @ scored.activations[own], float(weights.sum())
        return NoteSums(*totals, amplitude, len(lengths), int(lengths.sum()))

    def supporting_tracks(self, window: Window, species: int) -> tuple[BoolArray, IntArray]:
        """For each of a window's tracks: whether `species` scores best on it, and that species' best track HMM."""
        best, unit = self._likelihoods(observations(window.tracks, self._settings))
        if self._model.calibration is None:
            return best.argmax(axis=1) == species, unit[:, species]
        scored = self.scored(window)
        return np.isin(range(len(best)), scored.notes.track[scored.scores.argmax(axis=1) == species]), unit[:, species]


def pooled(recordings: Sequence[Sequence[NoteSums]]) -> NoteSums | None:
    """The sums over all windows, with weights relative to each recording's loudest window; None if there is no note."""
    voiced = [own for windows in recordings if (own := [sums for sums in windows if sums.tracks])]
    if not (windows := [sums for own in voiced for sums in own]):
        return None
    loudest = np.repeat([max(sums.amplitude for sums in own) for own in voiced], [*map(len, voiced)])
    scale = np.divide([sums.amplitude for sums in windows], loudest)
    return NoteSums(
        scale @ np.array([sums.scores for sums in windows]),
        scale @ np.array([sums.activations for sums in windows]),
        scale @ [sums.weight for sums in windows],
        1.0,
        sum(sums.tracks for sums in windows),
        sum(sums.frames for sums in windows),
    )


class NoteScorer(Scorer[NoteSums]):
    """The weighted mean of the notes' scores. It needs no calibration, and its confidence is not calibrated."""

    def __init__(self, model: Model, settings: Settings) -> None:
        if not is_windowed(settings):
            raise UsageError("scoring notes needs a model of the default front end; set decode.scorer=auto")
        super().__init__(model, settings)
        self.evidence = NoteEvidence(model, settings)

    def statistics(self, window: Window) -> NoteSums:
        return self.evidence.sums(window, self.evidence.scored(window))

    def scores(self, recordings: Sequence[Sequence[NoteSums]]) -> Scores | None:
        if (sums := pooled(recordings)) is None:
            return None
        return Scores(sums.scores / sums.weight, *self.confidences(sums), sums.tracks, sums.frames)

    def confidences(self, sums: NoteSums) -> tuple[FloatArray, FloatArray]:
        """Each species' confidence, and its threshold."""
        return tempered_posteriors(sums.scores / sums.weight, sums.tracks), self.thresholds()
