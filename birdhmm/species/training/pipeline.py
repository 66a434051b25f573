"""Train the network and the matcher, whole and without each fold, and try them on what they have not heard."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray, offsets_of
from birdhmm.core.config import Settings
from birdhmm.frontend.snr import SLICE_FRAMES
from birdhmm.species.classifier.augmentation import weights_of
from birdhmm.species.classifier.model import Judge
from birdhmm.species.classifier.training import Examples, train_network, unpack
from birdhmm.species.decoding.songs import find_songs, recording_cues
from birdhmm.species.matcher.candidates import Excerpt
from birdhmm.species.matcher.discovery import Discovery
from birdhmm.species.matcher.model import Matcher, PhraseHmm
from birdhmm.species.training.material import ABSENT, FOLDS, UNSURE, Material, Origin, Sample, Truth

Fold = int | None  # the one that is left out, if any
_HIDDEN_ONE_IN = 6
_NEGATIVE_SLICES = 8000


@dataclass(frozen=True)
class Trial:
    """What a network and a matcher made of a sample."""

    singer: int
    kind: str
    truth: Truth
    stranger: bool  # they had not heard its species
    species: IntArray  # of each candidate song
    song_cues: FloatArray
    cues: FloatArray  # (species, RECORDING_CUES), less the last, which needs the songs' confidence


class Training:
    """The material, stacked once for all folds."""

    def __init__(self, material: Material, species: int, settings: Settings) -> None:
        self.species, self.settings = species, settings
        self.samples, self._excerpts = material.samples, material.excerpts
        self._origins = [source.origin for source in material.sources]
        rows, labels = [s.examples for s in material.sources], np.array([s.label for s in material.sources])
        self._examples = Examples(np.concatenate(rows), offsets_of([*map(len, rows)]), labels)

    def folds(self) -> list[Fold]:
        """None, and then each fold that has a species both in it and outside it."""
        found: list[Fold] = [None]
        for fold in range(FOLDS if self.settings.classifier.held_out else 0):
            inside, outside = (
                {s.origin.singer for s in self.samples if (s.origin.fold == fold) == side} for side in (1, 0)
            )
            if any(not self._hidden(fold)[singer] for singer in inside & outside - {self.species}):
                found.append(fold)
        return found

    def hmms(self, species: int) -> list[list[PhraseHmm]]:
        """One species' HMMs for each of the folds."""
        own = [pair for pair in self._excerpts if pair[0].singer == species]
        if not own or not self.settings.matcher.hmms:
            return [[] for _ in self.folds()]
        negatives = self._negatives(species)
        slice_s = SLICE_FRAMES * self.settings.detect.hop_s
        discovery = Discovery([e for _, e in own], [e.snr for _, e in negatives], self.settings.matcher, slice_s)
        return [
            discovery.choose(*(self._kept([origin for origin, _ in pairs], fold) for pairs in (own, negatives)))
            for fold in self.folds()
        ]

    def judge(self, fold: Fold) -> Judge:
        rng = np.random.default_rng([self.settings.classifier.seed, FOLDS if fold is None else fold])
        chosen = np.flatnonzero(self._kept(self._origins, fold))
        network = train_network(rng, self._examples, chosen, self.species + 1, self.settings.classifier)
        kept = self._kept([sample.origin for sample in self.samples], fold)
        solos = [s for s, keep in zip(self.samples, kept, strict=True) if keep and not s.has_company]
        weights = [weights_of(sample.notes, self.settings) for sample in solos]
        prototypes = [w @ network.embed(unpack(s.descriptions)) / w.sum() for s, w in zip(solos, weights, strict=True)]
        return Judge(network, np.array(prototypes), np.array([sample.origin.singer for sample in solos]))

    def held_out(self, judge: Judge, fold: Fold) -> list[tuple[Sample, bool]]:
        """The samples to try without a fold, and whether each is a stranger's. The whole model tries its examples."""
        if fold is None:
            return [(s, False) for s in self.samples if s.kind == "close" and s.origin.singer < self.species]
        hidden = self._hidden(fold)
        return [
            (sample, bool(hidden[sample.origin.singer]))
            for sample in self.samples
            if hidden[sample.origin.singer] or (sample.origin.fold == fold and sample.origin.singer in judge.owner)
        ]

    def _negatives(self, species: int) -> list[tuple[Origin, Excerpt]]:
        """The classes take turns, and the background every second turn, however much audio each has."""
        rng = np.random.default_rng([self.settings.classifier.seed, species, 2])
        usable = [pair for pair in self._excerpts if pair[0].truth[species] == ABSENT]
        classes: list[list[tuple[Origin, Excerpt]]] = [[] for _ in range(self.species + 1)]
        for k in rng.permutation(len(usable)):
            classes[usable[k][0].singer].append(usable[k])
        birds = [
            pair for turn in zip_longest(*(classes[k] for k in rng.permutation(self.species))) for pair in turn if pair
        ]
        ordered = [pair for turn in zip_longest(classes[-1], birds) for pair in turn if pair]
        return ordered[: 1 + np.searchsorted(np.cumsum([len(excerpt.snr) for _, excerpt in ordered]), _NEGATIVE_SLICES)]

    def _kept(self, origins: Sequence[Origin], fold: Fold) -> BoolArray:
        hidden = self._hidden(fold)
        return np.array([origin.fold != fold and not hidden[origin.singer] for origin in origins], bool)

    def _hidden(self, fold: Fold) -> BoolArray:
        """The species that play the part of birds that the model was never taught."""
        hidden = np.zeros(self.species + 1, bool)
        if fold is not None and self.species >= 3:
            hidden[fold % self.species : self.species : _HIDDEN_ONE_IN] = True
        return hidden


def trial_of(sample: Sample, stranger: bool, judge: Judge, matcher: Matcher, settings: Settings) -> Trial:
    notes = sample.notes.take(slice(0 if settings.matcher.alone else None))
    impressions = judge.impressions(unpack(sample.descriptions)) if len(notes) else judge.no_impressions
    songs = find_songs(notes, impressions, sample.snr, judge, matcher, settings)
    weights, known = weights_of(notes, settings), songs.species < len(matcher.species)
    cues = recording_cues(judge, weights @ impressions, weights.sum(), songs.votes)
    taught = np.isin(np.arange(len(matcher.species)), judge.owner)
    truth = np.where(taught, sample.origin.truth, UNSURE).astype(np.int8)
    return Trial(sample.origin.singer, sample.kind, truth, stranger, songs.species[known], songs.cues[known], cues)
