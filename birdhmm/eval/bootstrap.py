"""Bootstrap intervals."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

_RESAMPLES = 2000


def percentage(parts: ArrayLike, wholes: ArrayLike, groups: Sequence[str]) -> tuple[float, float, float]:
    """100 * sum(parts) / sum(wholes), and its 95% interval from resampling whole groups with a fixed seed."""
    _, group = np.unique(groups, return_inverse=True)
    sums = np.column_stack([np.bincount(group, values) for values in (parts, wholes)])
    rng = np.random.default_rng(0)
    kinds, counts = np.unique(sums, axis=0, return_counts=True)  # most groups are alike, which keeps this quick
    drawn = rng.multinomial(len(sums), counts / len(sums), _RESAMPLES) @ kinds
    drawn = drawn[drawn[:, 1] > 0]
    low, high = np.quantile(100 * drawn[:, 0] / drawn[:, 1], [0.025, 0.975]).tolist()
    return float(100 * sums[:, 0].sum() / sums[:, 1].sum()), low, high
