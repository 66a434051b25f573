"""Spectrograms for display, alone or with frequency tracks or active sources."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy.fft
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import convolve1d

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.report.plots import new_figure, plain
from birdhmm.sources.activity import Stretch
from birdhmm.sources.bands import SAMPLE_RATE_HZ

RANGE_DB = 60  # from black to white
_COLUMNS = 3000  # about how many frames a figure shows, at most
_WINDOW_S = 0.01  # rounded to a power of two samples
_MAX_OVERLAP = 16  # frames that cover one sample
_RUMBLE_FRACTION = 32  # the lowest 1/32 of the band does not set the scale
_MIN_PEAK_DB = -100  # a quieter peak is not scaled up to black, so that silence stays white
_LEAST_CONTRAST_DB, _BLACK_QUANTILE = 10.0, 0.9995  # over the noise, black is this many dB, or this quantile if higher
_SMOOTHING = np.full(5, 0.2)  # of power over frames, about two pixels, which evens out the noise
_MIN_TOP_KHZ, _TOP = 10.0, 1.15  # the frequency axis reaches this high, and this multiple of the highest track


def tracks_figure(
    samples: FloatArray, start_s: float, tracked: AnalysedRecording, settings: DetectSettings, *, title: str
) -> Figure:
    """A spectrogram, and below it the same with its frequency tracks. Neighbouring tracks differ in colour.

    `samples` have shape (samples, channels) at the settings' rate, and begin `start_s` into the file.
    """
    tracks, rate = tracked.tracks, settings.sample_rate_hz
    points = np.column_stack([tracked.recording.start_s + tracks.times_s(settings), tracks.frequency_hz / 1000])
    end_s = start_s + len(samples) / rate
    lines = [line for line in np.split(points, tracks.offsets[1:-1]) if len(line)]
    lines = [line for line in lines if line[-1, 0] >= start_s and line[0, 0] <= end_s]
    top_khz = max([_MIN_TOP_KHZ, *(_TOP * line[:, 1].max() for line in lines)])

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
    """Levels in dB relative to the peak, shape (bins, frames), and the hop in samples.

    `samples` have shape (samples, channels), and the channels' powers are added. Windows are Hann, and the hop gives
    about `columns` frames at most.
    """
    size = 2 ** round(np.log2(sample_rate_hz * _WINDOW_S))
    hop = max(size // _MAX_OVERLAP, len(samples) // columns)
    padded = np.pad(samples - samples.mean(axis=0), ((size // 2, size // 2), (0, 0)))
    frames = sliding_window_view(padded, size, axis=0)[::hop] * np.hanning(size)
    power = (np.abs(scipy.fft.rfft(frames)) ** 2).sum(axis=1)
    level_db = 10 * np.log10(power + 1e-20).T
    return level_db - max(level_db[len(level_db) // _RUMBLE_FRACTION :].max(), _MIN_PEAK_DB), hop


def draw_spectrogram(
    axes: Axes,
    samples: FloatArray,
    start_s: float,
    *,
    sample_rate_hz: int,
    opacity: float = 1,
    over_noise: bool = False,
) -> None:
    """Draw the spectrogram of samples that begin at `start_s`, on axes of seconds and kHz.

    With `over_noise`, each frequency's median level is white, so that a distant bird shows above wind and traffic.
    """
    level_db, hop = spectrogram(samples, sample_rate_hz, columns=_COLUMNS)
    low_db, high_db = -RANGE_DB, 0.0
    if over_noise:
        level_db = 10 * np.log10(convolve1d(10 ** (level_db / 10), _SMOOTHING))
        level_db = level_db - np.maximum(np.median(level_db, axis=1, keepdims=True), -RANGE_DB)
        low_db, high_db = 0, max(_LEAST_CONTRAST_DB, float(np.quantile(level_db, _BLACK_QUANTILE)))
    half_s, half_khz = hop / sample_rate_hz / 2, sample_rate_hz / (len(level_db) - 1) / 4000
    end_s = start_s + (2 * level_db.shape[1] - 1) * half_s
    extent = (start_s - half_s, end_s, -half_khz, sample_rate_hz / 2000 + half_khz)
    axes.imshow(
        level_db, "gray_r", origin="lower", aspect="auto", extent=extent, vmin=low_db, vmax=high_db, alpha=opacity
    )
    axes.set_ylabel("Frequency (kHz)")


def sources_figure(
    samples: FloatArray, start_s: float, answers: Mapping[str, Sequence[Stretch]], *, title: str
) -> Figure:
    """A spectrogram above a chart of active sources for each table in `answers`, which are keyed by title.

    `samples` have shape (samples, channels) at the source models' rate, and begin `start_s` into the file.
    """
    names = sorted({name for stretches in answers.values() for part in stretches for name in part.sources})
    end_s, height = start_s + len(samples) / SAMPLE_RATE_HZ, 0.5 + 0.22 * len(names)
    figure = new_figure(11, 3.4 + height * len(answers))
    top, *rows = figure.subplots(1 + len(answers), sharex=True, height_ratios=[3.5, *[height] * len(answers)])
    draw_spectrogram(top, samples, start_s, sample_rate_hz=SAMPLE_RATE_HZ)
    top.set(title=plain(title), xlim=(start_s, end_s))
    for axes, (label, stretches) in zip(rows, answers.items(), strict=True):
        for row, name in enumerate(names):
            bars = [(part.start_s, min(part.end_s, end_s) - part.start_s) for part in stretches if name in part.sources]
            axes.broken_barh(bars, (row - 0.4, 0.8), facecolor=f"C{row}", linewidth=0)
        axes.set_yticks(range(len(names)), [plain(name) for name in names])
        axes.set_ylim(max(1, len(names)) - 0.5, -0.5)
        axes.set_title(plain(label), loc="left", fontsize=10)
    rows[-1].set_xlabel("Time (s)")
    return figure
