"""Scores of a transcription: the edit distance, syllables paired by their times, and the V-measure."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.eval.accuracy import Trial
from birdhmm.eval.bootstrap import QUANTILES, SEED

UNPAIRED = -1
_RESAMPLES = 400  # leaves 10 in each tail


def edit_distance(first: Sequence[Hashable], second: Sequence[Hashable]) -> int:
    """The fewest substitutions, insertions and deletions that turn one sequence into the other.

    A column of the usual table is held as the bits of two integers, which say where it rises and falls (Myers,
    J. ACM 46(3), 1999). That keeps hours of song quick.
    """
    places: defaultdict[Hashable, int] = defaultdict(int)
    for index, label in enumerate(first):
        places[label] |= 1 << index
    rises = everywhere = (1 << len(first)) - 1
    falls = 0
    for label in second:
        same = places[label] | falls
        level = (((same & rises) + rises) ^ rises) | same  # cells that equal their diagonal neighbour
        grown = (falls | (everywhere ^ (level | rises))) << 1 | 1
        shrunk = (rises & level) << 1
        rises, falls = (shrunk | ~(level | grown)) & everywhere, grown & level & everywhere
    return len(second) + rises.bit_count() - falls.bit_count()


def pair_by_time(references: FloatArray, found: FloatArray) -> IntArray:
    """For each reference, the index of the found interval that stands for it, or UNPAIRED.

    Both have shape (intervals, 2) and are in order of their starts. The longest overlaps are paired first, and no
    interval is used twice.
    """
    firsts = np.searchsorted(np.maximum.accumulate(found[:, 1]), references[:, 0], "right")
    ends = np.searchsorted(found[:, 0], references[:, 1])
    overlaps = [
        (min(end, found[other, 1]) - max(start, found[other, 0]), own, other)
        for own, (start, end) in enumerate(references.tolist())
        for other in range(firsts[own], ends[own])
    ]
    partner, taken = np.full(len(references), UNPAIRED), set()
    for overlap, own, other in sorted(overlaps, key=lambda entry: -entry[0]):
        if overlap > 0 and partner[own] == UNPAIRED and other not in taken:
            partner[own] = other
            taken.add(other)
    return partner


def v_measure(trials: Sequence[Trial]) -> dict[str, float]:
    """How well the guesses group the trials as the truth does, whatever their names, in percent with a 95% interval.

    It is the harmonic mean of homogeneity and completeness (Rosenberg and Hirschberg, EMNLP 2007). Trials with no
    guess are one more group. The interval resamples recordings.
    """
    recording, truth, guess = (
        np.unique([getattr(trial, name) for trial in trials], return_inverse=True)[1]
        for name in ("recording", "truth", "guess")
    )
    rng, count, width = np.random.default_rng(SEED), recording.max() + 1, guess.max() + 1

    def measure(weights: IntArray) -> float:
        both, *each = (_entropy(np.bincount(own, weights[recording])) for own in (truth * width + guess, truth, guess))
        return 200 * (1 - both / sum(each)) if sum(each) else 100.0

    drawn = rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    low, high = np.quantile(list(map(measure, drawn)), QUANTILES).tolist()
    return {"value": measure(np.ones(count, np.int64)), "low": low, "high": high, "n": len(trials)}


def _entropy(counts: NDArray[Any]) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())
