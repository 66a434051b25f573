"""A probability for every set of sources, without listing the sets.

A set's score is the sum of its classes' evidence, plus a term for its kind: how many classes it has, and whether
`other` is in it. Logits hold the classes' evidence and then those terms. The sum over all sets of one size is an
elementary symmetric polynomial, so the cost grows with the number of classes and not with that of the sets.
"""

import numpy as np

from birdhmm.core.arrays import BoolArray, FloatArray
from birdhmm.nn.network import softmax

MAX_CLASSES, MAX_CLASSES_WITH_OTHER = 4, 2  # in one set
SIZES = np.array([*range(MAX_CLASSES + 1), *range(MAX_CLASSES_WITH_OTHER + 1)])  # the classes in each kind of set
WITH_OTHER = np.arange(len(SIZES)) > MAX_CLASSES
_MAX_EVIDENCE = 60  # either way, so that products of exponentials stay finite


def targets_of(classes: BoolArray, other: bool) -> FloatArray:
    """What `expected` gives for a set that is certain. `classes` says which are in it."""
    return np.concatenate([classes, (classes.sum() == SIZES) & (other == WITH_OTHER)], dtype=np.float32)


def expected(logits: FloatArray) -> FloatArray:
    """The probability of each class and then of each kind of set, shape (examples, classes + kinds).

    These less the targets are the gradient of the true set's negative log probability, so this is a `Link`.
    """
    odds = np.exp(np.clip(logits[:, : -len(SIZES)].T.astype(np.float64), -_MAX_EVIDENCE, _MAX_EVIDENCE))
    before, after = _polynomials(odds), _polynomials(odds[::-1])[::-1]
    totals = np.maximum(before[-1], 1e-300)  # a size that exceeds the number of classes has no sets
    kinds = softmax(logits[:, -len(SIZES) :] + np.log(totals[SIZES].T))
    classes = np.zeros_like(odds)
    for size in range(1, min(MAX_CLASSES, len(odds)) + 1):
        without = (before[:-1, :size] * after[1:, size - 1 :: -1]).sum(axis=1)  # sets of the other classes, one smaller
        classes += odds * without / totals[size] * kinds[:, size == SIZES].sum(axis=1)
    return np.hstack([classes.T, kinds]).astype(logits.dtype)


def _polynomials(odds: FloatArray) -> FloatArray:
    """Element [k, size] is the sum, over the sets of that size from the first k classes, of the product of odds."""
    sums = np.zeros((len(odds) + 1, MAX_CLASSES + 1, odds.shape[1]))
    sums[:, 0] = 1
    for k, own in enumerate(odds):
        sums[k + 1, 1:] = sums[k, 1:] + own * sums[k, :-1]
    return sums
