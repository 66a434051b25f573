"""Percentile bootstrap intervals (Efron and Tibshirani, An Introduction to the Bootstrap, 1993)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

TAIL = 0.025  # the probability on each side of a 95% interval
QUANTILES = (TAIL, 1 - TAIL)
SEED = 0  # fixed, so that the same results always get the same interval
_RESAMPLES = 2000  # leaves 50 in each tail


def percentage(parts: ArrayLike, wholes: ArrayLike, groups: Sequence[str]) -> tuple[float, float, float]:
    """100 * sum(parts) / sum(wholes), and the low and high ends of its 95% interval.

    All three arguments have one entry a trial. Whole groups are resampled, since trials from one recording are not
    independent.
    """
    _, group = np.unique(groups, return_inverse=True)
    sums = np.column_stack([np.bincount(group, values) for values in (parts, wholes)])
    rng = np.random.default_rng(SEED)
    kinds, counts = np.unique(sums, axis=0, return_counts=True)  # most groups are alike, which keeps this quick
    drawn = rng.multinomial(len(sums), counts / len(sums), _RESAMPLES) @ kinds
    drawn = drawn[drawn[:, 1] > 0]
    low, high = np.quantile(100 * drawn[:, 0] / drawn[:, 1], QUANTILES).tolist()
    return float(100 * sums[:, 0].sum() / sums[:, 1].sum()), low, high
