"""Level-free statistics of each band over a few seconds: what the default method hears."""

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.sources.bands import FINE_BANDS

STEP_FRAMES = 64  # half a second
NEAR_FRAMES = 2 * STEP_FRAMES
CONTEXT_FRAMES = 10 * STEP_FRAMES
_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.92, 0.99])
_SCALES = 8
_ABOVE_HUM = FINE_BANDS.edges_hz[1:-1] > 300
_LEAST = 1e-7  # of the context's power


def _neighbourhood() -> FloatArray:
    distance = np.abs(np.subtract.outer(*[np.arange(FINE_BANDS.count)] * 2))
    around = (distance >= 2) & (distance <= 4)
    return (np.eye(FINE_BANDS.count) - around / around.sum(axis=1, keepdims=True)).astype(np.float32)


_CONTRAST = _neighbourhood()


def relative_level(power: FloatArray) -> FloatArray:
    """Log power of shape (bands, CONTEXT_FRAMES), against its own total. Shorter audio is repeated to fill it."""
    total = max(float(power[_ABOVE_HUM].sum()), 1e-4 * float(power.sum()), 1e-30) / power.shape[1]
    level = np.log(power * np.float32(1 / total) + np.float32(_LEAST))
    return np.pad(level, ((0, 0), (0, CONTEXT_FRAMES - level.shape[1])), mode="wrap")


def texture(level: FloatArray) -> FloatArray:
    """Shape (bands, statistics), from log power of shape (bands, frames)."""
    places = (_QUANTILES * level.shape[1]).astype(int)
    quantiles = np.sort(level, axis=1)[:, places].T
    contrast = _CONTRAST @ level
    peaks = np.sort(contrast, axis=1)[:, places[[0, 2, 4, 5]]].T
    rows = [quantiles[0], quantiles[2], quantiles[-1], np.log(np.exp(level).mean(axis=1))]
    rows += [*np.log(np.diff(quantiles, axis=0) + 0.1), *np.arcsinh(peaks)]

    # How much a band changes at each time scale; whether by sudden rises; and whether its neighbours change too.
    for scale in range(_SCALES):
        change = level[:, 1:] - level[:, :-1]
        square = change * change
        size = square.mean(axis=1) + 1e-3
        rows.append(np.log(size))
        if scale in (0, 2, 4):
            rows.append(np.arcsinh(np.einsum("bt,bt->b", square, change) / change.shape[1] / size**1.5))
            rows.append(np.log(np.einsum("bt,bt->b", square, square) / change.shape[1] / size**2 + 1))
        if scale in (0, 2, 4, 6):
            unit = change / np.sqrt(size * change.shape[1])[:, None]
            rows += [np.einsum("bt,bt->b", unit, np.roll(unit, shift, axis=0)) for shift in (2, 6)]
        level = (level[:, :-1:2] + level[:, 1::2]) * np.float32(0.5)
    return np.array(rows, np.float32).T


def describe_step(level: FloatArray, context: FloatArray, centre: int) -> FloatArray:
    """The texture of the whole context, beside that of the second around frame `centre`."""
    first = min(max(0, centre - NEAR_FRAMES // 2), CONTEXT_FRAMES - NEAR_FRAMES)
    near = np.sort(level[:, first : first + NEAR_FRAMES], axis=1)[:, [8, 64, 116, 126]]
    middle = np.log(np.exp(level[:, max(0, centre - STEP_FRAMES // 2) : centre + STEP_FRAMES // 2]).mean(axis=1))
    return np.column_stack(
        [context, near[:, :2] - context[:, :2], near[:, 2:] - context[:, 2:3], middle - context[:, 3]]
    )
