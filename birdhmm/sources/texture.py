"""The networks' inputs: the texture of each mel band over a window, and at each step. None depends on level."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from birdhmm.core.arrays import FloatArray, single
from birdhmm.sources.bands import BANDS_APART, CONTRAST, FINE_BANDS, reference_power
from birdhmm.sources.modulation import modulation
from birdhmm.sources.steps import BINS_TO_BANDS, WINDOW_STEPS, Steps

_LEAST_LEVEL = -16  # the natural log of power, 70 dB under the reference
_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.92, 0.99])  # of each band's level over the window
_SLOW_SCALES = 5  # of modulation, from 31 ms to half a second
# The statistics of `Steps.texture` that show when a source sounds: the envelope's shape and the tonality, the size and
# spread across bands of fast and of slower changes, and the size and skewness of the fastest.
_TIMING_STATISTICS = [0, 1, 3, 4, 5, 6, 10, 13, 22, 25, 34, 35]
_LOUD_STATISTICS = [0, 1, 2, 3, 5, 6, 7, *range(9, 16), 22, 25, *range(34, 38)]  # those that are also taken where loud
_NEAR = single((BANDS_APART >= 2) & (BANDS_APART <= 5))  # closer bands share frequencies
_NEAR /= _NEAR.sum(axis=1, keepdims=True)
_LEAST_GUST, _GUST_LAGS = 0.01, (1, 3)  # a covariance of log power that counts as small; lags in quarters of a second
_PART_OF_BAND = (FINE_BANDS.centres_hz > 1600).astype(int)  # of `harmonicity.PARTS`
_QUARTILE_TO_MEAN = 1.25  # of the power of steady noise
_AROUND_UNDER_OVER = single([BANDS_APART <= 4, np.tri(FINE_BANDS.count).T, np.tri(FINE_BANDS.count)])
_LEAST_CHANGE = -8  # of a step's level beside the window's
_PAUSE_STEPS, _FLOOR_STEPS = 4, 2  # how far a step looks to each side for the loudest step, and for the mean floor


class Features(NamedTuple):
    """Of a batch of windows."""

    window: FloatArray  # (windows, bands, features)
    steps: FloatArray  # (windows, steps, bands, features)


def features_of(windows: Sequence[Steps]) -> Features:
    """The features of windows of WINDOW_STEPS steps each."""
    power, low_power, envelope, ripple, texture, pitch = (np.array(own) for own in zip(*windows, strict=True))
    mean_power = power.mean(axis=1)
    reference = np.log(reference_power(mean_power))[:, None, None]
    level, low_level = (np.maximum(np.log(own) - reference, _LEAST_LEVEL) for own in (power, low_power))
    envelope = np.maximum(envelope - reference[..., None], _LEAST_LEVEL)
    mean = np.maximum(np.log(mean_power[:, None]) - reference, _LEAST_LEVEL)
    total = mean_power.sum(axis=1)[:, None, None]
    envelope = envelope.reshape(len(power), -1, power.shape[2])
    floor = _floor(envelope, WINDOW_STEPS)

    quantiles = np.sort(envelope.swapaxes(1, 2))[..., (_QUANTILES * envelope.shape[1]).astype(int)].swapaxes(1, 2)
    levels = _joined([mean, *_spectrum(quantiles, mean), np.sqrt(mean_power[:, None] / total), *_drift(floor)])
    whole = [  # the same in every band
        np.log(total) - reference,
        np.log(low_power.mean(axis=1)[..., None] / total + 1e-5),
        np.log(low_level.std(axis=1)[..., None] + 0.05),
    ]
    tones = np.log(ripple.mean(axis=1) ** 2 @ BINS_TO_BANDS.T + 0.003)[:, None]
    usual = texture.mean(axis=1)
    window = [levels, *whole, tones, (level - mean).mean(axis=1, keepdims=True), usual]
    window += [
        modulation(envelope, scales=_SLOW_SCALES),
        *_gusts(envelope),
        _harmonics(pitch),
        *_shares(quantiles[:, 1:2], mean),
    ]
    # In the steps where a band is loud, its texture is that of a sound that comes and goes, and not of the steady one.
    loudness = power[:, :, None] / power.sum(axis=1)[:, None, None]
    window.append((loudness * texture[:, :, _LOUD_STATISTICS]).sum(axis=1) - usual[:, _LOUD_STATISTICS])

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


def _spectrum(quantiles: FloatArray, mean: FloatArray) -> list[FloatArray]:
    """Three quantiles of each band's level, the gaps between all six, and the contrast of the floor and the mean."""
    contrast = np.arcsinh(np.hstack([quantiles[:, 1:2], mean]) @ CONTRAST.T)
    return [quantiles[:, [0, 2, -1]], np.log(np.diff(quantiles, axis=1) + 0.05), contrast]


def _floor(envelope: FloatArray, pieces: int) -> FloatArray:
    """The mean level of the quieter half of each piece, which follows a steady source under one that comes and goes."""
    ranked = np.sort(envelope.reshape(len(envelope), pieces, -1, envelope.shape[2]), axis=2)
    return ranked[:, :, : ranked.shape[2] // 2].mean(axis=2)


def _gusts(envelope: FloatArray) -> list[FloatArray]:
    """How each band's floor rises and falls with those near it, as in wind. Steady noise varies in each band alone.

    The covariance and correlation are taken of the floor's changes, of its dips, and of the floor. Last comes the
    autocorrelation of the nearby floor.
    """
    floor, found = _floor(envelope, 2 * WINDOW_STEPS), []
    dips = np.minimum(floor, np.sort(floor, axis=1)[:, WINDOW_STEPS, None])
    for series in (np.diff(floor, axis=1), dips, floor):
        own = series - series.mean(axis=1, keepdims=True)
        near = own @ _NEAR.T
        both, spread = _mean_product(own, near), _mean_product(near, near)
        found += [np.arcsinh(both / _LEAST_GUST), both / np.sqrt(_mean_product(own, own) * spread + 1e-8)]
    return found + [_mean_product(near[:, lag:], near[:, :-lag]) / (spread + 1e-4) for lag in _GUST_LAGS]


def _mean_product(a: FloatArray, b: FloatArray) -> FloatArray:
    return (a * b).mean(axis=1, keepdims=True)


def _harmonics(harmonicity: FloatArray) -> FloatArray:
    """Its median and a high quantile over the window. Each band takes those of its own part of the spectrum."""
    ranked = np.sort(harmonicity.reshape(len(harmonicity), -1, *harmonicity.shape[3:]), axis=1)
    chosen = ranked[:, (_QUANTILES[[2, 4]] * ranked.shape[1]).astype(int)].swapaxes(2, 3)
    return chosen.reshape(len(ranked), -1, ranked.shape[2])[..., _PART_OF_BAND]


def _shares(quartile: FloatArray, mean: FloatArray) -> list[FloatArray]:
    """The root of the share of all power that is steady, and that is not: near each band, under it and over it."""
    power = np.exp(mean)
    steady = np.minimum(np.exp(quartile) * _QUARTILE_TO_MEAN, power)
    parts = np.hstack([steady, power - steady]) / power.sum(axis=2, keepdims=True)
    return [np.sqrt(parts @ bands) for bands in _AROUND_UNDER_OVER]


def _drift(floor: FloatArray) -> list[FloatArray]:
    """The log variance of each band's floor over the steps, and its correlation from one step to the next."""
    floor = floor - floor.mean(axis=1, keepdims=True)
    variance = _mean_product(floor, floor) + 1e-3
    return [np.log(variance), _mean_product(floor[:, 1:], floor[:, :-1]) / variance]


def _beside(values: FloatArray, side: int, count: int) -> FloatArray:
    """The `count` steps before or after each, shape (windows, steps, count, bands), with the window's ends repeated."""
    return values[:, np.clip(np.arange(WINDOW_STEPS)[:, None] + side * np.arange(1, count + 1), 0, WINDOW_STEPS - 1)]
