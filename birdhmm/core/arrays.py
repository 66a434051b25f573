"""Array types, and sequences of unequal length kept as one stacked array plus offsets."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.signedinteger[Any]]
BoolArray = NDArray[np.bool_]
ComplexArray = NDArray[np.complexfloating[Any, Any]]


def single(values: ArrayLike) -> FloatArray:
    """A new C-ordered float32 (single precision) copy, which is the one layout that kernels are compiled for."""
    return np.array(values, dtype=np.float32, order="C")


def offsets_of(lengths: ArrayLike) -> IntArray:
    """Offsets of stacked sequences, shape (sequences + 1,): sequence i is rows offsets[i]:offsets[i + 1]."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def rows_of(offsets: IntArray, chosen: IntArray) -> IntArray:
    """Row indices of the `chosen` sequences in the stacked array, in the order chosen."""
    lengths = offsets[chosen + 1] - offsets[chosen]
    return np.arange(lengths.sum()) + np.repeat(offsets[chosen] - offsets_of(lengths)[:-1], lengths)
