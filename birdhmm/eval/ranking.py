"""How well scores rank what is present above what is not: average precision, and precision against recall."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray

_RESAMPLES, _CURVE_POINTS = 200, 100


def ranking_scores(
    names: Sequence[str], truth: BoolArray, scores: FloatArray, groups: Sequence[str], *, zero_is_missed: bool = False
) -> dict[str, Any] | None:
    """Percentages for each species that is both present and absent somewhere, and their mean.

    `truth` and `scores` have shape (trials, names). A score of NaN leaves a trial out for that species. Tied scores
    count together, and intervals come from resampling whole groups. With `zero_is_missed`, what scores 0 earns nothing.
    """
    _, group = np.unique(groups, return_inverse=True)
    count = group.max(initial=0) + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    averages, curves = {}, {}
    for name, present, score in zip(names, truth.T, scores.T, strict=True):
        judged = ~np.isnan(score)
        if not (present & judged).any() or present[judged].all():
            continue
        levels = np.unique(score[present & judged])[::-1]
        kept = judged & (score >= levels[-1])
        rows = np.column_stack([group[kept], np.searchsorted(-levels, -score[kept]), present[kept]])
        (own_group, step, is_present), sizes = (part.T for part in np.unique(rows, axis=0, return_counts=True))
        values, found = [], levels > 0 if zero_is_missed else True
        for weights in (*draws, np.ones(count)):
            said, right = (np.bincount(step, weights[own_group] * sizes * part).cumsum() for part in (1, is_present))
            precision = found * right / np.maximum(said, 1)
            values.append(100 * precision @ np.diff(right, prepend=0) / right[-1] if right[-1] else np.nan)
        averages[name] = np.array(values)
        shown = np.unique(np.linspace(0, len(levels) - 1, _CURVE_POINTS).round().astype(int))
        points = zip(levels[shown], 100 * precision[shown], 100 * right[shown] / right[-1], strict=True)
        curves[name] = [dict(zip(("threshold", "precision", "recall"), map(float, row), strict=True)) for row in points]
    if not averages:
        return None
    table = np.array(list(averages.values()))
    mean = np.nanmean(table[:, ~np.isnan(table).all(axis=0)], axis=0)
    return {
        "average_precision": _figure(mean, len(truth)),
        "class_average_precision": {
            name: _figure(own, int(truth[:, names.index(name)].sum())) for name, own in averages.items()
        },
        "precision_recall": curves,
    }


def _figure(values: FloatArray, n: int) -> dict[str, float]:
    """The last value is that of the data as they are."""
    low, high = np.nanquantile(values, [0.025, 0.975]).tolist()
    return {"value": float(values[-1]), "low": low, "high": high, "n": n}
