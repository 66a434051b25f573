"""The network's features: sound texture statistics of each mel band over a few seconds, independent of level."""

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.sources.bands import FINE_BANDS

STEP_FRAMES = 64  # half a second: one decision
NEAR_FRAMES = 2 * STEP_FRAMES  # the second around a step, which has statistics of its own
CONTEXT_FRAMES = 10 * STEP_FRAMES  # the 5 s that `texture` summarises

_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.92, 0.99])  # of each band's level over the context
_CONTRAST_QUANTILES = [0, 2, 4, 5]  # indices of those that are also taken of the spectral contrast
_NEAR_RANKS = [8, 64, 116, 126]  # among NEAR_FRAMES sorted levels: about the 6th, 50th, 91st and 98th percentiles
_CONTRAST_BANDS = (2, 4)  # contrast is a band's level less the mean of the bands this far away on either side
_SCALES = 8  # time scales, each twice as slow as the one before, from one frame to one second
_SHAPE_SCALES = (0, 2, 4)  # those at which the skewness and kurtosis of level changes are taken
_CORRELATION_SCALES, _CORRELATION_BANDS = (0, 2, 4, 6), (2, 6)  # and their correlation with bands this far below
_MIN_SPREAD, _MIN_CHANGE = 0.1, 1e-3  # added to gaps between quantiles and to mean squared changes, before the log

_ABOVE_HUM = FINE_BANDS.edges_hz[1:-1] > 300  # the bands that set the reference level, which mains hum should not
_MIN_REFERENCE = 1e-4  # but the reference is at least this share of the power in all bands
_POWER_FLOOR = 1e-7  # added before the log: 70 dB under the reference


def _contrast_matrix() -> FloatArray:
    distance = np.abs(np.subtract.outer(*[np.arange(FINE_BANDS.count)] * 2))
    around = (distance >= _CONTRAST_BANDS[0]) & (distance <= _CONTRAST_BANDS[1])
    return (np.eye(FINE_BANDS.count) - around / around.sum(axis=1, keepdims=True)).astype(np.float32)


_CONTRAST = _contrast_matrix()


def relative_level(power: FloatArray) -> FloatArray:
    """Natural log of band power (bands, frames), relative to the mean power of a frame above 300 Hz.

    The result has CONTEXT_FRAMES columns: shorter audio is repeated to fill them.
    """
    total = max(float(power[_ABOVE_HUM].sum()), _MIN_REFERENCE * float(power.sum()), 1e-30) / power.shape[1]
    level = np.log(power * np.float32(1 / total) + np.float32(_POWER_FLOOR))
    return np.pad(level, ((0, 0), (0, CONTEXT_FRAMES - level.shape[1])), mode="wrap")


def texture(level: FloatArray) -> FloatArray:
    """Statistics of each band, shape (bands, statistics), from the output of `relative_level`.

    The first four are the lowest, median and highest of _QUANTILES, and the log mean power. Then come the gaps
    between quantiles, and quantiles of the spectral contrast. The rest are of the frame-to-frame changes in level at
    each time scale: their mean square, skewness, kurtosis, and correlation with the changes in other bands.
    """
    places = (_QUANTILES * level.shape[1]).astype(int)
    quantiles = np.sort(level, axis=1)[:, places].T
    contrast = _CONTRAST @ level
    peaks = np.sort(contrast, axis=1)[:, places[_CONTRAST_QUANTILES]].T
    rows = [quantiles[0], quantiles[2], quantiles[-1], np.log(np.exp(level).mean(axis=1))]
    rows += [*np.log(np.diff(quantiles, axis=0) + _MIN_SPREAD), *np.arcsinh(peaks)]

    for scale in range(_SCALES):
        change = level[:, 1:] - level[:, :-1]
        square = change * change
        size = square.mean(axis=1) + _MIN_CHANGE
        rows.append(np.log(size))
        if scale in _SHAPE_SCALES:
            rows.append(np.arcsinh(np.einsum("bt,bt->b", square, change) / change.shape[1] / size**1.5))
            rows.append(np.log(np.einsum("bt,bt->b", square, square) / change.shape[1] / size**2 + 1))
        if scale in _CORRELATION_SCALES:
            unit = change / np.sqrt(size * change.shape[1])[:, None]
            rows += [np.einsum("bt,bt->b", unit, np.roll(unit, shift, axis=0)) for shift in _CORRELATION_BANDS]
        level = (level[:, :-1:2] + level[:, 1::2]) * np.float32(0.5)
    return np.array(rows, np.float32).T


def step_features(level: FloatArray, context: FloatArray, centre: int) -> FloatArray:
    """The features of the step around frame `centre` of `level`, shape (bands, features).

    They are `context`, which is `texture(level)`, followed by quantiles of the nearest second and the mean power of
    the step itself, each relative to the context's.
    """
    first = min(max(0, centre - NEAR_FRAMES // 2), CONTEXT_FRAMES - NEAR_FRAMES)
    near = np.sort(level[:, first : first + NEAR_FRAMES], axis=1)[:, _NEAR_RANKS]
    middle = np.log(np.exp(level[:, max(0, centre - STEP_FRAMES // 2) : centre + STEP_FRAMES // 2]).mean(axis=1))
    return np.column_stack(
        [context, near[:, :2] - context[:, :2], near[:, 2:] - context[:, 2:3], middle - context[:, 3]]
    )
