"""Figures of the matcher: a species' HMMs, and one of them aligned with the sound that it matched."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import DetectSettings
from birdhmm.frontend.snr import slice_seconds, snr_frequency_of
from birdhmm.report.plots import new_figure, plain
from birdhmm.report.plots.spectrogram import draw_spectrogram
from birdhmm.species.matcher.explanation import Trace
from birdhmm.species.matcher.model import PhraseHmm

_HMM_COLOUR, _EVENT_COLOUR = "#e66100", "#1b9e77"
_HMMS_A_ROW = 4
_TOP = 1.4  # the top of the frequency axis, as a multiple of the HMM's highest frequency


@dataclass(frozen=True)
class Panel:
    """One spectrogram of `match_figure`, with the HMM to draw over it."""

    title: str
    samples: FloatArray | None  # (samples, channels); None if the audio cannot be read
    start_s: float  # of the samples, in their file
    trace: Trace
    box: tuple[float, float, float, float] | None = None  # an event's start, end, low and high


def match_figure(panels: Sequence[Panel], span_s: float, sample_rate_hz: int) -> Figure:
    """A spectrogram `span_s` long for each panel. Lines divide the HMM's states, and dots mark its means' peaks."""
    figure = new_figure(11, 3.4 * len(panels))
    top_khz = min(sample_rate_hz / 2000, max(_TOP * panel.trace.high_hz for panel in panels) / 1000)
    for axes, panel in zip(figure.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True):
        trace = panel.trace
        if panel.samples is not None:
            draw_spectrogram(axes, panel.samples, panel.start_s, sample_rate_hz=sample_rate_hz)
        axes.vlines(trace.edges_s, trace.low_hz / 1000, trace.high_hz / 1000, _HMM_COLOUR, linewidth=0.6, alpha=0.6)
        axes.scatter(trace.ridges[:, 0], trace.ridges[:, 1] / 1000, 7, _HMM_COLOUR, linewidths=0, alpha=0.8)
        if panel.box:
            start_s, end_s, low_hz, high_hz = panel.box
            size = end_s - start_s, (high_hz - low_hz) / 1000
            axes.add_patch(Rectangle((start_s, low_hz / 1000), *size, fill=False, color=_EVENT_COLOUR, linewidth=1.2))
        axes.set(title=plain(panel.title), xlabel="Time (s)", ylabel="Frequency (kHz)")
        axes.set(xlim=(panel.start_s, panel.start_s + span_s), ylim=(0, top_khz))
    return figure


def matcher_figure(species: str, hmms: Sequence[PhraseHmm], settings: DetectSettings) -> Figure:
    """The means of each of a species' HMMs, drawn as a spectrogram."""
    rows = ceil(len(hmms) / _HMMS_A_ROW)
    figure = new_figure(12, 0.6 + 2 * rows)
    figure.suptitle(plain(f"{species}: the means of the matcher's HMMs"))
    for number, hmm in enumerate(hmms, 1):
        axes = figure.add_subplot(rows, _HMMS_A_ROW, number)
        times_s = np.arange(hmm.slices + 1) * slice_seconds(settings)
        edges_khz = snr_frequency_of(hmm.low_band + np.arange(hmm.bands + 1) - 0.5, settings) / 1000
        axes.pcolormesh(times_s, edges_khz, hmm.picture, cmap="gray_r", vmin=0)
        axes.set_title(f"{number}: weight {hmm.weight:.2f}, agreement {hmm.agreement:.1f}", fontsize=9)
    figure.supxlabel("Time (s)")
    figure.supylabel("Frequency (kHz)")
    return figure
