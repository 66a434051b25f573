"""Figures of transcribed song: syllables under their spectrogram, and the transitions between types."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from birdhmm.annotation.repertoire import PAUSE, Repertoire
from birdhmm.annotation.syllables import Syllable, label_order
from birdhmm.core.arrays import FloatArray
from birdhmm.report.plots import counts_figure, new_figure, plain
from birdhmm.report.plots.spectrogram import draw_spectrogram

_COLOURS = colormaps["tab20"](np.r_[0:20:2, 1:20:2])  # the strong ones first
_MAX_LABELS = 150  # in a row; more could not be read


def transcription_figure(
    samples: FloatArray,
    start_s: float,
    sample_rate_hz: int,
    rows: Sequence[tuple[str, Sequence[Syllable]]],
    *,
    title: str,
) -> Figure:
    """A spectrogram, and under it a named row of bars for each transcription. A label has one colour in all rows.

    `samples` have shape (samples, channels), and begin `start_s` into the file.
    """
    end_s = start_s + len(samples) / sample_rate_hz
    labels = sorted({syllable.label for _, syllables in rows for syllable in syllables}, key=label_order)
    figure = new_figure(14, 3.6 + 0.75 * len(rows))
    top, *strips = figure.subplots(1 + len(rows), sharex=True, height_ratios=[7, *[1] * len(rows)])
    draw_spectrogram(top, samples, start_s, sample_rate_hz=sample_rate_hz)
    top.set(title=plain(title), xlim=(start_s, end_s))
    for axes, (name, syllables) in zip(strips, rows, strict=True):
        shown = [own for own in syllables if own.end_s > start_s and own.start_s < end_s]
        colours = [_COLOURS[labels.index(own.label) % len(_COLOURS)] for own in shown]
        axes.broken_barh([(own.start_s, own.end_s - own.start_s) for own in shown], (0.55, 0.45), facecolors=colours)
        for own in shown if len(shown) <= _MAX_LABELS else ():
            axes.text((own.start_s + own.end_s) / 2, 0.25, plain(own.label), ha="center", va="center", clip_on=True)
        axes.set(ylim=(0, 1), yticks=[])
        axes.set_title(plain(name), loc="left", fontsize=9, pad=2)
    strips[-1].set_xlabel("Time (s)")
    return figure


def transitions_figure(repertoire: Repertoire) -> Figure:
    """The transition matrix, labelled by counts and shaded by their share of the row."""
    names = [*repertoire.labels, PAUSE]
    figure, axes = counts_figure(repertoire.transitions, names, names)
    axes.set(xlabel="Next syllable", ylabel="Syllable", title=f"Transitions of {repertoire.counts.sum()} syllables")
    return figure
