"""The `calibrate` stage: train the default system on stored tracks and their audio."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.core.labels import label_key
from birdhmm.core.recording import Recording, by_species
from birdhmm.frontend.analysis import AnalysedRecording, FrontEnd
from birdhmm.frontend.peaks import strongest_channel
from birdhmm.io.audio import read_excerpts
from birdhmm.species.model import Model, SpeciesModel
from birdhmm.species.training.pipeline import train_default_system
from birdhmm.stages.stored import Segment, read_segments


def calibrate(
    model: Model, segments: Sequence[Segment], front_end: FrontEnd, *, audio_folder: Path = Path(), jobs: int | None = 1
) -> Model:
    """Add a matcher, a classifier and confidence to a model of track HMMs, unless `classifier.epochs` is 0.

    `audio_folder` holds any recordings whose paths are not absolute.
    """
    if not front_end.settings.classifier.epochs:
        return Model(model.species)
    species, corpus = _with_all_recordings(model, segments), StoredCorpus(segments, front_end, audio_folder)
    background = sorted((own for own in corpus.recordings if own.is_background), key=lambda own: own.key)
    return Model(species, train_default_system(species, corpus, front_end, jobs=jobs), background)


@dataclass(frozen=True)
class StoredCorpus:
    """A training `Corpus` in tracks archives and audio files."""

    segments: Sequence[Segment]
    front_end: FrontEnd
    audio_folder: Path = Path()

    @property
    def recordings(self) -> list[Recording]:
        return [segment.recording for segment in self.segments]

    def analysed(self, indices: Sequence[int]) -> Iterator[AnalysedRecording]:
        return read_segments([self.segments[k] for k in indices], self.front_end.settings.detect)

    def audio(self, recording: Recording, start_s: float, end_s: float, sample_rate_hz: int) -> FloatArray:
        located = replace(recording, path=str(self.audio_folder / recording.path))
        [samples] = read_excerpts(located, [(start_s, end_s)], self.front_end.settings.audio, sample_rate_hz)
        if samples.shape[1] == 1:
            return samples[:, 0]
        tracks = (
            self.front_end.analyse(single(own), sample_rate_hz)[0] for own in np.hsplit(samples, samples.shape[1])
        )
        return samples[:, strongest_channel(own.level_db for own in tracks)]


def _with_all_recordings(model: Model, segments: Sequence[Segment]) -> list[SpeciesModel]:
    """The matcher's HMMs point to the recordings that they come from, even to any that train-hmm did not have."""
    groups, entries = {label_key(name): own for name, own in by_species(segments).items()}, []
    for entry in model.species:
        listed = {recording.key for recording in entry.recordings}
        more = [s.recording for s in groups.get(label_key(entry.species), []) if s.recording.key not in listed]
        entries.append(replace(entry, recordings=[*entry.recordings, *more]))
    return entries
