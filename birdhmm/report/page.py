"""The items that a report shows, and the rendering of its HTML from the templates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from birdhmm import __version__
from birdhmm.core.recording import Detection
from birdhmm.report.activity import Activity, offset_chart
from birdhmm.report.calendar import Calendar
from birdhmm.report.media import Axes
from birdhmm.species.matcher.explanation import Trace
from birdhmm.species.model import CONTOUR_POINTS, SpeciesModel, Unit

# The layout of a card, which shows a syllable or one of the matcher's HMMs.
_CARD_PX = 150, 120  # width and height
_TIME_ROOM = 1.4  # its time axis, as a multiple of the sound's length
_MIN_PHRASE_S, _MIN_SYLLABLE_S = 0.5, 0.25  # the shortest time axis
_PHRASE_TOP, _SYLLABLE_TOP = 1.15, 1.3  # the top of the frequency axis, as a multiple of the highest frequency
_PHRASE_CENTRE, _SYLLABLE_CENTRE = 0.58, 0.55  # of the width: right of the middle, clear of the tick labels


@dataclass(frozen=True)
class Example:
    """An excerpt of a training recording."""

    source: str  # the file's name
    start_s: float
    sound: str  # a data URL; empty if the recording has moved


@dataclass(frozen=True)
class Syllable:
    """The card of one syllable type: its examples' frequency contours and sounds."""

    number: int  # from 1
    tracks: int  # that it was trained on
    axes: Axes
    contours: list[str]  # the SVG points of each example
    summary: str
    examples: Sequence[Example]


@dataclass(frozen=True)
class Marks:
    """An HMM of the matcher, as SVG paths."""

    states: str  # a line at each boundary between states
    ridges: str  # a dot at each peak of the states' means


@dataclass(frozen=True)
class Matched:
    """The matcher's HMM that explains a detection, laid over its spectrogram."""

    hmm: int  # among its species' HMMs, from 0
    z: float  # the match's score, in standard deviations above that of noise
    marks: Marks


@dataclass(frozen=True)
class Phrase:
    """The card of one of the matcher's HMMs, with the training example that it was cut from."""

    number: int
    axes: Axes
    marks: Marks
    example: Example


@dataclass(frozen=True)
class Exhibit:
    """A detection as the page shows it: a spectrogram, its tracks, its sound and what it matched."""

    found: Detection
    source: str
    fault: str = ""  # why it cannot be shown
    start_s: float = 0.0  # of the excerpt, in its file
    axes: Axes | None = None
    picture: str = ""  # this and the sound are data URLs
    sound: str = ""
    lines: list[tuple[str, str]] = field(default_factory=list)  # each track's points, and its style
    unit: int | None = None  # of the species' model: the syllable that it resembles
    resembles: Syllable | None = None
    matched: Matched | None = None
    phrase: Phrase | None = None  # the HMM that matched


def marks_of(trace: Trace, left_s: float, axes: Axes) -> Marks:
    """The SVG paths of an aligned HMM, in a picture whose left edge is at `left_s`."""
    band_hz = np.array([trace.low_hz, min(trace.high_hz, axes.top_hz)])
    states = (f"M{axes.points(np.full(2, edge_s - left_s), band_hz)}" for edge_s in trace.edges_s)
    ridges = (f"M{point}h0" for point in axes.points(trace.ridges[:, 0] - left_s, trace.ridges[:, 1]).split())
    return Marks("".join(states), "".join(ridges))


def phrase_of(number: int, trace: Trace, example: Example) -> Phrase:
    """The card of a species' HMM `number`, counted from 0."""
    length_s = trace.edges_s[-1] - trace.edges_s[0]
    axes = Axes(max(_MIN_PHRASE_S, _TIME_ROOM * length_s), _PHRASE_TOP * trace.high_hz, *_CARD_PX)
    return Phrase(
        number + 1, axes, marks_of(trace, trace.edges_s.mean() - _PHRASE_CENTRE * axes.seconds, axes), example
    )


def syllable_of(unit: Unit, examples: Sequence[Example]) -> Syllable:
    """The card of a track HMM. Its summary describes the first example."""
    places, contours = unit.examples["place"], unit.examples["contour_hz"]
    durations_s = places["end_s"] - places["start_s"]
    top_hz = _SYLLABLE_TOP * places["high_hz"].max()
    axes = Axes(max(_MIN_SYLLABLE_S, _TIME_ROOM * durations_s.max()), top_hz, *_CARD_PX)
    lines = [
        axes.points(axes.seconds * _SYLLABLE_CENTRE + duration_s * np.linspace(-0.5, 0.5, CONTOUR_POINTS), contour)
        for duration_s, contour in zip(durations_s, contours, strict=True)
    ]
    summary = f"{1000 * durations_s[0]:.0f} ms, {contours[0].min() / 1000:.1f} to {contours[0].max() / 1000:.1f} kHz"
    return Syllable(unit.cluster + 1, unit.tracks, axes, lines, summary, examples)


def catalogue_page(
    title: str,
    entries: Sequence[tuple[SpeciesModel, Sequence[Phrase], Sequence[Syllable]]],
    *,
    omissions: Sequence[str],
) -> str:
    """The HTML page of a model: each species with its cards. `omissions` are sentences on what the page leaves out."""
    return _render("catalogue.html", title=title, entries=entries, omissions=omissions)


def results_page(
    title: str,
    activities: dict[str, Activity],
    exhibits: Mapping[str, Sequence[Exhibit]],
    calendar: Calendar | None,
    *,
    files: int,
    unknown: int,
    rejected: int,
    omissions: Sequence[str],
) -> str:
    """The HTML page of results, by species. `omissions` are sentences on what the page leaves out.

    `files` counts the recordings, `unknown` the rows with no species, and `rejected` those that a verdict refuted.
    """
    shown = {"activities": activities, "calendar": calendar, "chart": offset_chart(activities), "exhibits": exhibits}
    counts = {"files": files, "unknown": unknown, "rejected": rejected}
    verified = any(activity.verified for activity in activities.values())
    return _render("results.html", title=title, omissions=omissions, verified=verified, **shown, **counts)


def _render(name: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("birdhmm.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template(name).render(version=__version__, **values)
