"""Audio excerpts and spectrograms as data URLs, so that the page needs no other file."""

import base64
import io
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
from matplotlib.image import imsave

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.report.plots.spectrogram import RANGE_DB, spectrogram

_TICK_STEPS_HZ = (200, 500, 1000, 2000, 5000, 20_000, 100_000)
_MIN_TICK_GAP_PX = 25
_TOP_TICK = 0.97  # of the picture's height; a higher label would be cut off
_LOW_RATE_HZ, _HIGH_RATE_HZ = 24_000, 48_000  # of excerpts: the lower one if it holds the analysed band
_PEAK = 0.5  # of full scale
_FADE_S = 0.01  # at each end, against clicks
_PADDING_SAMPLES = 64  # so that even the shortest excerpt has samples after resampling


@dataclass(frozen=True)
class Axes:
    """The scales of a picture that spans `seconds` across, and 0 to `top_hz` upwards."""

    seconds: float
    top_hz: float
    width: int  # pixels
    height: int

    def points(self, time_s: FloatArray, frequency_hz: FloatArray) -> str:
        """SVG coordinates, as "x,y x,y ...", of times from the left edge and their frequencies."""
        xs, ys = time_s / self.seconds * self.width, (1 - frequency_hz / self.top_hz) * self.height
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The y coordinate and the label in kHz of each frequency tick."""
        step = next(step for step in _TICK_STEPS_HZ if self.top_hz / step <= self.height / _MIN_TICK_GAP_PX)
        return [
            ((1 - hz / self.top_hz) * self.height, f"{hz / 1000:g}")
            for hz in range(step, int(_TOP_TICK * self.top_hz), step)
        ]


def sound_url(samples: FloatArray, settings: DetectSettings) -> str:
    """The data URL of an MP3 of the loudest channel, normalised. Every browser plays MP3.

    `samples` have shape (samples, channels), at the settings' sample rate.
    """
    channel = samples[:, samples.std(axis=0).argmax()]
    sample_rate_hz = _LOW_RATE_HZ if settings.max_hz <= _LOW_RATE_HZ / 2 else _HIGH_RATE_HZ
    padded = np.append(channel - channel.mean(), np.zeros(_PADDING_SAMPLES))
    channel = soxr.resample(padded, settings.sample_rate_hz, sample_rate_hz)
    fade = np.minimum(1, np.arange(len(channel)) / (_FADE_S * sample_rate_hz))
    encoded = io.BytesIO()
    soundfile.write(
        encoded, _PEAK * channel / (np.abs(channel).max() + 1e-12) * fade * fade[::-1], sample_rate_hz, format="MP3"
    )
    return _data_url("audio/mpeg", encoded)


def spectrogram_url(samples: FloatArray, sample_rate_hz: int, axes: Axes) -> str:
    """The data URL of a JPEG spectrogram of samples of shape (samples, channels), from 0 Hz to the axes' top."""
    level_db = spectrogram(samples, sample_rate_hz, columns=axes.width)[0]
    level_db = level_db[: round(axes.top_hz / (sample_rate_hz / 2) * (len(level_db) - 1)) + 1]
    return picture_url(level_db, white_db=-RANGE_DB, black_db=0)


def picture_url(level_db: FloatArray, *, white_db: float, black_db: float) -> str:
    """The data URL of a grey JPEG of levels with shape (bins, columns), with the lowest bin at the bottom."""
    encoded = io.BytesIO()
    imsave(encoded, level_db, vmin=white_db, vmax=black_db, cmap="gray_r", origin="lower", format="jpeg")
    return _data_url("image/jpeg", encoded)


def _data_url(kind: str, content: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
