"""Source activity over time: segments of constant sources, and the reference activity of a clean clip."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.core.intervals import Interval
from birdhmm.sources.bands import SAMPLE_RATE_HZ

OTHER = "other"  # the label of sound that is none of the trained classes
ACTIVITY_HOP = SAMPLE_RATE_HZ // 20  # samples in a 50 ms frame of reference activity
_ACTIVE_RANGE_DB = 30  # a clean source is active while it is within this of its loudest frame
PAUSE_S = 2.0  # a source still counts through a pause this long, as a dog does between barks


@dataclass(frozen=True)
class Stretch(Interval):
    """A segment of time in which the same sources are active."""

    sources: tuple[str, ...]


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
    power = samples[: len(samples) // ACTIVITY_HOP * ACTIVITY_HOP].reshape(-1, ACTIVITY_HOP).var(axis=1)
    return power > power.max(initial=0) * 10 ** (-_ACTIVE_RANGE_DB / 10)


def across_pauses(active: BoolArray, *, step_s: float) -> BoolArray:
    """A copy of `active`, shape (steps,), with gaps of up to PAUSE_S filled."""
    filled, loud = active.copy(), np.flatnonzero(active)
    for gap in np.flatnonzero((np.diff(loud) > 1) & (np.diff(loud) <= round(PAUSE_S / step_s) + 1)):
        filled[loud[gap] : loud[gap + 1]] = True
    return filled
