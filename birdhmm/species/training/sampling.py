"""Draw training material from a corpus. Each species gives as many notes and copies, however much audio it has."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.errors import InputError
from birdhmm.core.parallel import run_all
from birdhmm.core.recording import AudioKey, Recording
from birdhmm.frontend.analysis import AnalysedRecording, FrontEnd
from birdhmm.frontend.bands import BandRows
from birdhmm.frontend.snr import slice_seconds
from birdhmm.simulate.distance import Passage, Voice, at_distance, passage_of, rate_of
from birdhmm.simulate.negatives import synthetic_sound
from birdhmm.species.classifier.augmentation import draw_examples
from birdhmm.species.classifier.features import notes_of
from birdhmm.species.classifier.training import quantised
from birdhmm.species.confidence.trials import ABSENT, PRESENT, UNSURE, Condition
from birdhmm.species.training.corpus import Corpus, Member
from birdhmm.species.training.material import FOLDS, Material, NoteGroup, Origin, excerpts_of, sample_of

_MOST_EXAMPLES, _MOST_SAMPLES, _MOST_COPIES = 400_000, 900, 2400  # shared out between the classes
_MOST_CLASS_SAMPLES = 24  # recordings of one class that give a trial
_EXCERPTS_S, _MOST_EXCERPTS, _EXCERPT_S = 120, 48, 10  # the matcher's audio of one class; and of one excerpt
_INTERFERERS = 8  # other classes' recordings, in each fold, that may be mixed into a class's
_SOUNDS_A_FOLD = 16  # synthetic
_HELD_FRAMES, _HELD_S = 30_000, 12  # shorter spectrograms and audio are read once, and longer ones as they are needed
_FILLERS = 8  # short recordings that may follow one in a distant copy
_MIXED_SHARE, _MIXED_DB = 0.35, (-12, 3)  # distant copies that get a second species, and its level
_AUDIBLE_DB = -6  # a quieter second species counts as neither present nor absent
_SITE_SHARE = 0.6  # distant copies whose noise is the user's background, if there is any

Classes = Sequence[Sequence[Member]]


def draw_material(corpus: Corpus, classes: Classes, front_end: FrontEnd, *, jobs: int | None) -> Material:
    """The material of every class, and synthetic sounds for each fold. It does not depend on `jobs`."""
    material, tasks = Material(), range(len(classes) + FOLDS)
    for part in run_all(partial(_draw, corpus, classes, front_end), tasks, jobs=jobs, title="examples"):
        material.extend(part)
    return material


def _draw(corpus: Corpus, classes: Classes, front_end: FrontEnd, task: int) -> Material:
    """A task is a class, or after those one fold's synthetic sounds."""
    sampler = _Sampler(corpus, classes, front_end, np.random.default_rng([front_end.settings.classifier.seed, task, 1]))
    if task >= len(classes):
        sampler.add_synthetic(task - len(classes))
    elif classes[task]:
        sampler.add_class(classes[task])
    return sampler.material


class _Sampler:
    def __init__(self, corpus: Corpus, classes: Classes, front_end: FrontEnd, rng: np.random.Generator) -> None:
        self.material = Material()
        self._corpus, self._classes, self._front_end, self._rng = corpus, classes, front_end, rng
        self._settings, self._reject = front_end.settings, len(classes) - 1
        self._examples = min(self._settings.classifier.examples, _MOST_EXAMPLES // len(classes))
        self._voice = cache(self._read_voice)
        self._held: dict[AudioKey, FloatArray] = {}

    def add_synthetic(self, fold: int) -> None:
        origin = Origin(self._reject, fold, np.full(self._reject, ABSENT, np.int8))
        for _ in range(_SOUNDS_A_FOLD):
            item = synthetic_sound(self._rng, self._front_end)
            self._add_notes(item, origin, [], -(-self._examples // FOLDS // _SOUNDS_A_FOLD))
            self.material.samples += sample_of(item, origin, Condition.SYNTHETIC, self._settings)

    def add_class(self, members: Sequence[Member]) -> None:
        settings, interferers = self._settings, self._interferers(members[0].origin.label)
        order = [members[k] for k in self._rng.permutation(len(members))]
        count = min(settings.distance.copies, _MOST_COPIES // len(self._classes))
        copies = list(self._copies(order, interferers, count))
        share = settings.distance.share * len(copies) / max(1, count)
        for origin, whole, own in copies:
            self._add_notes(own, origin, [], round(self._examples * share / len(copies)))
            self.material.samples += sample_of(whole, origin, Condition.DISTANT, settings)

        samples = int(np.clip(_MOST_SAMPLES // len(self._classes), FOLDS, _MOST_CLASS_SAMPLES))
        rank, excerpts = {member.index: k for k, member in enumerate(order)}, {}
        excerpts_each = -(-_EXCERPTS_S // _EXCERPT_S // len(members))
        for member, stored in zip(members, self._corpus.analysed([m.index for m in members]), strict=True):
            item = _held_if_short(stored)
            behind = [self._voice(other.index).item.bands for other in interferers[member.origin.fold]]
            self._add_notes(item, member.origin, behind, int(np.ceil(self._examples * (1 - share) / len(members))))
            if rank[member.index] < samples:
                self.material.samples += sample_of(item, member.origin, Condition.RECORDED, settings)
            if rank[member.index] < _MOST_EXCERPTS:
                for turn, excerpt in enumerate(excerpts_of(item, member.number, excerpts_each, settings)):
                    excerpts[turn, rank[member.index]] = member.origin, excerpt
        left_s = float(_EXCERPTS_S)
        for _, (origin, excerpt) in sorted(excerpts.items()):  # every recording's best, then every one's second best
            if left_s > 0:
                self.material.excerpts.append((origin, excerpt))
                left_s -= len(excerpt.snr) * slice_seconds(settings.detect)

    def _interferers(self, label: int) -> list[list[Member]]:
        """For each fold, recordings from that fold alone, so that no held-out bird is mixed into a training one."""
        others = [m for group in self._classes for m in group if label != self._reject and m.origin.label != label]
        others = [m for m in others if m.origin.truth[label] == ABSENT]
        folds = ([member for member in others if member.origin.fold == fold] for fold in range(FOLDS))
        return [[own[k] for k in self._rng.permutation(len(own))[:_INTERFERERS]] for own in folds]

    def _add_notes(self, item: AnalysedRecording, origin: Origin, interferers: Sequence[BandRows], count: int) -> None:
        """A species also gives some of its notes to the reject class, as negative examples."""
        if UNSURE in origin.truth and origin.label == self._reject:
            return
        rejects = count if origin.label == self._reject else -(-count // self._reject)
        for label, size in {origin.label: count, self._reject: rejects}.items():
            if drawn := draw_examples(
                self._rng, item, interferers, size, self._settings, negative=label != origin.label
            ):
                self.material.groups.append(NoteGroup(origin, label, quantised(np.concatenate(drawn))))

    def _copies(
        self, members: Sequence[Member], interferers: Classes, count: int
    ) -> Iterator[tuple[Origin, AnalysedRecording, AnalysedRecording]]:
        """Distant copies of the members in turn: each with all its tracks, and with the bird's own."""
        rng, label = self._rng, members[0].origin.label
        voiced = self._voiced(members[:count])
        background = [member for member in self._classes[-1] if UNSURE not in member.origin.truth]
        for number in range(count if voiced else 0):
            member = voiced[number % len(voiced)]
            fold, truth = member.origin.fold, member.origin.truth.copy()
            fillers = [m for m in voiced if m.origin.fold == fold and np.array_equal(m.origin.truth, truth)]
            birds = self._voiced([m for m in interferers[fold] if m.origin.label != self._reject])
            sites = [m for m in background if m.origin.fold == fold] or background
            try:
                bird, beside, site = self._passage([member, *fillers[:_FILLERS]]), None, None
                if birds and rng.random() < _MIXED_SHARE:
                    other, level_db = birds[rng.integers(len(birds))], rng.uniform(*_MIXED_DB)
                    beside = self._passage([other]).samples * np.float32(10 ** (level_db / 20))
                    truth[other.origin.truth == PRESENT] = PRESENT if level_db > _AUDIBLE_DB else UNSURE
                if sites and label != self._reject and rng.random() < _SITE_SHARE:
                    stored = self._voice(sites[rng.integers(len(sites))].index).item
                    site = self._site(stored.recording, len(bird.samples))
            except InputError as error:
                self.material.errors.append(str(error))
                continue
            yield Origin(label, fold, truth), *at_distance(rng, bird, beside, site, self._front_end)

    def _voiced(self, members: Sequence[Member]) -> list[Member]:
        return [member for member in members if self._voice(member.index).notes]

    def _passage(self, members: Sequence[Member]) -> Passage:
        return passage_of(self._rng, [self._voice(member.index) for member in members], self._audio, self._settings)

    def _site(self, recording: Recording, samples: int) -> FloatArray:
        """So many samples of background audio, played back and forth if it is short."""
        rate = rate_of(self._settings.detect)
        start_s, end_s = recording.marked_s
        end_s = min(end_s, recording.start_s + recording.duration_s)
        start_s += self._rng.uniform(0, max(0, end_s - start_s - samples / rate))
        audio = self._audio(recording, start_s, min(end_s, start_s + samples / rate), rate)
        return np.resize(np.concatenate([audio, audio[::-1]]), samples)

    def _audio(self, recording: Recording, start_s: float, end_s: float, rate: int) -> FloatArray:
        if recording.duration_s > _HELD_S:
            return self._corpus.audio(recording, start_s, end_s, rate)
        if recording.key not in self._held:
            last_s = recording.start_s + recording.duration_s
            self._held[recording.key] = self._corpus.audio(recording, recording.start_s, last_s, rate)
        return self._held[recording.key][slice(*(round((s - recording.start_s) * rate) for s in (start_s, end_s)))]

    def _read_voice(self, index: int) -> Voice:
        [item] = self._corpus.analysed([index])
        return Voice(_held_if_short(item), notes_of(item, self._settings))


def _held_if_short(item: AnalysedRecording) -> AnalysedRecording:
    return replace(item, bands=item.bands[:]) if len(item.bands) <= _HELD_FRAMES else item
