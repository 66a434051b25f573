"""Train a source model from labelled clips, and find the sources in recordings with it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import AudioSettings, Settings
from birdhmm.core.errors import InputError
from birdhmm.core.labels import BACKGROUND, label_key
from birdhmm.core.parallel import run_batch
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import USABLE_BAND
from birdhmm.io.audio import AudioReader
from birdhmm.sources.activity import OTHER, RatedStretch
from birdhmm.sources.bands import SAMPLE_RATE_HZ
from birdhmm.sources.method import Material
from birdhmm.sources.model import METHODS, SourceModel

_PIECE_SAMPLES = 10 * SAMPLE_RATE_HZ  # training audio is cut into pieces of 10 s
_MIN_CLIP_SAMPLES = SAMPLE_RATE_HZ // 10  # a shorter clip is refused
_MIN_REMAINDER_SAMPLES = SAMPLE_RATE_HZ  # a shorter last piece of a long clip is dropped
_SILENT_RMS = 1e-7  # -140 dBFS; a quieter piece is dropped
_CLASS_PIECES = 120  # about how many are kept of each class, so that long recordings fit in memory

Clips = dict[str, list[tuple[Recording, FloatArray]]]  # each class's pieces, with the recording that each is from


def read_clips(recordings: Sequence[Recording], settings: AudioSettings, *, jobs: int | None = 1) -> Clips:
    """Each class's audio as mono pieces of shape (samples,), at the source models' sample rate.

    Raises InputError for a clip without a usable label, and for a class without usable audio.
    """
    for recording in recordings:
        if not recording.label:
            raise InputError(f"{recording}: no class; use a manifest with a class column, or a folder for each class")
        if "+" in recording.label or label_key(recording.label) == OTHER:
            raise InputError(f"{recording}: results keep '+' and '{OTHER}' for themselves; rename {recording.label}")
    sizes = Counter(recording.label for recording in recordings)
    ordered = sorted(recordings, key=lambda recording: (label_key(recording.label), recording.key))
    tasks = [(recording, ceil(_CLASS_PIECES / sizes[recording.label])) for recording in ordered]
    clips: Clips = defaultdict(list)
    for recording, pieces in run_batch(partial(_read_pieces, settings), tasks, jobs=jobs, title="read"):
        clips[recording.label] += [(recording, piece) for piece in pieces]
    if missing := sorted(set(sizes) - set(clips)):
        raise InputError(f"no usable audio for {', '.join(missing)}")
    return dict(clips)


def _read_pieces(settings: AudioSettings, task: tuple[Recording, int]) -> tuple[Recording, list[FloatArray]]:
    """Under twice the wanted number of pieces, spread evenly through a file, each from its loudest channel."""
    recording, wanted = task
    pieces: list[FloatArray] = []
    stride, number = 1, 0
    with AudioReader(recording, settings) as audio:
        for block in _in_pieces(audio.blocks(SAMPLE_RATE_HZ)):
            shortest = _MIN_REMAINDER_SAMPLES if number else _MIN_CLIP_SAMPLES
            if len(block) < shortest or block.std(axis=0).max() < _SILENT_RMS:
                continue
            if number % stride == 0:
                loudest = block[:, block.std(axis=0).argmax()]
                pieces.append(loudest - loudest.mean())
                if len(pieces) == 2 * wanted:
                    pieces, stride = pieces[::2], 2 * stride
            number += 1
        if not pieces:
            raise InputError(f"{recording}: nothing to learn from; it is silent or under 0.1 s long")
        return audio.as_read(), pieces


def _in_pieces(blocks: Iterator[FloatArray]) -> Iterator[FloatArray]:
    buffered = next(blocks)
    for block in blocks:
        buffered = np.concatenate([buffered, block])
        while len(buffered) >= _PIECE_SAMPLES:
            yield buffered[:_PIECE_SAMPLES]
            buffered = buffered[_PIECE_SAMPLES:]
    yield from np.split(buffered, range(_PIECE_SAMPLES, len(buffered), _PIECE_SAMPLES))


def train_sources(
    recordings: Sequence[Recording], settings: Settings, *, background: Sequence[Recording] = (), jobs: int | None = 1
) -> SourceModel:
    """Train a model of the recordings' classes, by the method that `settings.sources` names.

    `background` is audio that holds none of them. Raises InputError if some of it is also given a class.
    """
    method = METHODS[settings.sources.method]
    method.check(len({recording.label for recording in recordings}), settings.sources, background=bool(background))
    labels = {recording.resolved_key: recording.label for recording in recordings}
    for recording in background:
        if label := labels.get(recording.resolved_key):
            raise InputError(f"{recording} is --background, but is also labelled {label}")
    clips = read_clips(recordings, settings.audio, jobs=jobs)
    unlabelled = [replace(recording, label=BACKGROUND) for recording in background]
    noise = read_clips(unlabelled, settings.audio, jobs=jobs).get(BACKGROUND, [])
    used = {recording.key: recording for pieces in (*clips.values(), noise) for recording, _ in pieces}
    audio = {name: [samples for _, samples in pieces] for name, pieces in clips.items()}
    material = Material(audio, [samples for _, samples in noise])
    return SourceModel(list(clips), list(used.values()), method.train(material, settings.sources, jobs=jobs))


def enumerate_all(
    recordings: Sequence[Recording], model: SourceModel, settings: Settings, *, per_file: bool, jobs: int | None = 1
) -> Iterator[tuple[str, list[RatedStretch]]]:
    """Each recording's path and its stretches of constant sources, in seconds from the start of the file.

    With `per_file` there is one stretch a recording. One that cannot be read is logged and left out.
    """
    return run_batch(partial(_enumerate, model, settings, per_file), recordings, jobs=jobs, title="enumerate")


def _enumerate(
    model: SourceModel, settings: Settings, per_file: bool, recording: Recording
) -> tuple[str, list[RatedStretch]]:
    with AudioReader(recording, settings.audio) as audio:
        top_hz = USABLE_BAND * audio.sample_rate_hz / 2
        activity = model.method.find(audio.blocks(SAMPLE_RATE_HZ), settings.enumerate, top_hz=top_hz)
    names = [*model.classes, OTHER][: len(activity.overall)]
    found, shift_s = activity.stretches(names, duration_s=audio.duration_s, whole=per_file), recording.start_s
    return recording.path, [replace(part, start_s=part.start_s + shift_s, end_s=part.end_s + shift_s) for part in found]
