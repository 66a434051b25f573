"""Train an annotator from marked syllables, by embedded Viterbi re-estimation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from birdhmm.annotation.alignment import flat_alignment, marked_frames, realign, state_counts
from birdhmm.annotation.augmentation import noisy_copy
from birdhmm.annotation.decoding import Transcriber
from birdhmm.annotation.estimation import fit_background, fit_projection, fit_states
from birdhmm.annotation.features import FRAME_RATE_HZ, frames_of, stream_in_context
from birdhmm.annotation.model import Acoustics, Annotator, Excerpt
from birdhmm.annotation.repertoire import Repertoire
from birdhmm.annotation.syllables import SONG_SYLLABLES, Syllable, songs_of
from birdhmm.core.arrays import BoolArray, FloatArray, IntArray, offsets_of
from birdhmm.core.config import AnnotatorSettings
from birdhmm.core.errors import InputError

_COPIES = 2  # noisy copies of each excerpt
_MIN_SILENCE_FRAMES = 25
_MAX_SHIFT_S = 1 / FRAME_RATE_HZ


def fit_annotator(excerpts: Sequence[Excerpt], settings: AnnotatorSettings) -> tuple[Annotator, int]:
    """An annotator for the excerpts' labels, and the number of syllables in song that nobody had marked.

    Whatever else lies between the marks is learnt as background. Raises InputError if there is none.
    """
    repertoire = Repertoire.of([excerpt.syllables for excerpt in excerpts])
    marks = [marked_frames(excerpt, repertoire.labels) for excerpt in excerpts]
    offsets = offsets_of(state_counts(np.concatenate(marks)))
    parts = [flat_alignment(own, len(excerpt.ratios), offsets) for own, excerpt in zip(marks, excerpts, strict=True)]
    states, cuts = np.concatenate(parts), np.cumsum([len(part) for part in parts])[:-1]
    unmarked, renditions = states == offsets[-1], np.repeat(repertoire.counts, np.diff(offsets))
    if unmarked.sum() < _MIN_SILENCE_FRAMES:
        raise InputError(
            "the marks leave no silence to learn from; give whole songs, and if the pauses have a label such as SIL, "
            "leave it out with --where 'label!=SIL'"
        )
    projection = fit_projection(_features(excerpts, states, settings), offsets[-1])
    frames = np.concatenate([features @ projection for features, _ in _features(excerpts, states, settings)])
    frames = frames.reshape(1 + _COPIES, len(states), -1)

    def estimated() -> Acoustics:
        sounding = states < offsets[-1]
        background = fit_background(*(np.concatenate(frames[:, own]) for own in (unmarked, sounding)))
        return Acoustics(projection, offsets, *fit_states(frames, states, renditions), background)

    acoustics, bounds = estimated(), [own[:, :2] for own in marks]
    for _ in range(settings.iterations):
        pieces = zip(np.split(frames[0], cuts), marks, np.split(states, cuts), strict=True)
        bounds = [realign(acoustics, *piece) for piece in pieces]
        stay, emissions = fit_states(frames, states, renditions)
        acoustics = replace(acoustics, stay=stay, states=emissions)

    shifts_s = _shifts_s(excerpts, np.concatenate(marks), np.concatenate(bounds))
    annotator = Annotator(repertoire, acoustics, shifts_s, np.zeros(len(shifts_s)))
    transcribe = Transcriber(annotator, settings.grammar_weight)
    found = [list(transcribe(excerpt.spans)) for excerpt in excerpts]
    unmarked[:] = states == offsets[-1]
    missed = sum(map(_set_aside, found, np.split(unmarked, cuts)))
    acoustics = estimated() if unmarked.any() else acoustics
    return replace(annotator, acoustics=acoustics, usual_scores=_usual_scores(found, repertoire.labels)), missed


def _features(
    excerpts: Sequence[Excerpt], states: IntArray, settings: AnnotatorSettings
) -> Iterator[tuple[FloatArray, IntArray]]:
    """Features and their states, a span at a time: of the excerpts, and then of each round of copies.

    They are too large to keep, so they are made twice, from the same seed.
    """
    rng = np.random.default_rng(settings.seed)
    for copy in range(1 + _COPIES):
        left = states
        for excerpt in excerpts:
            spans = (noisy_copy(rng, span, settings) if copy else span for span in excerpt.spans)
            for features in stream_in_context(spans):
                yield features, left[: len(features)]
                left = left[len(features) :]


def _shifts_s(excerpts: Sequence[Excerpt], marks: IntArray, bounds: IntArray) -> FloatArray:
    """For each type, the median time from its aligned onsets and offsets to the marked ones."""
    times_s = [(syllable.start_s, syllable.end_s) for excerpt in excerpts for syllable in excerpt.syllables]
    errors_s = np.array(times_s) - bounds / FRAME_RATE_HZ
    medians_s = [np.median(errors_s[marks[:, 2] == kind], axis=0) for kind in np.unique(marks[:, 2])]
    return np.clip(medians_s, -_MAX_SHIFT_S, _MAX_SHIFT_S)


def _usual_scores(found: Sequence[Sequence[Syllable]], labels: Sequence[str]) -> FloatArray:
    """The median score of each type, or 0 for one that was never found."""
    scores = defaultdict(list)
    for syllable in (syllable for own in found for syllable in own):
        scores[syllable.label].append(syllable.score or 0)
    return np.array([np.median(scores[label] or [0]) for label in labels])


def _set_aside(found: Sequence[Syllable], unmarked: BoolArray) -> int:
    """Clear `unmarked` where it holds song, which the background would learn to hide. Returns how many syllables."""
    outside = [syllable for syllable in found if unmarked[frames_of(syllable)].all()]
    songs = [song for song in songs_of(outside) if len(song) >= SONG_SYLLABLES]
    for song in songs:
        unmarked[frames_of(song[0]).start : frames_of(song[-1]).stop] = False
    return sum(map(len, songs))
