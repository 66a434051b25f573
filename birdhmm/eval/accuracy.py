"""Accuracy with an interval, results for each species, and confusions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray
from birdhmm.core.errors import InputError
from birdhmm.eval.bootstrap import percentage


@dataclass(frozen=True)
class Trial:
    truth: str
    guess: str  # empty for no decision
    recording: str  # trials from one recording are not independent


@dataclass(frozen=True)
class Share:
    """A percentage of n trials, with its 95% interval."""

    value: float
    low: float
    high: float
    correct: int
    n: int


@dataclass(frozen=True)
class SpeciesResult:
    species: str
    n: int
    correct: int
    guessed: int  # how often it was the answer, rightly or not


def accuracy(trials: Sequence[Trial]) -> Share:
    return share_of(np.array([trial.guess == trial.truth for trial in trials]), [trial.recording for trial in trials])


def share_of(right: BoolArray, groups: Sequence[str]) -> Share:
    """The interval resamples whole recordings."""
    if right.all() or not right.any():
        # Every resample would agree and claim certainty; the exact binomial bound does not.
        bound = 100 * 0.025 ** (1 / len(set(groups)))
        value, low, high = (100.0, bound, 100.0) if right.all() else (0.0, 0.0, 100 - bound)
    else:
        value, low, high = percentage(right, np.ones(len(right)), groups)
    return Share(value, low, high, int(right.sum()), len(right))


def error_reduction(trials: Sequence[Trial], others: Sequence[Trial]) -> Share | None:
    """The share of the other system's errors that this one saves, both resampled together. None if it has none."""
    if [trial.recording for trial in trials] != [trial.recording for trial in others]:
        raise InputError("the two tables of results cover different recordings; add --count-missing")
    ours, theirs = (np.array([trial.guess != trial.truth for trial in side], float) for side in (trials, others))
    if not theirs.any():
        return None
    saved = theirs - ours
    return Share(*percentage(saved, theirs, [trial.recording for trial in trials]), int(saved.sum()), len(trials))


def per_species(trials: Sequence[Trial]) -> list[SpeciesResult]:
    sizes, guessed = Counter(trial.truth for trial in trials), Counter(trial.guess for trial in trials)
    correct = Counter(trial.truth for trial in trials if trial.guess == trial.truth)
    return [SpeciesResult(name, sizes[name], correct[name], guessed[name]) for name in sorted(sizes)]


def confusions(trials: Sequence[Trial]) -> list[tuple[str, str, int]]:
    """Each wrong (truth, guess) pair with its count, the commonest first."""
    counts = Counter((trial.truth, trial.guess) for trial in trials if trial.guess != trial.truth)
    return sorted(((*pair, count) for pair, count in counts.items()), key=lambda row: (-row[2], row))


_BINS, _RESAMPLES = 10, 1000


def calibration_error(confidence: FloatArray, right: BoolArray) -> dict[str, float]:
    """Expected calibration error over ten equal bins, in percent, with a 95% interval from resampling answers.

    Chance alone adds to it, so the interval leans high.
    """
    bins, gap = np.minimum((confidence * _BINS).astype(np.int64), _BINS - 1), confidence - right

    def error(rows: IntArray) -> float:
        return float(100 * np.abs(np.bincount(bins[rows], gap[rows])).sum() / len(rows))

    rng = np.random.default_rng(0)
    low, high = np.quantile([error(rng.integers(len(gap), size=len(gap))) for _ in range(_RESAMPLES)], [0.025, 0.975])
    return {"value": error(np.arange(len(gap))), "low": low, "high": high, "n": len(gap)}
