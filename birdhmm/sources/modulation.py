"""Statistics of the changes in each band's level, at several time scales."""

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.jit.kernels import kernel
from birdhmm.jit.vectors import LANES, load, log, maximum, splat, sqrt, store

STATISTICS = 6  # at each scale
_NEAR, _FAR = 2, 6  # a band's changes are correlated with those this many bands above and below it
_SIDE = 8  # empty bands beyond each end, so that the lowest and the highest have neighbours on one side only
_FIRST_LAG, _LAST_LAG = 3, 12  # at which a period is sought. Overlapping frames are alike at shorter lags
_MIN_CHANGE = 1e-3  # added to the mean squared change


def modulation(level: FloatArray, *, scales: int) -> FloatArray:
    """Shape (series, scales * STATISTICS, bands), from log powers of shape (series, frames, bands).

    The first scale is that of a frame, and each later one is twice as slow. At each, the statistics are the changes'
    log mean square, skewness and log kurtosis, their correlation with near and with far bands, and their highest
    autocorrelation. `bands` must be a multiple of LANES.
    """
    out = np.empty((len(level), scales, STATISTICS, level.shape[2]), np.float32)
    _modulation(single(level), out)
    out[:, :, 1] = np.arcsinh(out[:, :, 1])
    return out.reshape(len(level), -1, level.shape[2])


@kernel
def _modulation(level: FloatArray, out: FloatArray) -> None:
    """Fill `out`, shape (series, scales, STATISTICS, bands). `level` is overwritten."""
    bands = level.shape[2]
    row = bands + 2 * _SIDE
    change = np.zeros(level.shape[1] * row, np.float32)
    for series in range(len(level)):
        own, frames = level[series], level.shape[1]
        for scale in range(out.shape[1]):
            found, count = out[series, scale], frames - 1
            share = np.float32(1 / count)
            for b in range(0, bands, LANES):
                second, third, fourth = splat(0), splat(0), splat(0)
                for t in range(count):
                    step = load(own, (t + 1) * bands + b) - load(own, t * bands + b)
                    square = step * step
                    second, third, fourth = second + square, third + square * step, fourth + square * square
                    store(change, t * row + _SIDE + b, step)
                size = second * share + _MIN_CHANGE
                unit = 1 / sqrt(size)
                store(found, b, log(size))
                store(found, bands + b, third * share * unit / size)
                store(found, 2 * bands + b, log(fourth * share / (size * size) + 1))
                for at in range(_SIDE + b, count * row, row):
                    store(change, at, load(change, at) * unit)
            for b in range(0, bands, LANES):
                near, far, period = splat(0), splat(0), splat(-1)
                for at in range(_SIDE + b, count * row, row):
                    near += load(change, at) * (load(change, at - _NEAR) + load(change, at + _NEAR))
                    far += load(change, at) * (load(change, at - _FAR) + load(change, at + _FAR))
                for lag in range(_FIRST_LAG, min(_LAST_LAG, count // 2 + 1) + 1):
                    total = splat(0)
                    for at in range(_SIDE + b, (count - lag) * row, row):
                        total += load(change, at) * load(change, at + lag * row)
                    period = maximum(period, total)
                store(found, 3 * bands + b, near * share)
                store(found, 4 * bands + b, far * share)
                store(found, 5 * bands + b, period * share)
            frames //= 2
            for t in range(frames):
                for b in range(0, bands, LANES):
                    pair = load(own, 2 * t * bands + b) + load(own, (2 * t + 1) * bands + b)
                    store(own, t * bands + b, pair * 0.5)
