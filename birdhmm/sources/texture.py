"""The networks' inputs: the texture of each mel band over a window, and at each step. None depends on level."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.sources.bands import CONTRAST, reference_power
from birdhmm.sources.modulation import modulation
from birdhmm.sources.steps import BINS_TO_BANDS, WINDOW_STEPS, Steps

_LEAST_LEVEL = -16  # the natural log of power, 70 dB under the reference
_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.92, 0.99])  # of each band's level over the window
_SLOW_SCALES = 5  # of modulation, from 31 ms to half a second
# The statistics of `Steps.texture` that show when a source sounds: the envelope's shape and the tonality, the size and
# spread across bands of fast and of slower changes, and the size and skewness of the fastest.
_TIMING_STATISTICS = [0, 1, 3, 4, 5, 6, 10, 13, 22, 25, 34, 35]
_LEAST_CHANGE = -8  # of a step's level beside the window's
_PAUSE_STEPS, _FLOOR_STEPS = 4, 2  # how far a step looks to each side for the loudest step, and for the mean floor


class Features(NamedTuple):
    """Of a batch of windows."""

    window: FloatArray  # (windows, bands, features)
    steps: FloatArray  # (windows, steps, bands, features)


def features_of(windows: Sequence[Steps]) -> Features:
    """The features of windows of WINDOW_STEPS steps each."""
    power, low_power, envelope, ripple, texture = (np.array(own) for own in zip(*windows, strict=True))
    mean_power = power.mean(axis=1)
    reference = np.log(reference_power(mean_power))[:, None, None]
    level, low_level = (np.maximum(np.log(own) - reference, _LEAST_LEVEL) for own in (power, low_power))
    envelope = np.maximum(envelope - reference[..., None], _LEAST_LEVEL)
    mean = np.maximum(np.log(mean_power[:, None]) - reference, _LEAST_LEVEL)
    total = mean_power.sum(axis=1)[:, None, None]
    # The quieter half of each step follows a steady source, such as the gusts of wind, under one that comes and goes.
    floor = np.sort(envelope, axis=2)[:, :, : envelope.shape[2] // 2].mean(axis=2)
    envelope = envelope.reshape(len(power), -1, power.shape[2])

    levels = _joined([mean, *_spectrum(envelope, mean), np.sqrt(mean_power[:, None] / total), *_drift(floor)])
    whole = [  # the same in every band
        np.log(total) - reference,
        np.log(low_power.mean(axis=1)[..., None] / total + 1e-5),
        np.log(low_level.std(axis=1)[..., None] + 0.05),
    ]
    tones = np.log(ripple.mean(axis=1) ** 2 @ BINS_TO_BANDS.T + 0.003)[:, None]
    usual = texture.mean(axis=1)
    window = [levels, *whole, tones, (level - mean).mean(axis=1, keepdims=True), usual]
    window.append(modulation(envelope, scales=_SLOW_SCALES))

    level, floor = np.maximum(level - mean, _LEAST_CHANGE), floor - floor.mean(axis=1, keepdims=True)
    around = [level, floor]
    for side in (-1, 1):
        around += [_beside(level, side, _PAUSE_STEPS).max(axis=2), _beside(floor, side, _FLOOR_STEPS).mean(axis=2)]
    usual = usual[:, None, _TIMING_STATISTICS]
    steps = [np.stack(around, axis=2), texture[:, :, _TIMING_STATISTICS] - usual, usual, levels[:, None]]
    return Features(_joined(window).swapaxes(-1, -2), _joined(steps).swapaxes(-1, -2))


def _joined(parts: Sequence[FloatArray]) -> FloatArray:
    """Concatenate along the last axis but one, which is the features'. The other axes are broadcast to the first's."""
    *before, _, bands = parts[0].shape
    return np.concatenate([np.broadcast_to(part, (*before, part.shape[-2], bands)) for part in parts], axis=-2)


def _spectrum(envelope: FloatArray, mean: FloatArray) -> list[FloatArray]:
    """Three quantiles of each band's level, the gaps between all six, and the contrast of the floor and the mean."""
    places = (_QUANTILES * envelope.shape[1]).astype(int)
    quantiles = np.sort(envelope.swapaxes(1, 2))[..., places].swapaxes(1, 2)
    contrast = np.arcsinh(np.hstack([quantiles[:, 1:2], mean]) @ CONTRAST.T)
    return [quantiles[:, [0, 2, -1]], np.log(np.diff(quantiles, axis=1) + 0.05), contrast]


def _drift(floor: FloatArray) -> list[FloatArray]:
    """The log variance of each band's floor over the steps, and its correlation from one step to the next."""
    floor = floor - floor.mean(axis=1, keepdims=True)
    variance = (floor**2).mean(axis=1, keepdims=True) + 1e-3
    return [np.log(variance), (floor[:, 1:] * floor[:, :-1]).mean(axis=1, keepdims=True) / variance]


def _beside(values: FloatArray, side: int, count: int) -> FloatArray:
    """The `count` steps before or after each, shape (windows, steps, count, bands), with the window's ends repeated."""
    return values[:, np.clip(np.arange(WINDOW_STEPS)[:, None] + side * np.arange(1, count + 1), 0, WINDOW_STEPS - 1)]
