"""Sound and pictures as text, to go inside the page."""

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


@dataclass(frozen=True)
class Axes:
    """Seconds from the left edge, and Hz, as positions in a picture."""

    seconds: float
    top_hz: float
    width: int
    height: int

    def points(self, time_s: FloatArray, frequency_hz: FloatArray) -> str:
        xs, ys = time_s / self.seconds * self.width, (1 - frequency_hz / self.top_hz) * self.height
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        step = next(
            step for step in (200, 500, 1000, 2000, 5000, 20_000, 100_000) if self.top_hz / step <= self.height / 25
        )
        return [
            ((1 - hz / self.top_hz) * self.height, f"{hz / 1000:g}")
            for hz in range(step, int(0.97 * self.top_hz), step)
        ]


def sound_address(samples: FloatArray, settings: DetectSettings) -> str:
    """The loudest channel at a comfortable level, as MP3, which every browser plays."""
    channel = samples[:, samples.std(axis=0).argmax()]
    sample_rate_hz = 24_000 if settings.max_hz <= 12_000 else 48_000
    channel = soxr.resample(np.append(channel - channel.mean(), np.zeros(64)), settings.sample_rate_hz, sample_rate_hz)
    fade = np.minimum(1, np.arange(len(channel)) / (0.01 * sample_rate_hz))
    encoded = io.BytesIO()
    soundfile.write(
        encoded, 0.5 * channel / (np.abs(channel).max() + 1e-12) * fade * fade[::-1], sample_rate_hz, format="MP3"
    )
    return _address("audio/mpeg", encoded)


def spectrogram_address(samples: FloatArray, sample_rate_hz: int, axes: Axes) -> str:
    level_db = spectrogram(samples, sample_rate_hz, columns=axes.width)[0]
    level_db = level_db[: round(axes.top_hz / (sample_rate_hz / 2) * (len(level_db) - 1)) + 1]
    encoded = io.BytesIO()
    imsave(encoded, level_db, vmin=-RANGE_DB, vmax=0, cmap="gray_r", origin="lower", format="jpeg")
    return _address("image/jpeg", encoded)


def _address(kind: str, content: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
