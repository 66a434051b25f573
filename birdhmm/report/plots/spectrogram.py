"""A spectrogram, and the tracks found in it."""

import numpy as np
import scipy.fft
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.report.plots.style import new_figure, plain

_COLUMNS = 3000
RANGE_DB = 60


def tracks_figure(
    samples: FloatArray, start_s: float, tracked: AnalysedRecording, settings: DetectSettings, *, title: str
) -> Figure:
    """`samples`, shape (samples, channels), begin `start_s` into the file. Neighbouring tracks differ in colour."""
    tracks, rate = tracked.tracks, settings.sample_rate_hz
    points = np.column_stack([tracked.recording.start_s + tracks.times_s(settings), tracks.frequency_hz / 1000])
    end_s = start_s + len(samples) / rate
    lines = [line for line in np.split(points, tracks.offsets[1:-1]) if len(line)]
    lines = [line for line in lines if line[-1, 0] >= start_s and line[0, 0] <= end_s]
    top_khz = max([10.0, *(1.15 * line[:, 1].max() for line in lines)])

    figure = new_figure(13, 7)
    above, below = figure.subplots(2, sharex=True, sharey=True)
    for axes, opacity in ((above, 1.0), (below, 0.3)):
        draw_spectrogram(axes, samples, start_s, sample_rate_hz=rate, opacity=opacity)
    below.add_collection(LineCollection(lines, colors=colormaps["Dark2"](np.arange(7)), linewidths=1.8))
    above.set_title(plain(title))
    below.set_title(f"{len(lines)} frequency tracks")
    below.set(xlabel="Time (s)", xlim=(start_s, end_s))
    below.set_ylim(0, min(top_khz, rate / 2000, tracked.recording.sample_rate_hz / 2000))
    return figure


def spectrogram(samples: FloatArray, sample_rate_hz: int, *, columns: int) -> tuple[FloatArray, int]:
    """Decibels under the loudest, shape (bins, frames), and the hop. Hann windows of 10 ms; all channels added."""
    size = 2 ** round(np.log2(sample_rate_hz / 100))
    hop = max(size // 16, len(samples) // columns)
    padded = np.pad(samples - samples.mean(axis=0), ((size // 2, size // 2), (0, 0)))
    power = (np.abs(scipy.fft.rfft(sliding_window_view(padded, size, axis=0)[::hop] * np.hanning(size))) ** 2).sum(
        axis=1
    )
    level_db = 10 * np.log10(power + 1e-20).T
    return level_db - max(level_db[len(level_db) // 32 :].max(), -100), hop  # rumble should not set the scale


def draw_spectrogram(
    axes: Axes, samples: FloatArray, start_s: float, *, sample_rate_hz: int, opacity: float = 1
) -> None:
    level_db, hop = spectrogram(samples, sample_rate_hz, columns=_COLUMNS)
    half_s, half_khz = hop / sample_rate_hz / 2, sample_rate_hz / (len(level_db) - 1) / 4000
    end_s = start_s + (2 * level_db.shape[1] - 1) * half_s
    extent = (start_s - half_s, end_s, -half_khz, sample_rate_hz / 2000 + half_khz)
    axes.imshow(level_db, "gray_r", origin="lower", aspect="auto", extent=extent, vmin=-RANGE_DB, vmax=0, alpha=opacity)
    axes.set_ylabel("Frequency (kHz)")
