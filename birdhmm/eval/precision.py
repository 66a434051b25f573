"""Precision against confidence from a stratified sample of verdicts, and the threshold for a chosen precision.

Intervals are Wilson's score intervals at Kish's effective sample size, which allows for unequal weights.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.eval.bootstrap import SEED, TAIL

BAND_EDGES = np.array([0, 0.2, 0.4, 0.6, 0.8, 0.9, 1])  # of confidence: the strata
_Z_INTERVAL, _Z_BOUND = NormalDist().inv_cdf(1 - TAIL), NormalDist().inv_cdf(0.95)
_MARGIN = 0.05  # the lower bound at a threshold may lie this far under the chosen precision


@dataclass(frozen=True)
class Curve:
    """The precision of the candidates at or above each sampled confidence, from the highest down. All are shares."""

    threshold: FloatArray
    precision: FloatArray
    low: FloatArray  # of the 95% interval
    high: FloatArray
    recall: FloatArray  # among the true candidates; songs that were never candidates are not counted
    verdicts: IntArray
    effective: FloatArray  # the size of a simple random sample that would be as accurate


@dataclass(frozen=True)
class Choice:
    """A threshold, or why there is none: with `more` at 0, no threshold seems to reach the precision."""

    threshold: float | None
    more: int = 0  # about how many more verdicts would settle it


def band_of(confidence: ArrayLike) -> IntArray:
    """The stratum of each confidence, from 0."""
    return np.digitize(np.asarray(confidence, float), BAND_EDGES[1:-1])


def stratified_order(confidence: ArrayLike, *, seed: int = SEED) -> IntArray:
    """The order in which to judge one species' candidates. Its first n, for any n, are a stratified random sample.

    Each band gives one candidate first. After that a band's share grows with the square root of its size, and with
    its confidence, since thresholds are seldom low.
    """
    band = band_of(confidence)
    shuffled = np.random.default_rng(seed).permutation(len(band))
    turn = np.empty(len(band))
    for number, top in enumerate(BAND_EDGES[1:]):
        members = shuffled[band[shuffled] == number]
        turn[members] = np.arange(len(members)) / (math.sqrt(len(members) or 1) * top**2)
    return np.lexsort((-band, turn))


def sample_weights(confidence: ArrayLike, sampled: ArrayLike) -> FloatArray:
    """How many candidates each sampled one stands for. `sampled` indexes `confidence`, which has every candidate."""
    band = band_of(confidence)
    drawn = band[np.asarray(sampled, np.int64)]
    return np.bincount(band)[drawn] / np.bincount(drawn)[drawn]


def precision_curve(confidence: ArrayLike, correct: ArrayLike, weights: ArrayLike) -> Curve:
    """The curve of a sample, with one entry in each argument for each verdict."""
    levels, level = np.unique(-np.asarray(confidence, float), return_inverse=True)
    weight = np.asarray(weights, float)
    total, true, squares = (
        np.cumsum(np.bincount(level, values)) for values in (weight, weight * np.asarray(correct, bool), weight**2)
    )
    precision, effective = true / total, total**2 / squares
    low, high = (_wilson(precision, effective, z) for z in (-_Z_INTERVAL, _Z_INTERVAL))
    recall = true / (true.max(initial=0) or 1)
    return Curve(-levels, precision, low, high, recall, np.cumsum(np.bincount(level)), effective)


def choose_threshold(confidence: ArrayLike, correct: ArrayLike, weights: ArrayLike, *, precision: float) -> Choice:
    """The lowest threshold that gives this precision, a share below 1, with the arguments of `precision_curve`.

    The estimate must reach `precision`, and its one-sided 95% lower bound must be within 0.05 of that, or within half
    of what is left to 1. So 0.9 needs a bound of 0.85, which takes 16 verdicts even if all are correct.
    """
    curve, floor = precision_curve(confidence, correct, weights), precision - min(_MARGIN, (1 - precision) / 2)
    reaches = curve.precision >= precision
    if (safe := reaches & (_wilson(curve.precision, curve.effective, -_Z_BOUND) >= floor)).any():
        return Choice(float(curve.threshold[safe].min()))

    def size_needed(share: ArrayLike) -> FloatArray:
        """The effective size at which the lower bound of this share meets the floor."""
        return _Z_BOUND**2 * floor * (1 - floor) / (np.asarray(share) - floor) ** 2

    given, fewest = int(curve.verdicts.max(initial=0)), math.ceil(size_needed(1.0))
    if not reaches.any():
        return Choice(None, max(0, fewest - given))
    growth = (size_needed(curve.precision[reaches]) / curve.effective[reaches]).min()
    return Choice(None, max(1, math.ceil(given * (growth - 1))))


def _wilson(share: FloatArray, size: FloatArray, z: float) -> FloatArray:
    """One end of Wilson's interval: the lower for a negative z."""
    spread = z * np.sqrt(np.maximum(share * (1 - share), 0) / size + (z / size / 2) ** 2)
    return np.clip((share + z**2 / size / 2 + spread) / (1 + z**2 / size), 0, 1)
