"""Choose the recording and the seconds in which to draw events, and read their audio."""

import operator
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from birdhmm.core.config import AudioSettings
from birdhmm.core.errors import InputError, UsageError
from birdhmm.core.labels import UNKNOWN, absent_species, label_key, names_a_species
from birdhmm.core.recording import CHANNEL, GUESS, Detection, Recording
from birdhmm.io.audio import AudioReader, read_excerpts
from birdhmm.io.paths import AUDIO_SUFFIXES
from birdhmm.io.tables.findings import Finding
from birdhmm.io.tables.selection import CONFIDENCE
from birdhmm.io.tables.text import first_lines, possible_headers
from birdhmm.io.tables.verdicts import UNSURE, YES
from birdhmm.report.plots.events import DrawnEvent, events_figure
from birdhmm.stages.plotting import check_span

SPAN_S = 30.0  # drawn by default
_LEAST_RATE_HZ, _RATE_OVER_BOXES = 24_000, 2.6  # a faster recording is resampled to what its boxes need


class _Event(NamedTuple):
    found: Detection
    drawn: DrawnEvent | None  # None for a row that is no event, or that --where drops

    @property
    def rank(self) -> tuple[bool, bool, float]:
        return bool(self.drawn), bool(self.drawn and self.drawn.species), self.found.confidence


def holds_events(path: Path) -> bool:
    """Whether a file is a table of events, notes or verdicts. A manifest of boxes has no confidence or score."""
    if not path.is_file() or path.suffix.lower() in AUDIO_SUFFIXES:
        return False
    headers = (set(names) for *_, names in possible_headers(first_lines(path)))
    return any({"path", "species", "low_hz"} <= names and names & {CONFIDENCE, "score"} for names in headers)


def plot_events(
    findings: Iterable[Finding],
    settings: AudioSettings,
    *,
    audio: Path | None = None,
    name: str | None = None,
    species: str | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
) -> Figure:
    """The events of one recording on its spectrogram: by default, SPAN_S around the most confident of all.

    `audio` is the recording, which may have moved since it was decoded. `name` is a part of its path.
    """
    events = [_event(finding, species) for finding in findings if (name or "") in finding.path]
    if audio:
        events = _of_audio(events, audio)
    if not events:
        raise UsageError(f"no recording has {name} in its path" if name else "the table has no rows to draw")

    def within(event: _Event, first_s: float | None, last_s: float | None) -> bool:
        return event.found.end_s > (first_s or 0) and (last_s is None or event.found.start_s < last_s)

    best = max(events, key=lambda event: (within(event, start_s, end_s), *event.rank)).found
    recording = Recording(str(audio or best.path), columns={CHANNEL: str(best.channel)})
    with AudioReader(recording, settings) as reader:
        own_rate_hz, length_s = reader.sample_rate_hz, reader.seekable_s or float("inf")
    if start_s is None:
        last_s = min(length_s, (best.start_s + min(best.end_s, best.start_s + SPAN_S) + SPAN_S) / 2)
        start_s = max(0.0, (last_s if end_s is None else end_s) - SPAN_S)
    end_s = start_s + SPAN_S if end_s is None else end_s
    check_span(start_s, end_s)

    own = [event for event in events if event.found.path == best.path and event.drawn]
    own.sort(key=lambda event: event.rank, reverse=True)
    shown = [event.drawn for event in own if event.drawn and within(event, start_s, end_s)]
    rate_hz = round(min(own_rate_hz, max([_LEAST_RATE_HZ, *(_RATE_OVER_BOXES * box.high_hz for box in shown)])))
    [samples] = read_excerpts(recording, [(start_s, end_s)], settings, rate_hz)
    title = f"{Path(best.path).parent.name}/{Path(best.path).name}: {len(shown)} of its {len(own)} events"
    return events_figure(samples, start_s, rate_hz, shown, title=title)


def _event(finding: Finding, species: str | None) -> _Event:
    found, cells = finding.detection(), finding.row.cells
    name = found.species if names_a_species(found.species) else ""
    guess = name or absent_species(found.species) or cells.get(GUESS, "")
    if finding.is_placeholder or not finding.kept or label_key(species or guess) != label_key(guess):
        return _Event(found, None)
    caption = name or (f"not {guess}" if absent_species(found.species) else f"{guess}?" if guess else UNKNOWN)
    caption += f" {found.confidence:.2f}" * bool(cells.get(CONFIDENCE))
    caption += {YES: " ✓", UNSURE: " (unsure)"}.get(finding.verdict, "")
    return _Event(found, DrawnEvent(*found.edges, name, caption if CONFIDENCE in cells else ""))


def _of_audio(events: Sequence[_Event], audio: Path) -> list[_Event]:
    """The events of the recording that is this file, or else whose path ends most like this file's."""
    parts = audio.resolve().parts[::-1]

    def likeness(path: str) -> int:
        return sum(takewhile(bool, map(operator.eq, Path(path).resolve().parts[::-1], parts)))

    shared = {path: likeness(path) for path in {event.found.path for event in events}}
    if not (most := max(shared.values(), default=0)):
        raise InputError(f"{audio}: the table has no row for this recording")
    if len(paths := sorted(path for path, count in shared.items() if count == most)) > 1:
        raise UsageError(f"{audio} could be {paths[0]} or {paths[1]}; choose with --recording")
    return [event for event in events if event.found.path == paths[0]]
