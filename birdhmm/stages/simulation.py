"""Write synthetic corpora, and mixtures of real or synthetic clips."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from birdhmm.core.errors import UsageError, nearest
from birdhmm.core.labels import label_key
from birdhmm.io.audio.wav import write_wav
from birdhmm.io.tables.stretches import write_stretches
from birdhmm.io.tables.text import write_table
from birdhmm.simulate import song
from birdhmm.simulate.sounds import CLASSES, shaped_noise
from birdhmm.sources.bands import SAMPLE_RATE_HZ
from birdhmm.sources.mixtures import Levels, changing_parts, mix
from birdhmm.stages.sources import Clips

FOLDS = 3  # that each synthetic species' birds are dealt into
_NOISE_AMPLITUDE = 1e-3  # of the pink noise under a synthetic sound, whose peak is 1
_NOISE_CORNER_HZ = 100  # below this the noise's spectrum levels off
_GAIN_RANGE = 0.1, 0.8  # of a synthetic sound, so that level does not tell its class


@dataclass(frozen=True)
class SongPlan:
    """What corpus of synthetic song to make."""

    species: int
    recordings: int  # of each species, each by another bird
    syllables: int  # types of each species
    duration_s: float
    pitch: float  # scales every frequency
    variation: float  # spread of pitch between birds
    echo: float  # its amplitude, relative to the direct sound
    snr_db: float  # of the loudest syllables
    seed: int


@dataclass(frozen=True)
class MixPlan:
    """What mixtures to make from labelled clips."""

    mixtures: int
    sources: Sequence[int]  # mixtures take these sizes in turn
    parts: int  # more than one makes a scene that changes
    sequence: Sequence[str]  # if given, these classes enter one after another
    part_s: float  # the length of each part
    levels: Levels
    seed: int


def write_song(folder: Path, plan: SongPlan) -> None:
    """Write a folder of WAV files for each species, manifest.csv, and the true syllables in syllables.csv."""
    manifest, syllables = [], []
    birds = [(species, bird) for species in range(plan.species) for bird in range(plan.recordings)]
    for species, bird in tqdm(birds, desc="simulate", disable=None, delay=1):
        samples, notes = song.record_bird(
            np.random.default_rng([plan.seed, species, bird + 1]),
            song.invent_repertoire(np.random.default_rng([plan.seed, species, 0]), plan.syllables, pitch=plan.pitch),
            duration_s=plan.duration_s,
            variation=plan.variation,
            echo=plan.echo,
            snr_db=plan.snr_db,
        )
        name = f"synthetic-{species + 1:02d}"
        path = f"{name}/bird-{bird + 1:02d}.wav"
        write_wav(folder / path, samples, song.SAMPLE_RATE_HZ, "PCM_16")
        manifest.append((path, name, bird % FOLDS + 1))
        for note in notes:
            times_s = round(note.start_s, 4), round(note.end_s, 4)
            syllables.append((path, name, note.syllable + 1, *times_s, round(note.low_hz), round(note.high_hz)))
    columns = ("path", "species", "syllable", "start_s", "end_s", "low_hz", "high_hz")
    write_table(folder / "syllables.csv", columns, syllables)
    write_table(folder / "manifest.csv", ("path", "species", "fold"), manifest)


def write_sounds(folder: Path, *, recordings: int, duration_s: float, seed: int) -> None:
    """Write a folder of WAV files for each synthetic class, and a manifest that splits them into train and test."""
    rng, manifest = np.random.default_rng(seed), []
    for name, make in CLASSES.items():
        for number in range(recordings):
            sound = make(rng, round(duration_s * SAMPLE_RATE_HZ))
            noise = shaped_noise(rng, len(sound), lambda hz: (hz + _NOISE_CORNER_HZ) ** -0.5)
            sound = sound / np.abs(sound).max() + _NOISE_AMPLITUDE * noise
            path = f"{name}/{number + 1:02d}.wav"
            write_wav(folder / path, rng.uniform(*_GAIN_RANGE) * sound, SAMPLE_RATE_HZ, "PCM_16")
            manifest.append((path, name, "test" if number % 2 else "train"))
    write_table(folder / "manifest.csv", ("path", "class", "split"), manifest)


def write_mixtures(folder: Path, clips: Clips, plan: MixPlan) -> None:
    """Write the mixtures as WAV files, each one's sources in manifest.csv, and their times in activity.csv."""
    names, keys = list(clips), [label_key(name) for name in clips]
    for name in plan.sequence:
        if label_key(name) not in keys:
            raise UsageError(f"--sequence: no class {name}; the nearest is {nearest(name, names)}")
    if not plan.sequence and max(plan.sources) > len(names):
        raise UsageError(f"--sources {max(plan.sources)}: there are only {len(names)} classes")
    audio = {name: [samples for _, samples in pieces] for name, pieces in clips.items()}
    manifest, activity = [], []
    for number in tqdm(range(plan.mixtures), desc="mix", disable=None, delay=1):
        rng = np.random.default_rng([plan.seed, number])
        if plan.sequence:
            parts = np.cumsum([np.equal(keys, label_key(name)) for name in plan.sequence], axis=0) > 0
        elif plan.parts > 1:
            parts = changing_parts(rng, len(names), parts=plan.parts, most=max(plan.sources))
        else:
            parts = rng.permutation(len(names))[None] < plan.sources[number % len(plan.sources)]
        mixture = mix(rng, audio, parts, part_s=plan.part_s, levels=plan.levels)
        path = f"mixture-{number + 1:04d}.wav"
        write_wav(folder / path, mixture.samples, SAMPLE_RATE_HZ, "FLOAT")  # neither clips nor rounds, at any level
        sources_used = list(dict.fromkeys(name for name, _ in mixture.clips))
        origins = " | ".join(clips[name][index][0].path for name, index in mixture.clips)
        manifest.append((path, len(sources_used), "+".join(sources_used), origins))
        activity.append((path, mixture.truth))
    write_stretches(folder / "activity.csv", activity)
    write_table(folder / "manifest.csv", ("path", "count", "sources", "clips"), manifest)
