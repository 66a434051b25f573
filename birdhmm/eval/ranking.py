"""Average precision and precision-recall curves: how well scores rank presence above absence."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.eval.bootstrap import QUANTILES, SEED

_RESAMPLES = 200  # fewer than for other scores, since each takes a pass over every species' ranking
_CURVE_POINTS = 100  # of each precision-recall curve that is returned, at most


def ranking_scores(
    names: Sequence[str], truth: BoolArray, scores: FloatArray, groups: Sequence[str], *, zero_is_missed: bool = False
) -> dict[str, Any] | None:
    """The average precision of each species that is both present and absent somewhere; None if there is none.

    `truth` and `scores` have shape (trials, names), and a score of NaN leaves that trial out for that species. Average
    precision is not interpolated and counts tied scores together, as scikit-learn's does. Intervals resample whole
    `groups`. With `zero_is_missed`, a presence that scores 0 counts as never found.

    Returns percentages: `average_precision` (the mean over species) and `class_average_precision`, each figure with
    value, low, high and n; and `precision_recall`, each species' points of threshold, precision and recall.
    """
    _, group = np.unique(groups, return_inverse=True)
    count = group.max(initial=0) + 1
    draws = np.random.default_rng(SEED).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    averages, curves = {}, {}
    for name, present, score in zip(names, truth.T, scores.T, strict=True):
        scored = ~np.isnan(score)
        if not (present & scored).any() or present[scored].all():
            continue
        thresholds = np.unique(score[present & scored])[::-1]
        kept = scored & (score >= thresholds[-1])
        # Trials are sorted once and counted by group and threshold, so that a resample only reweights the counts.
        rows = np.column_stack([group[kept], np.searchsorted(-thresholds, -score[kept]), present[kept]])
        (own_group, step, is_present), sizes = (part.T for part in np.unique(rows, axis=0, return_counts=True))
        values, credited = [], thresholds > 0 if zero_is_missed else True
        for weights in (*draws, np.ones(count)):
            accepted, right = (
                np.bincount(step, weights[own_group] * sizes * part).cumsum() for part in (1, is_present)
            )
            precision = credited * right / np.maximum(accepted, 1)
            values.append(100 * precision @ np.diff(right, prepend=0) / right[-1] if right[-1] else np.nan)
        averages[name] = np.array(values)
        shown = np.unique(np.linspace(0, len(thresholds) - 1, _CURVE_POINTS).round().astype(int))
        points = zip(thresholds[shown], 100 * precision[shown], 100 * right[shown] / right[-1], strict=True)
        curves[name] = [dict(zip(("threshold", "precision", "recall"), map(float, row), strict=True)) for row in points]
    if not averages:
        return None
    table = np.array(list(averages.values()))
    mean = np.nanmean(table[:, ~np.isnan(table).all(axis=0)], axis=0)
    return {
        "average_precision": _with_interval(mean, len(truth)),
        "class_average_precision": {
            name: _with_interval(own, int(truth[:, names.index(name)].sum())) for name, own in averages.items()
        },
        "precision_recall": curves,
    }


def _with_interval(values: FloatArray, n: int) -> dict[str, float]:
    """A figure from the values of the resamples, followed by that of the data as they are."""
    low, high = np.nanquantile(values, QUANTILES).tolist()
    return {"value": float(values[-1]), "low": low, "high": high, "n": n}
