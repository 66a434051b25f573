"""Scores for one decision a recording: accuracy, results by species, confusions and calibration error."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray, IntArray
from birdhmm.core.errors import InputError
from birdhmm.eval.bootstrap import QUANTILES, SEED, TAIL, percentage

_CALIBRATION_BINS = 10  # of equal width in confidence
_CALIBRATION_RESAMPLES = 1000  # leaves 25 in each tail


@dataclass(frozen=True)
class Trial:
    """One decision beside its true label."""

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
    """The counts behind one species' recall (correct / n) and precision (correct / guessed)."""

    species: str
    n: int  # trials in which it is the truth
    correct: int
    guessed: int  # how often it was the answer, rightly or not


def accuracy(trials: Sequence[Trial]) -> Share:
    """The percentage of trials whose guess is the truth."""
    return share_of(np.array([trial.guess == trial.truth for trial in trials]), [trial.recording for trial in trials])


def share_of(right: BoolArray, groups: Sequence[str]) -> Share:
    """The percentage of `right`, shape (trials,), that is true. The interval resamples whole `groups`."""
    if right.all() or not right.any():
        # Every resample would agree and claim certainty; the exact (Clopper-Pearson) bound does not.
        bound = 100 * TAIL ** (1 / len(set(groups)))
        value, low, high = (100.0, bound, 100.0) if right.all() else (0.0, 0.0, 100 - bound)
    else:
        value, low, high = percentage(right, np.ones(len(right)), groups)
    return Share(value, low, high, int(right.sum()), len(right))


def error_reduction(trials: Sequence[Trial], others: Sequence[Trial]) -> Share | None:
    """The relative reduction in errors from `others` to `trials`, with a paired interval; None if `others` has none.

    Raises InputError unless both cover the same recordings in the same order.
    """
    if [trial.recording for trial in trials] != [trial.recording for trial in others]:
        raise InputError("the two tables of results cover different recordings; add --count-missing")
    ours, theirs = (np.array([trial.guess != trial.truth for trial in side], float) for side in (trials, others))
    if not theirs.any():
        return None
    saved = theirs - ours
    return Share(*percentage(saved, theirs, [trial.recording for trial in trials]), int(saved.sum()), len(trials))


def per_species(trials: Sequence[Trial]) -> list[SpeciesResult]:
    """The counts of each species that is the truth of some trial, in order of name."""
    sizes, guessed = Counter(trial.truth for trial in trials), Counter(trial.guess for trial in trials)
    correct = Counter(trial.truth for trial in trials if trial.guess == trial.truth)
    return [SpeciesResult(name, sizes[name], correct[name], guessed[name]) for name in sorted(sizes)]


def confusions(trials: Sequence[Trial]) -> list[tuple[str, str, int]]:
    """Each wrong (truth, guess) pair with its count, the commonest first."""
    counts = Counter((trial.truth, trial.guess) for trial in trials if trial.guess != trial.truth)
    return sorted(((*pair, count) for pair, count in counts.items()), key=lambda row: (-row[2], row))


def calibration_error(confidence: FloatArray, right: BoolArray) -> dict[str, float]:
    """Expected calibration error in percent, as `value`, `low`, `high` and `n`. Both arrays have shape (decisions,).

    It is the mean gap between confidence and accuracy over bins of confidence (Guo and others, ICML 2017). The 95%
    interval resamples decisions. Sampling noise adds to the error, so the interval leans high.
    """
    bins, gap = np.minimum((confidence * _CALIBRATION_BINS).astype(np.int64), _CALIBRATION_BINS - 1), confidence - right

    def error(rows: IntArray) -> float:
        return float(100 * np.abs(np.bincount(bins[rows], gap[rows])).sum() / len(rows))

    rng = np.random.default_rng(SEED)
    resampled = [error(rng.integers(len(gap), size=len(gap))) for _ in range(_CALIBRATION_RESAMPLES)]
    low, high = np.quantile(resampled, QUANTILES)
    return {"value": error(np.arange(len(gap))), "low": low, "high": high, "n": len(gap)}
