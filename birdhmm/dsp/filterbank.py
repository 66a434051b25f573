"""Triangular filterbanks on a mel-like frequency scale.

The scale is log(1 + f / knee): nearly linear below the knee, and logarithmic above it. A knee at 700 Hz gives the
mel scale of HTK.
"""

import numpy as np

from birdhmm.core.arrays import FloatArray


def hz_to_scale(frequency_hz: FloatArray, *, top_hz: float, knee: float) -> FloatArray:
    """Position on the scale, from 0 at 0 Hz to 1 at `top_hz`. `knee` is a fraction of `top_hz`."""
    return np.log1p(frequency_hz / top_hz / knee) / np.log1p(1 / knee)


def scale_to_hz(position: FloatArray, *, top_hz: float, knee: float) -> FloatArray:
    """The inverse of `hz_to_scale`."""
    return top_hz * knee * np.expm1(position * np.log1p(1 / knee))


def triangular_filters(
    bins_hz: FloatArray, centres_hz: FloatArray, *, below_hz: FloatArray, above_hz: FloatArray
) -> FloatArray:
    """Filter weights, shape (filters, bins), for DFT bins at `bins_hz`.

    Filter b is 1 at centres_hz[b], and falls linearly to 0 at below_hz[b] under it and above_hz[b] over it.
    """
    offset_hz = bins_hz - centres_hz[:, None]
    return np.maximum(0, 1 - np.abs(offset_hz) / np.where(offset_hz < 0, below_hz[:, None], above_hz[:, None]))
