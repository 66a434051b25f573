"""Test mixtures of clips of known classes, with the reference times at which each is active."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.sources.activity import ACTIVITY_HOP, Stretch, across_pauses, real_activity, stretches_of
from birdhmm.sources.bands import SAMPLE_RATE_HZ

_FRAME_S = ACTIVITY_HOP / SAMPLE_RATE_HZ
_REMOVAL_CHANCE = 0.35  # that the next part of a scene loses a source, where it could also gain one


@dataclass(frozen=True)
class Levels:
    """The levels at which sources are mixed, in dB relative to full scale."""

    source_db: float  # RMS of each source while it is in the mixture
    spread_db: float  # each source moves by up to half of this, up or down
    range_db: float  # and the whole mixture is made quieter by up to this


@dataclass(frozen=True)
class Mixture:
    """A simulated recording and its reference annotation."""

    samples: FloatArray  # mono, at 16 kHz
    truth: list[Stretch]  # when each source is active
    clips: list[tuple[str, int]]  # the class and number of each clip used


def changing_parts(rng: np.random.Generator, classes: int, *, parts: int, most: int) -> BoolArray:
    """A random plan for `mix`, shape (parts, classes).

    It starts with one source. Each later part adds or removes one, up to `most` at once.
    """
    plan = np.zeros((parts, classes), bool)
    now = np.zeros(classes, bool)
    for part in plan:
        removing = now.sum() >= most or (now.any() and rng.random() < _REMOVAL_CHANCE)
        now[rng.choice(np.flatnonzero(now == removing))] = not removing
        part[:] = now
    return plan


def mix(
    rng: np.random.Generator,
    clips: Mapping[str, Sequence[FloatArray]],
    plan: BoolArray,
    *,
    part_s: float,
    levels: Levels,
) -> Mixture:
    """Mix a random clip of each class over the parts in which `plan`, shape (parts, classes), has it present.

    Each part lasts `part_s`. A short clip repeats to fill its time.
    """
    part_frames = max(1, round(part_s / _FRAME_S))
    samples = np.zeros(len(plan) * part_frames * ACTIVITY_HOP)
    active = np.zeros((len(plan) * part_frames, len(clips)), bool)
    used = []
    for index, (name, own) in enumerate(clips.items()):
        first = 0
        for there, run in groupby(plan[:, index].tolist()):
            frames = len(list(run)) * part_frames
            if there:
                used.append((name, int(rng.integers(len(own)))))
                source = _loudest(own[used[-1][1]], frames * ACTIVITY_HOP)
                gain = 10 ** ((levels.source_db + levels.spread_db * rng.uniform(-0.5, 0.5)) / 20) / source.std()
                samples[first * ACTIVITY_HOP :][: len(source)] += gain * source
                active[first : first + frames, index] = across_pauses(real_activity(source), step_s=_FRAME_S)
            first += frames
    truth = stretches_of(active, list(clips), step_s=_FRAME_S, duration_s=len(samples) / SAMPLE_RATE_HZ)
    return Mixture(samples * 10 ** (-levels.range_db * rng.random() / 20), truth, used)


def _loudest(clip: FloatArray, length: int) -> FloatArray:
    """`length` samples of a clip. Of a longer clip, those around its peak, so that they cannot be silent."""
    start = np.clip(np.abs(clip).argmax() - length // 2, 0, max(0, len(clip) - length))
    return np.resize(clip[start:], length)
