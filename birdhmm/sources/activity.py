"""Source activity over time: segments of constant sources, and the reference activity of a clean clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.core.config import SOURCE_RATE_HZ
from birdhmm.core.intervals import Interval

OTHER = "other"  # the label of sound that is none of the trained classes
ACTIVITY_HOP = SOURCE_RATE_HZ // 20  # samples in a 50 ms frame of reference activity
_ACTIVE_RANGE_DB = 30  # a clean source is active while it is within this of its loudest frame
PAUSE_S = 2.0  # a source still counts through a pause this long, as a dog does between barks


@dataclass(frozen=True)
class Stretch(Interval):
    """A segment of time in which the same sources are active."""

    sources: tuple[str, ...]


@dataclass(frozen=True)
class RatedStretch(Stretch):
    """A stretch with the probability that each source of the model is in it. Not every method gives them."""

    confidences: tuple[float, ...]


@dataclass(frozen=True)
class Activity:
    """What a method found in a recording. The sources are the model's classes, and then `other` if it has that."""

    active: BoolArray  # (steps, sources)
    step_s: float
    overall: BoolArray  # (sources,): the answer for the recording as a whole
    confidence: FloatArray | None = None  # (steps, sources): the probability that each is active

    def stretches(self, names: Sequence[str], *, duration_s: float, whole: bool) -> list[RatedStretch]:
        """The stretches of constant sources, each with its mean confidences.

        With `whole` there is one for the recording, and a source has its highest confidence in any of those.
        """
        parts = stretches_of(self.active, names, step_s=self.step_s, duration_s=duration_s)
        means = np.zeros((len(parts), 0))
        if self.confidence is not None:
            firsts = [round(part.start_s / self.step_s) for part in parts]
            means = np.add.reduceat(self.confidence, firsts) / np.diff([*firsts, len(self.active)])[:, None]
        if whole:
            return [RatedStretch(0.0, duration_s, tuple(compress(names, self.overall)), tuple(means.max(axis=0)))]
        return [RatedStretch(p.start_s, p.end_s, p.sources, tuple(own)) for p, own in zip(parts, means, strict=True)]


def stretches_of(active: BoolArray, names: Sequence[str], *, step_s: float, duration_s: float) -> list[Stretch]:
    """A segment for each run of equal rows of `active`, shape (steps, names). They cover the whole duration."""
    firsts = [0, *(np.flatnonzero((active[1:] != active[:-1]).any(axis=1)) + 1).tolist()]
    ends_s = [*(first * step_s for first in firsts[1:]), duration_s]
    return [
        Stretch(first * step_s, end_s, tuple(compress(names, active[first])))
        for first, end_s in zip(firsts, ends_s, strict=True)
    ]


def real_activity(samples: FloatArray) -> BoolArray:
    """Energy-based activity of a single source: for each 50 ms frame, whether it is near the loudest."""
    return loud_enough(samples[: len(samples) // ACTIVITY_HOP * ACTIVITY_HOP].reshape(-1, ACTIVITY_HOP).var(axis=1))


def loud_enough(power: FloatArray) -> BoolArray:
    """Which frames of a single source count as active, from their powers."""
    return power > power.max(initial=0) * 10 ** (-_ACTIVE_RANGE_DB / 10)


def across_pauses(active: BoolArray, *, step_s: float) -> BoolArray:
    """A copy of `active`, shape (steps,), with gaps of up to PAUSE_S filled."""
    filled, loud = active.copy(), np.flatnonzero(active)
    for gap in np.flatnonzero((np.diff(loud) > 1) & (np.diff(loud) <= round(PAUSE_S / step_s) + 1)):
        filled[loud[gap] : loud[gap + 1]] = True
    return filled
