"""Scores for multi-label answers: which sources are in a whole file, or in each short segment.

Segment-based F1 and error rate follow Mesaros, Heittola and Virtanen, Metrics for polyphonic sound event detection,
Applied Sciences 6 (2016), and equal those of sed_eval.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor
from typing import Any

import numpy as np

from birdhmm.core.arrays import BoolArray
from birdhmm.eval.bootstrap import percentage
from birdhmm.sources.activity import Stretch

_DIGITS = 6  # times are rounded to this many decimals of a segment, so that 0.3 / 0.1 lies on an edge


@dataclass(frozen=True)
class SetTrials:
    """The true and the guessed set of sources for each file or segment."""

    names: list[str]
    truth: BoolArray  # (trials, names)
    guess: BoolArray  # (trials, names)
    recordings: list[str]  # of each trial


def segments_of(start_s: float, end_s: float, segment_s: float) -> slice:
    """The numbers of the segments of length `segment_s` that an interval touches."""
    return slice(floor(round(start_s / segment_s, _DIGITS)), ceil(round(end_s / segment_s, _DIGITS)))


def segment_roll(stretches: Sequence[Stretch], names: Sequence[str], *, segment_s: float, end_s: float) -> BoolArray:
    """Which sources are active in each segment up to `end_s`, shape (segments, names). Touching a segment counts."""
    roll = np.zeros((ceil(round(end_s / segment_s, _DIGITS)), len(names)), bool)
    for part in stretches:
        roll[segments_of(part.start_s, part.end_s, segment_s), [names.index(name) for name in part.sources]] = True
    return roll


def set_scores(trials: SetTrials) -> dict[str, Any]:
    """Percentages by name, each with value, low, high and n, or None where there is nothing to divide by.

    `exact_set` and `count` are the shares of trials with the right set and the right number of sources, and
    `composition_errors` is the share of the latter with a wrong source. `f1`, `precision`, `recall` and `error_rate`
    are micro-averaged, and the `class_` ones are by source. `count_confusions[true][guessed]` counts trials.
    """
    truth, guess = trials.truth, trials.guess
    true_count, guessed_count = truth.sum(axis=1), guess.sum(axis=1)
    exact, counted = (truth == guess).all(axis=1), true_count == guessed_count
    missed, extra = (truth & ~guess).sum(axis=1), (guess & ~truth).sum(axis=1)

    def share(parts: Any, wholes: Any, n: int = len(truth)) -> dict[str, float] | None:
        if not np.any(wholes):
            return None
        return dict(zip(("value", "low", "high"), percentage(parts, wholes, trials.recordings), strict=True)) | {"n": n}

    def f1(columns: slice) -> dict[str, float] | None:
        true, guessed = truth[:, columns], guess[:, columns]
        return share(2 * (true & guessed).sum(axis=1), true.sum(axis=1) + guessed.sum(axis=1))

    def hit_rate(among: BoolArray, columns: slice) -> dict[str, float] | None:
        return share(
            (truth & guess)[:, columns].sum(axis=1), among[:, columns].sum(axis=1), int(among[:, columns].sum())
        )

    pairs = Counter(zip(true_count.tolist(), guessed_count.tolist(), strict=True))
    return {
        "exact_set": share(exact, np.ones(len(exact))),
        "count": share(counted, np.ones(len(exact))),
        "composition_errors": share(counted & ~exact, counted, int(counted.sum())),
        "f1": f1(slice(None)),
        # A miss and an extra source together are one substitution.
        "error_rate": share(np.maximum(missed, extra), true_count),
        "class_f1": {name: f1(slice(k, k + 1)) for k, name in enumerate(trials.names)},
        "precision": hit_rate(guess, slice(None)),
        "recall": hit_rate(truth, slice(None)),
        "class_precision": {name: hit_rate(guess, slice(k, k + 1)) for k, name in enumerate(trials.names)},
        "class_recall": {name: hit_rate(truth, slice(k, k + 1)) for k, name in enumerate(trials.names)},
        "count_confusions": [
            [pairs[true, guessed] for guessed in range(max(true_count.max(), guessed_count.max()) + 1)]
            for true in range(true_count.max() + 1)
        ],
    }
