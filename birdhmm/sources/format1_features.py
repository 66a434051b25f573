"""The features that the networks of format 1 were trained on. They must not change."""

from collections.abc import Iterable, Iterator

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.sources.bands import CONTRAST, reference_power

STEP_FRAMES = 64  # half a second: one decision
NEAR_FRAMES = 2 * STEP_FRAMES  # the second around a step, which has statistics of its own
CONTEXT_FRAMES = 10 * STEP_FRAMES  # the 5 s that `texture` summarises

_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.92, 0.99])  # of each band's level over the context
_CONTRAST_QUANTILES = [0, 2, 4, 5]  # indices of those that are also taken of the spectral contrast
_NEAR_RANKS = [8, 64, 116, 126]  # among NEAR_FRAMES sorted levels: about the 6th, 50th, 91st and 98th percentiles
_SCALES = 8  # time scales, each twice as slow as the one before, from one frame to one second
_SHAPE_SCALES = (0, 2, 4)  # those at which the skewness and kurtosis of level changes are taken
_CORRELATION_SCALES, _CORRELATION_BANDS = (0, 2, 4, 6), (2, 6)  # and their correlation with bands this far below
_MIN_SPREAD, _MIN_CHANGE = 0.1, 1e-3  # added to gaps between quantiles and to mean squared changes, before the log
_POWER_FLOOR = 1e-7  # added before the log: 70 dB under the reference


def relative_level(power: FloatArray) -> FloatArray:
    """Natural log of band power (bands, frames), relative to the mean power of a frame above 300 Hz.

    The result has CONTEXT_FRAMES columns: shorter audio is repeated to fill them.
    """
    total = float(reference_power(power.sum(axis=1))) / power.shape[1]
    level = np.log(power * np.float32(1 / total) + np.float32(_POWER_FLOOR))
    return np.pad(level, ((0, 0), (0, CONTEXT_FRAMES - level.shape[1])), mode="wrap")


def texture(level: FloatArray) -> FloatArray:
    """Statistics of each band, shape (bands, statistics), from the output of `relative_level`.

    The first four are the lowest, median and highest of _QUANTILES, and the log mean power. Then come the gaps
    between quantiles, and quantiles of the spectral contrast. The rest are of the frame-to-frame changes in level at
    each time scale: their mean square, skewness, kurtosis, and correlation with the changes in other bands. In that,
    the lowest bands are paired with the highest.
    """
    places = (_QUANTILES * level.shape[1]).astype(int)
    quantiles = np.sort(level, axis=1)[:, places].T
    contrast = CONTRAST @ level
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


def stream_features(stream: Iterable[FloatArray]) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Yield each step's features and its band power. Two steps share a context, which stays inside the recording."""
    blocks = iter(stream)
    held, dropped, ended, first = next(blocks), 0, False, 0
    while True:
        start = max(0, first + STEP_FRAMES - CONTEXT_FRAMES // 2)
        while not ended and dropped + held.shape[1] < start + CONTEXT_FRAMES + STEP_FRAMES:
            if (block := next(blocks, None)) is None:
                ended = True
            else:
                spare = max(0, start - CONTEXT_FRAMES - dropped)
                held, dropped = np.hstack([held[:, spare:], block]), dropped + spare
        total = dropped + held.shape[1]
        start = max(0, min(start, total - CONTEXT_FRAMES))
        power = held[:, start - dropped :][:, :CONTEXT_FRAMES]
        level = relative_level(power)
        context = texture(level)
        for step in (first - start, first - start + STEP_FRAMES):
            if start + step and start + step + STEP_FRAMES // 2 > total:  # under half a step is left
                return
            yield step_features(level, context, step + STEP_FRAMES // 2), power[:, step : step + STEP_FRAMES]
        first += 2 * STEP_FRAMES
