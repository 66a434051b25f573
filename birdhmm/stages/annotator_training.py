"""The `train-annotator` stage: read the audio around marks, or a sample of unmarked song, and train on it."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from birdhmm.annotation.features import FRAME_RATE_HZ, analyse, sample_rate_for, within_rate
from birdhmm.annotation.model import Annotator, Excerpt
from birdhmm.annotation.segmentation import find_sounds
from birdhmm.annotation.syllables import SONG_SYLLABLES, Syllable, songs_of
from birdhmm.annotation.training import fit_annotator
from birdhmm.annotation.unsupervised import discover_annotator
from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import AnnotatorSettings, Settings
from birdhmm.core.errors import InputError
from birdhmm.core.intervals import Interval
from birdhmm.core.parallel import run_all, run_batch
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import AnalysedRecording, FrontEnd
from birdhmm.io.audio import AudioReader, read_excerpts
from birdhmm.io.inputs.transcripts import Transcript
from birdhmm.species.model import UNCLUSTERED, SpeciesClusters
from birdhmm.species.syllables.clustering import cluster_species
from birdhmm.stages.front_end import load_front_end

log = logging.getLogger(__name__)
_CONTEXT_S = 4.0  # on each side of a mark, at least, is learnt as background
_BACKGROUND_S = 60.0  # at most, of a recording or a stretch that holds no syllable
_SAMPLE_S = 600.0  # of unmarked audio is trained on, at most
_FEW_SYLLABLES = 3  # a type with fewer is named in a warning


class Trained(NamedTuple):
    """An annotator, with the settings and the recordings that made it."""

    settings: Settings
    annotator: Annotator
    recordings: list[Recording]


def train_on_marks(transcripts: Sequence[Transcript], settings: Settings, *, jobs: int | None = 1) -> Trained:
    """Train on marked recordings, whatever their order. Raises InputError if one cannot be read."""
    if not any(transcript.syllables for transcript in transcripts):
        raise InputError("no syllable is marked; to learn the types from the audio alone, give --no-labels")
    ordered = sorted(transcripts, key=lambda transcript: transcript.recording.key)
    rates_hz = run_all(partial(_rate_hz, settings), [own.recording for own in ordered], jobs=1, title="open")
    settings = _for_rate(settings, min(rates_hz))
    read = list(run_all(partial(_marked_excerpts, settings), ordered, jobs=jobs, title="read"))
    annotator, unmarked = fit_annotator([excerpt for _, own in read for excerpt in own], settings.annotator)
    if unmarked:
        log.info("%d syllables seem to be song that is not marked, and were not taken for background", unmarked)
    counts = zip(annotator.repertoire.labels, annotator.repertoire.counts, strict=True)
    if few := [f"{label} ({count})" for label, count in counts if count < _FEW_SYLLABLES]:
        log.warning("too few marks to learn these types well: %s; mark more, or check the spelling", ", ".join(few))
    return Trained(settings, annotator, [recording for recording, _ in read])


def train_without_marks(
    recordings: Sequence[Recording], settings: Settings, clusters: SpeciesClusters | None, *, jobs: int | None = 1
) -> Trained:
    """Learn the types from an even sample of the song in the recordings. One that cannot be read is left out.

    `clusters` are those of `cluster` for these recordings. Without them, the sample's own tracks are clustered.
    """
    ordered = sorted(recordings, key=lambda recording: recording.key)
    surveyed = list(run_batch(partial(_survey, settings), ordered, jobs=jobs, title="survey"))
    settings = _for_rate(settings, min(recording.sample_rate_hz for recording, _ in surveyed))
    stretches = _sample([span for _, spans in surveyed for span in spans])
    if clusters is None:
        front_end = load_front_end(settings)
        tracked = list(run_all(partial(_tracked, front_end), stretches, jobs=jobs, title="track"))
        clusters = cluster_species("", tracked, settings)
    ratios = run_all(partial(_ratios, settings), stretches, jobs=jobs, title="read")
    excerpts = [Excerpt(own, _tracks_in(stretch, clusters)) for own, stretch in zip(ratios, stretches, strict=True)]
    return Trained(settings, discover_annotator(excerpts, settings.annotator), [own for own, _ in surveyed])


def _rate_hz(settings: Settings, recording: Recording) -> int:
    with AudioReader(recording, settings.audio) as audio:
        return audio.sample_rate_hz


def _for_rate(settings: Settings, rate_hz: int) -> Settings:
    if (own := within_rate(settings.annotator, rate_hz)) != settings.annotator:
        log.info("the band ends at %d Hz, since a recording is sampled at %d Hz", own.max_hz, rate_hz)
    return settings.model_copy(update={"annotator": own})


def _spans(audio: AudioReader, settings: AnnotatorSettings) -> Iterator[tuple[Interval, FloatArray]]:
    """Each span's times in its file, and its band powers."""
    first, start_s = 0, audio.recording.start_s
    for ratios in analyse(audio.blocks(sample_rate_for(settings)), settings):
        yield Interval(start_s + first / FRAME_RATE_HZ, start_s + (first + len(ratios)) / FRAME_RATE_HZ), ratios
        first += len(ratios)


def _marked_excerpts(settings: Settings, transcript: Transcript) -> tuple[Recording, list[Excerpt]]:
    """The recording as it was read, and its runs of spans that lie near a mark."""
    syllables, excerpts = transcript.syllables, []
    background = transcript.background or [Interval(0, _BACKGROUND_S)] * (not syllables)
    wanted_s = [(own.start_s - _CONTEXT_S, own.end_s + _CONTEXT_S) for own in syllables]
    wanted_s += [(own.start_s, min(own.end_s, own.start_s + _BACKGROUND_S)) for own in background]
    starts_s, ends_s = np.array(wanted_s).T

    def is_wanted(span: tuple[Interval, FloatArray]) -> bool:
        return bool(((starts_s < span[0].end_s) & (ends_s > span[0].start_s)).any())

    with AudioReader(transcript.recording, settings.audio) as audio:
        for run in (list(run) for wanted, run in groupby(_spans(audio, settings.annotator), is_wanted) if wanted):
            first_s, last_s = run[0][0].start_s, run[-1][0].end_s
            inside = [syllable.later(-first_s) for syllable in syllables if first_s <= syllable.start_s < last_s]
            excerpts.append(Excerpt(np.concatenate([ratios for _, ratios in run]), inside))
        if sum(len(excerpt.syllables) for excerpt in excerpts) < len(syllables):
            raise InputError(
                f"{transcript.where}: a mark begins at {syllables[-1].start_s:g} s, but {transcript.recording} ends at "
                f"{audio.duration_s:.3f} s; times must be in seconds from the start of that file"
            )
        return audio.as_read(), excerpts


def _survey(settings: Settings, recording: Recording) -> tuple[Recording, list[tuple[Recording, int]]]:
    """The recording as it was read, and each of its spans with the length of its longest run of sounds."""
    with AudioReader(recording, settings.audio) as audio:
        spans, own = [], within_rate(settings.annotator, audio.sample_rate_hz)
        for times, ratios in _spans(audio, own):
            longest = max(map(len, songs_of(find_sounds(ratios))), default=0)
            spans.append((replace(recording, start_s=times.start_s, end_s=times.end_s), longest))
        return audio.as_read(), spans


def _sample(spans: Sequence[tuple[Recording, int]]) -> list[Recording]:
    """Up to _SAMPLE_S of the spans that hold song, or failing those any sound, spread evenly."""
    chosen = [span for span, longest in spans if longest >= SONG_SYLLABLES] or [span for span, run in spans if run]
    if not chosen:
        raise InputError("no sound stands out from the noise; check annotator.min_hz and max_hz, or record closer")
    share = min(1.0, _SAMPLE_S / sum(span.last_s - span.start_s for span in chosen))
    count = max(1, round(share * len(chosen)))
    return [chosen[number * len(chosen) // count] for number in range(count)]


def _ratios(settings: Settings, stretch: Recording) -> FloatArray:
    with AudioReader(stretch, settings.audio) as audio:
        return np.concatenate([own for _, own in _spans(audio, settings.annotator)])


def _tracked(front_end: FrontEnd, stretch: Recording) -> AnalysedRecording:
    rate_hz = _rate_hz(front_end.settings, stretch)
    [samples] = read_excerpts(stretch, [(stretch.start_s, stretch.last_s)], front_end.settings.audio, rate_hz)
    return AnalysedRecording(stretch, *front_end.analyse(samples, rate_hz))


def _tracks_in(stretch: Recording, clusters: SpeciesClusters) -> list[Syllable]:
    """The clustered tracks of a stretch, as `discover_annotator` takes them."""
    places = clusters.places
    own = np.array([recording.path == stretch.path for recording in clusters.recordings])[places["recording"]]
    own &= (
        (clusters.cluster != UNCLUSTERED) & (places["end_s"] > stretch.start_s) & (places["start_s"] < stretch.last_s)
    )
    return [
        Syllable(place["start_s"], place["end_s"], str(cluster), place["level_db"]).later(-stretch.start_s)
        for place, cluster in zip(places[own], clusters.cluster[own], strict=True)
    ]
