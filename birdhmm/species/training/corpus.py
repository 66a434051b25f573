"""The labelled recordings that training draws on, sorted into classes and folds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.errors import InputError
from birdhmm.core.labels import BACKGROUND, label_key
from birdhmm.core.recording import Recording, by_species
from birdhmm.eval.folds import by_file, by_recordist, by_stretch, deal_folds
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.species.confidence.trials import ABSENT, PRESENT, UNSURE
from birdhmm.species.model import SpeciesModel
from birdhmm.species.training.material import FOLDS, Origin


class Corpus(Protocol):
    """Labelled recordings, which are fetched only when they are needed. It must pickle."""

    @property
    def recordings(self) -> Sequence[Recording]: ...

    def analysed(self, indices: Sequence[int]) -> Iterator[AnalysedRecording]:
        """These of `recordings`, with their tracks and spectrograms."""

    def audio(self, recording: Recording, start_s: float, end_s: float, sample_rate_hz: int) -> FloatArray:
        """The channel that was analysed, between two times in the file. Raises InputError if it cannot be read."""


@dataclass(frozen=True)
class Member:
    """One recording of a class."""

    index: int  # in the corpus
    origin: Origin
    number: int  # among the recordings that the model lists for its species


@dataclass(frozen=True)
class _Indexed:
    index: int
    recording: Recording


def classes_of(species: Sequence[SpeciesModel], recordings: Sequence[Recording]) -> list[list[Member]]:
    """The members of each species, and last those of the background, in an order that the listing does not affect.

    A species is taken to be absent from every recording that is not labelled with it, except from a background
    recording that names the species which it lacks.
    """
    indexed = (_Indexed(*pair) for pair in enumerate(recordings))
    groups = {label_key(name): group for name, group in by_species(indexed).items()}
    keys = [label_key(entry.species) for entry in species]
    for entry, key in zip(species, keys, strict=True):
        if key not in groups:
            raise InputError(f"no tracks of {entry.species}; give calibrate the archives that train-hmm had")
    labels = defaultdict(list)
    for recording in recordings:
        labels[recording.key].append(label_key(recording.label))
    classes = []
    for label, key in enumerate([*keys, BACKGROUND]):
        group, members = groups.get(key, []), list[Member]()
        numbers = {r.key: k for k, r in enumerate(species[label].recordings)} if label < len(keys) else {}
        for item, fold in zip(group, _folds_of([item.recording for item in group], label), strict=True):
            absent = np.isin(keys, [*map(label_key, item.recording.absent)] or keys)
            truth = np.where(np.isin(keys, labels[item.recording.key]), PRESENT, np.where(absent, ABSENT, UNSURE))
            origin = Origin(label, fold, truth.astype(np.int8))
            members.append(Member(item.index, origin, numbers.get(item.recording.key, len(members))))
        classes.append(members)
    return classes


def _folds_of(recordings: Sequence[Recording], label: int) -> list[int]:
    """By the strictest rule that gives a class more than one fold. Each class begins at a different fold."""
    for ties in (by_recordist, by_file, by_stretch):
        if any(folds := deal_folds(recordings, FOLDS, ties)):
            break
    return [(label + fold) % FOLDS for fold in folds]
