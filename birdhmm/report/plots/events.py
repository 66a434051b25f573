"""A spectrogram with the boxes of events."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from birdhmm.core.arrays import FloatArray
from birdhmm.core.intervals import Box
from birdhmm.report.plots import new_figure, plain
from birdhmm.report.plots.spectrogram import draw_spectrogram

_MOST_CAPTIONS, _MOST_IN_LEGEND = 40, 12  # more would hide the sound
_LEAST_TOP_KHZ, _OVER_BOXES = 8.0, 1.25  # the frequency axis reaches this high, and this multiple of the highest box
_GREY = "#56636a"
_WIDTH_IN, _CHARACTERS_ACROSS, _LINE_PT = 13, 190, 12  # of the figure, and of captions


@dataclass(frozen=True)
class DrawnEvent(Box):
    """An event's box, and what is written on it."""

    species: str  # which gives its colour; empty for one that is unknown or rejected
    caption: str


def events_figure(
    samples: FloatArray, start_s: float, sample_rate_hz: int, events: Sequence[DrawnEvent], *, title: str
) -> Figure:
    """The spectrogram of samples of shape (samples, channels) that begin at `start_s`, with a box for each event.

    Events come in order of importance, as only the first get captions. Those with no species are grey and dashed.
    """
    figure, end_s = new_figure(_WIDTH_IN, 5), start_s + len(samples) / sample_rate_hz
    axes = figure.subplots()
    draw_spectrogram(axes, samples, start_s, sample_rate_hz=sample_rate_hz, over_noise=True)
    top_khz = min(sample_rate_hz / 2000, max([_LEAST_TOP_KHZ, *(_OVER_BOXES * e.high_hz / 1000 for e in events)]))
    palette = colormaps["tab10"]([0, 1, 2, 3, 4, 5, 6, 8, 9])  # without its grey
    names = sorted({event.species for event in events} - {""})
    colours = {name: palette[number % len(palette)] for number, name in enumerate(names)}
    written: list[tuple[float, float, int]] = []  # each caption's left, right and line
    for event in events:
        left_s, high_khz = max(event.start_s, start_s), min(event.high_hz / 1000, top_khz)
        colour, style = colours.get(event.species, _GREY), "-" if event.species else "--"
        size = min(event.end_s, end_s) - left_s, high_khz - event.low_hz / 1000
        axes.add_patch(Rectangle((left_s, event.low_hz / 1000), *size, fill=False, ec=colour, ls=style, lw=1.5))
        if event.caption and len(written) < _MOST_CAPTIONS:
            width_s = (len(event.caption) + 2) * (end_s - start_s) / _CHARACTERS_ACROSS
            at_s = max(start_s, min(left_s, end_s - width_s))
            taken = {line for a, b, line in written if a < at_s + width_s and at_s < b}
            written.append((at_s, at_s + width_s, line := min(set(range(len(taken) + 1)) - taken)))
            axes.annotate(
                plain(event.caption),
                (at_s, top_khz),
                (2, -3 - _LINE_PT * line),
                textcoords="offset points",
                va="top",
                color=colour,
                fontsize=8,
                bbox={"facecolor": "white", "alpha": 0.85, "pad": 1, "linewidth": 0},
            )
    keys = [Patch(fill=False, ec=colours[name], lw=1.5) for name in names[:_MOST_IN_LEGEND]]
    labels = [plain(name) for name in names[:_MOST_IN_LEGEND]]
    if not all(event.species for event in events):
        keys, labels = [*keys, Patch(fill=False, ec=_GREY, ls="--")], [*labels, "unknown or rejected"]
    if keys:
        figure.legend(keys, labels, loc="outside lower center", ncols=min(len(keys), 7), fontsize=8, frameon=False)
    axes.set(title=plain(title), xlabel="Time (s)", xlim=(start_s, end_s), ylim=(0, top_khz))
    return figure
