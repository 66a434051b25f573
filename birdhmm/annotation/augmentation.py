"""Copies of training audio as another day or microphone might give it: with noise, echo and other colours."""

from functools import cache

import numpy as np
from scipy.ndimage import convolve1d

from birdhmm.annotation.features import BANDS, FRAME_RATE_HZ, band_powers, sample_rate_for
from birdhmm.core.arrays import FloatArray, single
from birdhmm.core.config import AnnotatorSettings

_PIECE_FRAMES = 2 * FRAME_RATE_HZ  # each piece of a copy has its own conditions
_NOISE_DB = (-5, 15)  # the range of the added noise, over the recording's own floor
_NOISE_COLOUR_DB, _COLOUR_DB, _LEVEL_DB = 4.5, 2.2, 3.5  # deviations of the noise's spectrum, the copy's, and its level
_ECHO_DB, _ECHO_DECAY_S = (-40, -5), (0.005, 0.03)  # ranges: its energy beside the sound's, and its time constant
_ECHO_FRAMES = 32
_CURVES = np.cos(np.pi * np.outer(np.linspace(0, 1, BANDS), [1, 2, 3])) / np.sqrt(3)  # of which a spectrum is made


def noisy_copy(rng: np.random.Generator, ratios: FloatArray, settings: AnnotatorSettings) -> FloatArray:
    """A copy of band powers from `over_floor`, frame for frame, and again relative to its own floor."""

    def spectrum(deviation_db: float) -> FloatArray:
        return 10 ** (_CURVES @ rng.normal(0, deviation_db, _CURVES.shape[1]) / 10)

    pieces = []
    for piece in np.split(ratios, range(_PIECE_FRAMES, len(ratios), _PIECE_FRAMES)):
        noise = 10 ** (rng.uniform(*_NOISE_DB) / 10) * spectrum(_NOISE_COLOUR_DB)
        gain = 10 ** (rng.normal(0, _LEVEL_DB) / 10) * spectrum(_COLOUR_DB) / np.exp(np.log1p(noise).mean())
        hiss = np.roll(_white_noise(settings), rng.integers(_PIECE_FRAMES), axis=0)[: len(piece)]
        pieces.append(single(gain * (piece + _echo(rng, piece) + noise * hiss)))
    return np.concatenate(pieces)


def _echo(rng: np.random.Generator, ratios: FloatArray) -> FloatArray:
    """The power of a reverberation that decays exponentially."""
    response = np.exp(-np.arange(_ECHO_FRAMES) / FRAME_RATE_HZ / rng.uniform(*_ECHO_DECAY_S))
    response *= 10 ** (rng.uniform(*_ECHO_DB) / 10) / response.sum()
    return convolve1d(ratios, response, axis=0, mode="constant", origin=-_ECHO_FRAMES // 2)


@cache
def _white_noise(settings: AnnotatorSettings) -> FloatArray:
    """The band powers of _PIECE_FRAMES of white noise, with a mean of 1."""
    samples = np.random.default_rng(0).normal(size=(_PIECE_FRAMES * sample_rate_for(settings) // FRAME_RATE_HZ, 1))
    [powers] = band_powers([samples], settings)
    return powers / powers.mean()
