"""Practice jobs made from close recordings: models of many kinds, each with sound to be tried on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from distant import LEVELS_DB, RATE_HZ, SONG_S, busiest, far_off, in_background, samples_of
from mixing import MIXTURE_RATE_HZ, mixtures
from short_clips import clips_of

from birdhmm.core.arrays import FloatArray
from birdhmm.core.labels import BACKGROUND
from birdhmm.core.recording import Recording
from birdhmm.io.audio.wav import write_wav

WINDOW_S, WINDOW_SONG_S, DISTANT_S = 5, 3, 10


@dataclass(frozen=True)
class Job:
    name: str
    training: list[Recording]
    tests: list[Recording]


def jobs_of(
    corpus: Sequence[Recording],
    other_birds: Sequence[Recording],
    sounds: Sequence[Recording],
    sites: Sequence[Recording],
    folder: Path,
) -> Iterator[Job]:
    """The corpus's first fold trains, and its other recordings test. Audio that is made goes into `folder`."""
    rng, backgrounds = np.random.default_rng(0), [samples_of(site) for site in sites]
    first_fold = min(recording.columns["fold"] for recording in corpus)
    training = [recording for recording in corpus if recording.columns["fold"] == first_fold]
    windows, distant, short = list[Recording](), list[Recording](), list[Recording]()

    def far(source: Recording, song: FloatArray, clip_s: float) -> Recording:
        path = folder / f"{len(windows) + len(distant)}.wav"
        clip = in_background(rng, far_off(rng, song), backgrounds, clip_s, rng.choice(LEVELS_DB))
        write_wav(path, clip, RATE_HZ, "PCM_16")
        return Recording(str(path), source.label, columns={"recordist": source.path})

    for recording in [*corpus, *other_birds]:
        samples = samples_of(recording)
        for first in islice(busiest(samples, WINDOW_SONG_S), 5):
            windows.append(far(recording, samples[first:][: WINDOW_SONG_S * RATE_HZ], WINDOW_S))
        if recording in training:
            short += clips_of(recording, samples)
        else:
            song = samples[next(busiest(samples, SONG_S)) :][: SONG_S * RATE_HZ]
            for _ in range(2):
                distant.append(far(recording, song, DISTANT_S))

    tests = [*(recording for recording in corpus if recording not in training), *other_birds, *sounds, *distant]
    names = sorted({recording.label for recording in training})
    tested = [recording for recording in corpus if recording not in training]

    def choruses(group: Sequence[str], count: int) -> list[Recording]:
        made = list[Recording]()
        for label, samples in mixtures(rng, [r for r in tested if r.label in group], count if len(group) > 1 else 0):
            write_wav(path := folder / f"{group[0]}-{len(group)}-{len(made)}.wav", samples, MIXTURE_RATE_HZ, "FLOAT")
            made.append(Recording(str(path), label))
        return made

    yield Job("all", training, tests + choruses(names, 150))
    for size, count in ((4, 4), (2, 3), (1, 6)):
        for group in rng.permutation(names)[: size * count].reshape(-1, size).tolist():
            yield Job(
                f"{size} species: {group[0]}", [r for r in training if r.label in group], tests + choruses(group, 8)
            )
    group = rng.permutation(names)[:5].tolist()
    yield Job("short clips", [recording for recording in short if recording.label in group], tests)
    for number, name in enumerate(rng.permutation(names)[:30].tolist()):
        # As at a user's site, the birds to be found are few, and those of the examples are among them.
        singers = rng.permutation([recording.path for recording in corpus if recording.label == name])[: 3 - number % 2]
        own = [windows[k] for k in rng.permutation(len(windows)) if windows[k].columns["recordist"] in singers]
        others = [windows[k] for k in rng.permutation(len(windows)) if windows[k].label != name]
        if number % 2:
            yield Job(f"one example: {name}", own[:1], [*own[1:], *others[:100]])
        else:
            background = [replace(window, label=BACKGROUND) for window in others[:12]]
            yield Job(f"five examples: {name}", [*own[:5], *background], [*own[5:], *others[12:112]])
