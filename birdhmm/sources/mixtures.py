"""Mix clips of known classes, and keep the truth of when each really sounds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.sources.activity import ACTIVITY_HOP, Stretch, across_pauses, real_activity, stretches_of
from birdhmm.sources.bands import SAMPLE_RATE_HZ

_FRAME_S = ACTIVITY_HOP / SAMPLE_RATE_HZ


@dataclass(frozen=True)
class Levels:
    source_db: float  # RMS of each source while it is in the mixture
    spread_db: float  # each source moves by up to half of this, up or down
    range_db: float  # and the whole mixture is made quieter by up to this


@dataclass(frozen=True)
class Mixture:
    samples: FloatArray
    truth: list[Stretch]
    clips: list[tuple[str, int]]  # the class and number of each clip used


def changing_parts(rng: np.random.Generator, classes: int, *, parts: int, most: int) -> BoolArray:
    """Shape (parts, classes): from one source, each part adds or removes another."""
    plan = np.zeros((parts, classes), bool)
    now = np.zeros(classes, bool)
    for part in plan:
        removing = now.sum() >= most or (now.any() and rng.random() < 0.35)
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
    """`plan`, shape (parts, classes), says who is there in each part. A clip repeats to fill its time."""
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
    """A longer clip gives the stretch around its peak, which cannot be silent."""
    start = np.clip(np.abs(clip).argmax() - length // 2, 0, max(0, len(clip) - length))
    return np.resize(clip[start:], length)
