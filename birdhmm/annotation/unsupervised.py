"""Train an annotator with no marks: from clustered tracks, by regrouping, training and transcribing in turn."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from birdhmm.annotation.decoding import Transcriber
from birdhmm.annotation.features import frames_of
from birdhmm.annotation.model import Annotator, Excerpt
from birdhmm.annotation.regrouping import NO_GROUP, pattern_of, regroup
from birdhmm.annotation.segmentation import find_sounds
from birdhmm.annotation.syllables import SONG_SYLLABLES, Syllable, songs_of
from birdhmm.annotation.training import fit_annotator
from birdhmm.core.config import AnnotatorSettings
from birdhmm.core.errors import InputError

_ROUNDS = 2  # of transcribing the audio and training on the result
_SUNG_SHARE = 0.5  # a group with less of its sounds inside songs is a call or a noise
_MIN_SUNG = 20  # with fewer sounds in songs than this, the bird's songs are taken to be short, and all sounds count


def discover_annotator(excerpts: Sequence[Excerpt], settings: AnnotatorSettings) -> Annotator:
    """An annotator whose types are numbered from 1, the commonest first.

    The excerpts' `syllables` are frequency tracks, each with its cluster as label and its level as score. Raises
    InputError if no sound is repeated.
    """
    current = [Excerpt(excerpt.ratios, _seeded_sounds(excerpt)) for excerpt in excerpts]
    for _ in range(_ROUNDS):
        transcribe = Transcriber(fit_annotator(_regrouped(current), settings)[0], settings.grammar_weight)
        current = [Excerpt(excerpt.ratios, list(transcribe(excerpt.spans))) for excerpt in excerpts]
    return fit_annotator(_regrouped(current), settings)[0]


def _seeded_sounds(excerpt: Excerpt) -> list[Syllable]:
    """The sounds of an excerpt, each with the label of the loudest track whose middle lies in it, or with none."""
    tracks = sorted(excerpt.syllables, key=lambda track: track.start_s + track.end_s)
    middles_s = np.array([(track.start_s + track.end_s) / 2 for track in tracks])
    sounds = []
    for sound in find_sounds(excerpt.ratios):
        inside = tracks[slice(*np.searchsorted(middles_s, (sound.start_s, sound.end_s)))]
        sounds.append(replace(sound, label=max(inside, key=lambda track: track.score or 0, default=sound).label))
    return sounds


def _regrouped(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """The excerpts with their sounds in better groups. Those of no group, or outside song, become background."""
    sounds = [(number, sound) for number, excerpt in enumerate(excerpts) for sound in excerpt.syllables]
    songs = [song for excerpt in excerpts for song in songs_of(excerpt.syllables)]
    joined = np.array([place > 0 for song in songs for place in range(len(song))], bool)
    sung = np.array([len(song) >= SONG_SYLLABLES for song in songs for _ in song], bool)
    sung |= sung.sum() < _MIN_SUNG
    patterns = np.array([pattern_of(excerpts[number].ratios[frames_of(sound)]) for number, sound in sounds])
    groups = regroup(patterns, np.unique([sound.label for _, sound in sounds], return_inverse=True)[1], joined)
    kept = [group for group in np.unique(groups) if group != NO_GROUP and sung[groups == group].mean() >= _SUNG_SHARE]
    if not kept:
        raise InputError("no syllable is repeated; give more song or a closer recording, or mark a few songs")
    kept.sort(key=lambda group: -sung[groups == group].sum())
    labels = {group: str(rank) for rank, group in enumerate(kept, 1)}
    syllables: list[list[Syllable]] = [[] for _ in excerpts]
    for (number, sound), group in compress(zip(sounds, groups, strict=True), sung & np.isin(groups, kept)):
        syllables[number].append(Syllable(sound.start_s, sound.end_s, labels[group]))
    return [Excerpt(excerpt.ratios, own) for excerpt, own in zip(excerpts, syllables, strict=True)]
