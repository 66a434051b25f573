"""Gather calibration's material from stored tracks, and from the audio itself for distant copies."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.core.errors import InputError
from birdhmm.core.labels import BACKGROUND, label_key
from birdhmm.core.parallel import run_all
from birdhmm.core.recording import AudioKey, Recording, by_species
from birdhmm.frontend.analysis import AnalysedRecording, FrontEnd
from birdhmm.frontend.bands import BandRows
from birdhmm.io.audio import read_excerpts
from birdhmm.simulate.distance import Passage, Voice, at_distance, passage_of, rate_of
from birdhmm.simulate.negatives import synthetic_sound
from birdhmm.species.classifier.augmentation import draw_examples, notes_of
from birdhmm.species.classifier.training import pack
from birdhmm.species.model import Model
from birdhmm.species.training.material import (
    ABSENT,
    FOLDS,
    PRESENT,
    UNSURE,
    Material,
    Origin,
    Source,
    deal_folds,
    excerpts_of,
    sample_of,
)
from birdhmm.stages.stored import Segment, read_segments

log = logging.getLogger(__name__)
_MOST_EXAMPLES, _MOST_SAMPLES, _MOST_COPIES = 400_000, 900, 2400
_EXCERPTS_S, _MOST_EXCERPTS = 120, 48  # a class
_COMPANY, _SOUNDS_A_FOLD = 8, 16
_HELD_FRAMES, _HELD_S = 30_000, 12  # shorter recordings are read once, and longer ones as they are needed
_FILLERS = 8  # short recordings that may follow one in a copy
_WITH_COMPANY, _COMPANY_DB, _AUDIBLE_DB = 0.35, (-12, 3), -6
_WITH_SITE = 0.6
_DISTANT_SHARE = 0.4  # of the network's examples


@dataclass(frozen=True)
class _Member:
    segment: Segment
    origin: Origin
    number: int  # among its class's members
    listed: int  # among the recordings that the model lists for its species


@dataclass(frozen=True)
class _Plan:
    front_end: FrontEnd
    classes: list[list[_Member]]  # the last is the background
    audio_folder: Path  # for paths that are not absolute


def gather(
    model: Model, segments: Sequence[Segment], front_end: FrontEnd, *, audio_folder: Path, jobs: int | None
) -> Material:
    plan, material, faults = _Plan(front_end, _classes(model, segments), audio_folder), Material(), []
    for part, own in run_all(partial(_draw, plan), range(len(plan.classes) + FOLDS), jobs=jobs, title="examples"):
        material.extend(part)
        faults += own
    if faults:
        log.warning(
            "%d distant copies could not be made, so the model will miss more distant birds; "
            "put the training audio back where detect read it (%s)",
            *(len(faults), faults[0]),
        )
    return material


def _classes(model: Model, segments: Sequence[Segment]) -> list[list[_Member]]:
    groups = {label_key(name): group for name, group in by_species(segments).items()}
    keys = [label_key(entry.species) for entry in model.species]
    for entry, key in zip(model.species, keys, strict=True):
        if key not in groups:
            raise InputError(f"no tracks of {entry.species}; give calibrate the archives that train-hmm had")
    sounding = defaultdict(list)
    for segment in segments:
        sounding[segment.recording.key].append(label_key(segment.recording.label))
    classes = []
    for singer, key in enumerate([*keys, BACKGROUND]):
        group, members = groups.get(key, []), []
        folds = deal_folds([segment.recording for segment in group], singer)
        listed = {r.key: k for k, r in enumerate(model.species[singer].recordings)} if singer < len(keys) else {}
        for number, (segment, fold) in enumerate(zip(group, folds, strict=True)):
            absent = np.isin(keys, [*map(label_key, segment.recording.absent)] or keys)
            truth = np.where(np.isin(keys, sounding[segment.recording.key]), PRESENT, np.where(absent, ABSENT, UNSURE))
            origin = Origin(singer, fold, truth.astype(np.int8))
            members.append(_Member(segment, origin, number, listed.get(segment.recording.key, number)))
        classes.append(members)
    return classes


def _draw(plan: _Plan, task: int) -> tuple[Material, list[str]]:
    """A task is a class, or after those one fold's synthetic sounds. Also gives the faults in reading audio."""
    drawer = _Drawer(plan, np.random.default_rng([plan.front_end.settings.classifier.seed, task, 1]))
    if task >= len(plan.classes):
        drawer.add_synthetic(task - len(plan.classes))
    elif plan.classes[task]:
        drawer.add_class(plan.classes[task])
    return drawer.material, drawer.faults


class _Drawer:
    """Every class gives the same number of notes and copies, however much audio it has."""

    def __init__(self, plan: _Plan, rng: np.random.Generator) -> None:
        self.material, self.faults = Material(), list[str]()
        self._plan, self._rng, self._settings = plan, rng, plan.front_end.settings
        self._none = len(plan.classes) - 1
        self._examples = min(self._settings.classifier.examples, _MOST_EXAMPLES // len(plan.classes))
        self._item = cache(lambda singer, number: self._read(plan.classes[singer][number]))
        self._held: dict[AudioKey, FloatArray] = {}

    def add_synthetic(self, fold: int) -> None:
        origin = Origin(self._none, fold, np.full(self._none, ABSENT, np.int8))
        for _ in range(_SOUNDS_A_FOLD):
            item = synthetic_sound(self._rng, self._plan.front_end)
            self._add_notes(item, origin, [], -(-self._examples // FOLDS // _SOUNDS_A_FOLD))
            self.material.samples += sample_of(item, origin, "synthetic", self._settings)

    def add_class(self, members: Sequence[_Member]) -> None:
        rng, settings, singer = self._rng, self._settings, members[0].origin.singer
        # Company comes from the recording's own fold, so that a held-out bird is not heard behind a training one.
        others = [m for group in self._plan.classes for m in group if m.origin.singer != singer]
        others = [m for m in others if singer == self._none or m.origin.truth[singer] == ABSENT]
        company = []
        for fold in range(FOLDS):
            near = [member for member in others if member.origin.fold == fold and singer != self._none]
            company.append([near[k] for k in rng.permutation(len(near))[:_COMPANY]])

        order = [members[k] for k in rng.permutation(len(members))]
        count = min(settings.distance.copies, _MOST_COPIES // len(self._plan.classes))
        copies = list(self._copies(order, company, count))
        share = _DISTANT_SHARE * len(copies) / max(1, count)
        for origin, whole, own in copies:
            self._add_notes(own, origin, [], round(self._examples * share / len(copies)))
            self.material.samples += sample_of(whole, origin, "distant", settings)

        samples = int(np.clip(_MOST_SAMPLES // len(self._plan.classes), FOLDS, 24))
        rank, left_s = {member.number: k for k, member in enumerate(order)}, float(_EXCERPTS_S)
        excerpts, each = {}, -(-_EXCERPTS_S // 10 // len(members))
        for member, item in zip(members, self._stored(members), strict=True):
            behind = [self._item(m.origin.singer, m.number).item.bands for m in company[member.origin.fold]]
            self._add_notes(item, member.origin, behind, int(np.ceil(self._examples * (1 - share) / len(members))))
            if rank[member.number] < samples:
                self.material.samples += sample_of(item, member.origin, "close", settings)
            if rank[member.number] < _MOST_EXCERPTS:
                for turn, excerpt in enumerate(excerpts_of(item, member.listed, each, settings)):
                    excerpts[turn, rank[member.number]] = member.origin, excerpt
        for _, (origin, excerpt) in sorted(excerpts.items()):
            if left_s > 0:
                self.material.excerpts.append((origin, excerpt))
                left_s -= excerpt.seconds(settings.detect)

    def _add_notes(self, item: AnalysedRecording, origin: Origin, company: Sequence[BandRows], count: int) -> None:
        """A species also gives some of its notes, reversed or upside down, to the class of no species."""
        if UNSURE in origin.truth and origin.singer == self._none:
            return
        wanted = {origin.singer: count, self._none: count if origin.singer == self._none else -(-count // self._none)}
        for label, size in wanted.items():
            if drawn := draw_examples(self._rng, item, company, size, self._settings, disguised=label != origin.singer):
                self.material.sources.append(Source(origin, label, pack(np.concatenate(drawn))))

    def _copies(
        self, members: Sequence[_Member], company: Sequence[Sequence[_Member]], count: int
    ) -> Iterator[tuple[Origin, AnalysedRecording, AnalysedRecording]]:
        rng, singer = self._rng, members[0].origin.singer
        voiced = self._voiced(members[:count])
        background = [member for member in self._plan.classes[-1] if UNSURE not in member.origin.truth]
        for number in range(count if voiced else 0):
            member = voiced[number % len(voiced)]
            fold, truth = member.origin.fold, member.origin.truth.copy()
            fillers = [m for m in voiced if m.origin.fold == fold and np.array_equal(m.origin.truth, truth)]
            birds = self._voiced([m for m in company[fold] if m.origin.singer != self._none])
            sites = [m for m in background if m.origin.fold == fold] or background
            try:
                bird, beside, site = self._passage([member, *fillers[:_FILLERS]]), None, None
                if birds and rng.random() < _WITH_COMPANY:
                    other, level_db = birds[rng.integers(len(birds))], rng.uniform(*_COMPANY_DB)
                    beside = self._passage([other]).samples * np.float32(10 ** (level_db / 20))
                    truth[other.origin.truth == PRESENT] = PRESENT if level_db > _AUDIBLE_DB else UNSURE
                if sites and singer != self._none and rng.random() < _WITH_SITE:
                    stored = self._item(self._none, sites[rng.integers(len(sites))].number).item
                    site = self._site(stored.recording, len(bird.samples))
            except InputError as error:
                self.faults.append(str(error))
                continue
            yield Origin(singer, fold, truth), *at_distance(rng, bird, beside, site, self._plan.front_end)

    def _voiced(self, members: Sequence[_Member]) -> list[_Member]:
        return [member for member in members if self._item(member.origin.singer, member.number).notes]

    def _passage(self, members: Sequence[_Member]) -> Passage:
        items = [self._item(member.origin.singer, member.number) for member in members]
        return passage_of(self._rng, items, self._audio, self._settings)

    def _site(self, recording: Recording, samples: int) -> FloatArray:
        """Background audio, repeated if it is short."""
        rate = rate_of(self._settings.detect)
        start_s, end_s = recording.marked_s
        end_s = min(end_s, recording.start_s + recording.duration_s)
        start_s += self._rng.uniform(0, max(0, end_s - start_s - samples / rate))
        audio = self._audio(recording, start_s, min(end_s, start_s + samples / rate), rate)
        return np.resize(np.concatenate([audio, audio[::-1]]), samples)

    def _audio(self, recording: Recording, start_s: float, end_s: float, rate: int) -> FloatArray:
        if recording.duration_s > _HELD_S:
            return self._one_channel(recording, start_s, end_s, rate)
        if recording.key not in self._held:
            last_s = recording.start_s + recording.duration_s
            self._held[recording.key] = self._one_channel(recording, recording.start_s, last_s, rate)
        return self._held[recording.key][slice(*(round((s - recording.start_s) * rate) for s in (start_s, end_s)))]

    def _one_channel(self, recording: Recording, start_s: float, end_s: float, rate: int) -> FloatArray:
        located = replace(recording, path=str(self._plan.audio_folder / recording.path))
        [samples] = read_excerpts(located, [(start_s, end_s)], self._settings.audio, rate)
        if samples.shape[1] == 1:
            return samples[:, 0]
        heard = (self._plan.front_end.analyse(single(channel[:, None]), rate)[0] for channel in samples.T)
        return samples[:, np.argmax([np.sum(10 ** (tracks.level_db / 20)) for tracks in heard])]  # as detect chooses

    def _read(self, member: _Member) -> Voice:
        [item] = read_segments([member.segment], self._settings.detect)
        return Voice(item, notes_of(item, self._settings))

    def _stored(self, members: Sequence[_Member]) -> Iterator[AnalysedRecording]:
        for item in read_segments([member.segment for member in members], self._settings.detect):
            yield replace(item, bands=item.bands[:]) if len(item.bands) <= _HELD_FRAMES else item
