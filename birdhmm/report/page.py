"""What the page shows, and the page itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from birdhmm import __version__
from birdhmm.core.recording import Detection
from birdhmm.report.activity import Activity, charts
from birdhmm.report.media import Axes
from birdhmm.species.matcher.explanation import Trace
from birdhmm.species.model import CONTOUR_POINTS, SpeciesModel, Unit

_SYLLABLE_SIZE = 150, 120


@dataclass(frozen=True)
class Example:
    source: str
    start_s: float
    sound: str  # empty if the recording has moved


@dataclass(frozen=True)
class Syllable:
    number: int
    tracks: int
    axes: Axes
    contours: list[str]
    summary: str
    examples: Sequence[Example]


@dataclass(frozen=True)
class Marks:
    """An HMM of the matcher, as SVG paths."""

    states: str
    ridges: str


@dataclass(frozen=True)
class Matched:
    hmm: int  # among its species'
    z: float
    marks: Marks


@dataclass(frozen=True)
class Phrase:
    """One of the matcher's HMMs, with the training example that it was cut from."""

    number: int
    axes: Axes
    marks: Marks
    example: Example


@dataclass(frozen=True)
class Exhibit:
    """A detection to look at and listen to."""

    found: Detection
    source: str
    fault: str = ""  # why it cannot be shown
    start_s: float = 0.0
    axes: Axes | None = None
    picture: str = ""
    sound: str = ""
    lines: list[tuple[str, str]] = field(default_factory=list)  # each track's points, and its style
    unit: int | None = None  # of the species' model: the syllable that it resembles
    resembles: Syllable | None = None
    matched: Matched | None = None
    phrase: Phrase | None = None  # the HMM that matched


def marks_of(trace: Trace, left_s: float, axes: Axes) -> Marks:
    band_hz = np.array([trace.low_hz, min(trace.high_hz, axes.top_hz)])
    states = (f"M{axes.points(np.full(2, edge_s - left_s), band_hz)}" for edge_s in trace.edges_s)
    ridges = (f"M{point}h0" for point in axes.points(trace.ridges[:, 0] - left_s, trace.ridges[:, 1]).split())
    return Marks("".join(states), "".join(ridges))


def phrase_of(number: int, trace: Trace, example: Example) -> Phrase:
    length_s = trace.edges_s[-1] - trace.edges_s[0]
    axes = Axes(max(0.5, 1.4 * length_s), 1.15 * trace.high_hz, *_SYLLABLE_SIZE)
    return Phrase(number + 1, axes, marks_of(trace, trace.edges_s.mean() - 0.58 * axes.seconds, axes), example)


def syllable_of(unit: Unit, examples: Sequence[Example]) -> Syllable:
    places, contours = unit.examples["place"], unit.examples["contour_hz"]
    durations_s = places["end_s"] - places["start_s"]
    top_hz = 1.3 * places["high_hz"].max()
    axes = Axes(max(0.25, 1.4 * durations_s.max()), top_hz, *_SYLLABLE_SIZE)
    lines = [
        axes.points(axes.seconds * 0.55 + duration_s * np.linspace(-0.5, 0.5, CONTOUR_POINTS), contour)
        for duration_s, contour in zip(durations_s, contours, strict=True)
    ]
    summary = f"{1000 * durations_s[0]:.0f} ms, {contours[0].min() / 1000:.1f} to {contours[0].max() / 1000:.1f} kHz"
    return Syllable(unit.cluster + 1, unit.tracks, axes, lines, summary, examples)


def catalogue_page(title: str, entries: Sequence[tuple[SpeciesModel, Sequence[Phrase], Sequence[Syllable]]]) -> str:
    return _render("catalogue.html", title=title, entries=entries)


def results_page(
    title: str, activities: dict[str, Activity], exhibits: Mapping[str, Sequence[Exhibit]], *, files: int, unknown: int
) -> str:
    shown = {"activities": activities, "charts": charts(activities), "exhibits": exhibits}
    return _render("results.html", title=title, files=files, unknown=unknown, **shown)


def _render(name: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("birdhmm.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template(name).render(version=__version__, **values)
