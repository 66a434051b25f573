"""A spectrogram above the sources that each table places in it."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from birdhmm.core.arrays import FloatArray
from birdhmm.report.plots.spectrogram import draw_spectrogram
from birdhmm.report.plots.style import new_figure, plain
from birdhmm.sources.activity import Stretch
from birdhmm.sources.bands import SAMPLE_RATE_HZ


def sources_figure(
    samples: FloatArray, start_s: float, answers: Mapping[str, Sequence[Stretch]], *, title: str
) -> Figure:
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
