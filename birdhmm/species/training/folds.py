"""Train the matcher and the classifier on all the material or without one fold of it, and run trials with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from birdhmm.core.arrays import BoolArray, offsets_of
from birdhmm.core.config import Settings
from birdhmm.frontend.snr import slice_seconds
from birdhmm.species.classifier.features import note_weights
from birdhmm.species.classifier.model import NoteClassifier
from birdhmm.species.classifier.training import Examples, dequantised, sized_for, train_network
from birdhmm.species.confidence.trials import ABSENT, UNSURE, Condition, Trial
from birdhmm.species.matcher.candidates import Excerpt
from birdhmm.species.matcher.discovery import Discovery
from birdhmm.species.matcher.model import Matcher, PhraseHmm
from birdhmm.species.songs.candidates import find_songs
from birdhmm.species.songs.features import recording_features, song_features
from birdhmm.species.training.material import FOLDS, Material, Origin, Sample

Fold = int | None  # the one that is left out; None for the final model
_OUT_OF_SET_ONE_IN, _OUT_OF_SET_FROM = 6, 3  # each fold also leaves out one species in so many, if there are this many
_NEGATIVE_SLICES = 8000  # about two minutes


@dataclass(frozen=True)
class System:
    """A classifier and a matcher, trained without the same fold."""

    fold: Fold
    classifier: NoteClassifier
    matcher: Matcher


class CrossValidation:
    """The material, stacked once for all folds.

    `folds` holds None, and then each fold that has some species both inside and outside it.
    """

    def __init__(self, material: Material, species: int, settings: Settings) -> None:
        self._species, self._settings = species, settings
        self._samples, self._excerpts = material.samples, material.excerpts
        self._origins = [group.origin for group in material.groups]
        rows, labels = [g.features for g in material.groups], np.array([g.label for g in material.groups])
        self._examples = Examples(np.concatenate(rows), offsets_of([*map(len, rows)]), labels)
        slices = sum(
            len(s.snr) for s in self._samples if s.condition is Condition.RECORDED and s.origin.label < species
        )
        self._network_settings = sized_for(settings.classifier, species + 1, slices * slice_seconds(settings.detect))
        self.folds: list[Fold] = [None, *filter(self._is_useful, range(FOLDS if settings.classifier.held_out else 0))]

    def discover_hmms(self, species: int) -> list[list[PhraseHmm]]:
        """One species' HMMs for each of `folds`."""
        own = [pair for pair in self._excerpts if pair[0].label == species]
        if not own or not self._settings.matcher.hmms:
            return [[] for _ in self.folds]
        negatives, slice_s = self._negatives(species), slice_seconds(self._settings.detect)
        discovery = Discovery([e for _, e in own], [e.snr for _, e in negatives], self._settings.matcher, slice_s)
        return [
            discovery.choose(*(self._kept([origin for origin, _ in pairs], fold) for pairs in (own, negatives)))
            for fold in self.folds
        ]

    def train_classifier(self, fold: Fold) -> NoteClassifier:
        """The network, and the mean embedding of each sample that it was trained on."""
        settings = self._settings
        rng = np.random.default_rng([settings.classifier.seed, FOLDS if fold is None else fold])
        groups = np.flatnonzero(self._kept(self._origins, fold))
        network = train_network(rng, self._examples, groups, self._species + 1, self._network_settings)
        kept = self._kept([sample.origin for sample in self._samples], fold)
        solos = [sample for sample, keep in zip(self._samples, kept, strict=True) if keep and not sample.is_mixture]
        weights = [note_weights(sample.notes, settings) for sample in solos]
        means = [w @ network.embed(dequantised(s.features)) / w.sum() for s, w in zip(solos, weights, strict=True)]
        return NoteClassifier(network, np.array(means), np.array([sample.origin.label for sample in solos]))

    def run_trials(self, system: System) -> list[Trial]:
        """On the samples that the system was not trained on. The final one is tried on its own species' recordings."""
        left_out, trials = self._out_of_set(system.fold), []
        for sample in self._samples:
            label, held_out = sample.origin.label, sample.origin.fold == system.fold
            if system.fold is None:
                wanted = sample.condition is Condition.RECORDED and label < self._species
            else:
                wanted = left_out[label] or (held_out and label in system.classifier.prototype_class)
            if wanted:
                trials.append(trial_of(sample, system, self._settings, out_of_set=bool(left_out[label])))
        return trials

    def _is_useful(self, fold: int) -> bool:
        inside, outside = (
            {s.origin.label for s in self._samples if (s.origin.fold == fold) == side} for side in (1, 0)
        )
        return any(not self._out_of_set(fold)[label] for label in inside & outside - {self._species})

    def _negatives(self, species: int) -> list[tuple[Origin, Excerpt]]:
        """Excerpts that lack a species. The other classes take turns, and the background has every second turn."""
        rng = np.random.default_rng([self._settings.classifier.seed, species, 2])
        usable = [pair for pair in self._excerpts if pair[0].truth[species] == ABSENT]
        classes: list[list[tuple[Origin, Excerpt]]] = [[] for _ in range(self._species + 1)]
        for k in rng.permutation(len(usable)):
            classes[usable[k][0].label].append(usable[k])
        turns = zip_longest(*(classes[k] for k in rng.permutation(self._species)))
        birds = [pair for turn in turns for pair in turn if pair]
        ordered = [pair for turn in zip_longest(classes[-1], birds) for pair in turn if pair]
        return ordered[: 1 + np.searchsorted(np.cumsum([len(excerpt.snr) for _, excerpt in ordered]), _NEGATIVE_SLICES)]

    def _kept(self, origins: Sequence[Origin], fold: Fold) -> BoolArray:
        left_out = self._out_of_set(fold)
        return np.array([origin.fold != fold and not left_out[origin.label] for origin in origins], bool)

    def _out_of_set(self, fold: Fold) -> BoolArray:
        """For each class, whether this fold leaves it out wholly, to stand for species that the model lacks."""
        left_out = np.zeros(self._species + 1, bool)
        if fold is not None and self._species >= _OUT_OF_SET_FROM:
            # Class k deals its recordings from fold k on, so the fold before holds the fewest of its trials.
            left_out[(fold + 1) % FOLDS % self._species : self._species : _OUT_OF_SET_ONE_IN] = True
        return left_out


def trial_of(sample: Sample, system: System, settings: Settings, *, out_of_set: bool) -> Trial:
    """Find a sample's songs and features by the functions that decoding uses. The track HMMs take no part."""
    classifier, matcher, origin = system.classifier, system.matcher, sample.origin
    notes = sample.notes.take(slice(0 if settings.matcher.alone else None))
    activations = classifier.activations(dequantised(sample.features)) if len(notes) else classifier.no_activations
    songs = find_songs(notes, classifier.posteriors(activations), sample.snr, matcher, settings)
    weights, known = note_weights(notes, settings), songs.species < len(matcher.species)
    trained = np.isin(np.arange(len(matcher.species)), classifier.prototype_class)
    return Trial(
        origin.label,
        sample.condition,
        np.where(trained, origin.truth, UNSURE).astype(np.int8),
        out_of_set,
        songs.species[known],
        song_features(songs, activations, classifier, matcher)[known],
        recording_features(classifier, weights @ activations, weights.sum(), songs.votes),
    )
