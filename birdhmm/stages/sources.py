"""Train a source model from labelled clips, and find the sources in recordings with it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import AudioSettings, Settings
from birdhmm.core.errors import InputError
from birdhmm.core.labels import label_key
from birdhmm.core.parallel import run_batch
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import USABLE_BAND
from birdhmm.io.audio import AudioReader
from birdhmm.nn.network import Network
from birdhmm.sources.activity import OTHER, Stretch, stretches_of
from birdhmm.sources.bands import SAMPLE_RATE_HZ
from birdhmm.sources.examples import COPIES, make_examples
from birdhmm.sources.model import SourceModel
from birdhmm.sources.network import train_network
from birdhmm.sources.presence import PresenceModel
from birdhmm.sources.subsets import check_size, train_subset_model

_PIECE_SAMPLES = 10 * SAMPLE_RATE_HZ  # training audio is cut into pieces of 10 s
_MIN_CLIP_SAMPLES = SAMPLE_RATE_HZ // 10  # a shorter clip is refused
_MIN_REMAINDER_SAMPLES = SAMPLE_RATE_HZ  # a shorter last piece of a long clip is dropped
_SILENT_RMS = 1e-7  # -140 dBFS; a quieter piece is dropped
_CLASS_PIECES = 120  # about how many are kept of each class, so that long recordings fit in memory
_BATCH_MIXTURES = 500  # made by one task, from its own sample of each class's pieces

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


def train_sources(recordings: Sequence[Recording], settings: Settings, *, jobs: int | None = 1) -> SourceModel:
    """Train a model of the recordings' classes, by the method that `settings.sources` names.

    The paper's methods fit the clips themselves. The networks are trained on simulated mixtures of them.
    """
    own = settings.sources
    if own.method != "network":
        check_size(len({recording.label for recording in recordings}), own)
    clips = read_clips(recordings, settings.audio, jobs=jobs)
    used = list({recording.key: recording for pieces in clips.values() for recording, _ in pieces}.values())
    audio = {name: [samples for _, samples in pieces] for name, pieces in clips.items()}
    if own.method != "network":
        return SourceModel(list(clips), used, train_subset_model(audio, own))

    rng = np.random.default_rng(own.seed)
    batches = [
        (
            [[pieces[k] for k in rng.permutation(len(pieces))[:COPIES]] for pieces in audio.values()],
            size,
            rng.spawn(1)[0],
        )
        for size in np.diff([*range(0, own.mixtures, _BATCH_MIXTURES), own.mixtures]).tolist()
    ]
    features, targets = map(np.concatenate, zip(*run_batch(_mix, batches, jobs=jobs, title="mix"), strict=True))
    fit = partial(_fit, features, targets, own.epochs)
    return SourceModel(
        list(clips), used, PresenceModel(list(run_batch(fit, rng.spawn(own.networks), jobs=jobs, title="train")))
    )


def _mix(task: tuple[list[list[FloatArray]], int, np.random.Generator]) -> tuple[FloatArray, FloatArray]:
    return make_examples(*task)


def _fit(features: FloatArray, targets: FloatArray, epochs: int, rng: np.random.Generator) -> Network:
    return train_network(features, targets, epochs=epochs, rng=rng)


def enumerate_all(
    recordings: Sequence[Recording], model: SourceModel, settings: Settings, *, per_file: bool, jobs: int | None = 1
) -> Iterator[tuple[str, list[Stretch]]]:
    """Each recording's path and its stretches of constant sources, in seconds from the start of the file.

    With `per_file` there is one stretch a recording. One that cannot be read is logged and left out.
    """
    return run_batch(partial(_enumerate, model, settings, per_file), recordings, jobs=jobs, title="enumerate")


def _enumerate(
    model: SourceModel, settings: Settings, per_file: bool, recording: Recording
) -> tuple[str, list[Stretch]]:
    with AudioReader(recording, settings.audio) as audio:
        top_hz = USABLE_BAND * audio.sample_rate_hz / 2
        activity = model.find_sources(audio.blocks(SAMPLE_RATE_HZ), settings.enumerate, top_hz=top_hz)
    active = activity.overall[None] if per_file else activity.active
    found = stretches_of(active, activity.names, step_s=activity.step_s, duration_s=audio.duration_s)
    shift_s = recording.start_s
    return recording.path, [Stretch(part.start_s + shift_s, part.end_s + shift_s, part.sources) for part in found]
