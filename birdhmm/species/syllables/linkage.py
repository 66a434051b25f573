"""Average-linkage clustering, under the condition that matched stretches overlap."""

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray, single
from birdhmm.jit.kernels import FAR, kernel


def link_clusters(cost: FloatArray, begin: IntArray, end: IntArray, *, max_cost: float) -> IntArray:
    """Merge the cheapest pair of clusters until none averages `max_cost` or less; label each item by a member.

    `cost` is symmetric. Item i matches item j over its own frames begin[i, j]:end[i, j]. Two clusters
    merge only if every member keeps a frame that lies in its matches with all the other members. That
    stops a track that holds two syllables from chaining both types together.
    """
    average = single(cost)
    np.fill_diagonal(average, FAR)
    # Row c, column i: the part of item i that is common to its matches with cluster c.
    low, high = (np.array(bound.T, np.int16, order="C") for bound in (begin, end))
    np.fill_diagonal(low, 0)
    np.fill_diagonal(high, np.iinfo(np.int16).max)
    labels = np.arange(len(cost))
    _merge(
        average,
        low,
        high,
        np.float32(max_cost),
        labels,
        np.ones(len(cost), np.float32),
        np.empty_like(labels),
    )
    return labels


@kernel
def _closest(row: FloatArray) -> int:
    best = 0
    for k in range(len(row)):
        if row[k] < row[best]:
            best = k
    return best


@kernel
def _merge(
    average: FloatArray,
    low: IntArray,
    high: IntArray,
    max_cost: np.float32,
    labels: IntArray,
    sizes: FloatArray,
    partner: IntArray,
) -> None:
    count = len(labels)
    cheapest = np.empty(count, np.float32)
    for k in range(count):
        partner[k] = _closest(average[k])
        cheapest[k] = average[k, partner[k]]
    while True:
        a = _closest(cheapest)
        b = partner[a]
        if cheapest[a] > max_cost:
            return
        overlapping = True
        for i in range(count):
            if (labels[i] == a or labels[i] == b) and max(low[a, i], low[b, i]) >= min(high[a, i], high[b, i]):
                overlapping = False
        # Common parts only shrink as clusters grow, so a refusal holds for good.
        average[a, b] = average[b, a] = FAR
        if overlapping:
            share = sizes[a] / (sizes[a] + sizes[b])
            sizes[a] += sizes[b]
            for k in range(count):
                refused = max(average[a, k], average[b, k]) >= FAR
                mean = FAR if refused else share * average[a, k] + (1 - share) * average[b, k]
                average[a, k] = average[k, a] = mean
                average[b, k] = average[k, b] = FAR
                low[a, k], high[a, k] = max(low[a, k], low[b, k]), min(high[a, k], high[b, k])
                if labels[k] == b:
                    labels[k] = a
        for k in range(count):
            if k == a or k == b or (cheapest[k] < FAR and (partner[k] == a or partner[k] == b)):  # noqa: SIM109
                partner[k] = _closest(average[k])
                cheapest[k] = average[k, partner[k]]
