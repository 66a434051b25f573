"""Place decode's results on the clock: where and when audio was searched, what was found, and what masked it."""

import logging
import math
import os
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from birdhmm.core.config import AudioSettings
from birdhmm.core.errors import InputError
from birdhmm.core.labels import label_key, names_a_species, usual_spellings
from birdhmm.core.parallel import outcomes
from birdhmm.core.recording import GUESS, Recording
from birdhmm.eval.effort import HOUR_S, Span, clock_seconds, intersection, outside, union
from birdhmm.eval.history import Song, Survey, distinct
from birdhmm.io.audio import AudioReader
from birdhmm.io.audio.clock import start_of, time_in
from birdhmm.io.paths import relocate
from birdhmm.io.tables.findings import RECORDING_COLUMNS, SEARCHED, Finding
from birdhmm.io.tables.places import TimeColumns
from birdhmm.io.tables.selection import CONFIDENCE, Selection
from birdhmm.io.tables.sites import SITE, folder_sites
from birdhmm.io.tables.text import Row, number_in
from birdhmm.stages.masking import MASKING, read_masking

log = logging.getLogger(__name__)

FILE_TIMES, CLOCK_TIMES = ("start_s", "end_s"), ("datetime",)  # conditions on these columns limit the effort too
_SEARCHED = TimeColumns(*SEARCHED)
_LOST_S = 60  # of a time that a spreadsheet has saved without its seconds


@dataclass
class _Searched:
    """A recording, or a stretch of one, as one table shows it."""

    number: int
    first: Finding
    chosen: bool  # by --where
    spans_s: list[Span] = field(default_factory=list)  # in its file
    gaps_s: list[Span] = field(default_factory=list)
    needs_header: bool = False  # as the table does not say how much was searched


@dataclass(frozen=True)
class Surveyed:
    """A survey, and the recordings that had to be left out of it."""

    survey: Survey
    undated: Sequence[Finding]  # a row of each recording that has no date
    unmeasured: Sequence[InputError]  # the fault of each whose length is unknown


class SurveyBuilder:
    """Takes every row of results, whether or not --where kept it, since a row that it drops still shows effort."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._on_recordings = selection.only(lambda condition: condition.column in RECORDING_COLUMNS)
        self._recordings: dict[tuple[object, ...], _Searched] = {}
        self._by_path: dict[str, _Searched] = {}
        self._starts_s: dict[str, float] = {}  # of each file, on the clock
        self._songs: list[tuple[_Searched, str, float, float, float | None, str]] = []
        self._guessed: defaultdict[Path, Counter[str]] = defaultdict(Counter)  # the species in each table
        self._is_species = cache(names_a_species)

    def add(self, finding: Finding) -> None:
        """Take one row."""
        row, cells = finding.row, finding.row.cells
        recording = self._by_path[finding.path] if finding.added else self._recording_of(finding)
        answer = cells["species"] if self._is_species(cells["species"]) and not finding.verdict else ""
        if not finding.added and self._is_species(guess := answer or cells.get(GUESS) or cells["species"]):
            self._guessed[finding.table][guess] += 1
        if not recording.chosen:
            return
        if finding.path not in self._starts_s and (found := finding.detection()).time:
            self._starts_s[finding.path] = _file_start_s(found.path, clock_seconds(found.time) - int(found.start_s))
        if finding.kept and self._is_species(cells["species"]):
            self._songs.append(
                (recording, cells["species"], *finding.span_s, number_in(row, CONFIDENCE), finding.verdict)
            )

    def build(
        self,
        *,
        species: Sequence[str] = (),
        spellings: Mapping[str, str] | None = None,
        masking_tables: Sequence[Path] = (),
        masking: Collection[str] = MASKING,
        shift_hours: float = 0.0,
        jobs: int | None = 1,
    ) -> Surveyed:
        """The survey of `species`, or else of those that the results name or guess.

        `spellings` gives the names to use, by `label_key`. `masking_tables` are from enumerate, and `masking` names the
        sources in them that hide birds.
        """
        chosen = [recording for recording in self._recordings.values() if recording.chosen]
        undated = self._undated(chosen)
        unmeasured = _read_headers([own for own in chosen if own.first.path in self._starts_s], jobs)
        placed = [own for own in chosen if own.first.path in self._starts_s and own.spans_s]
        sites = self._sites()
        names = {key: (spellings or {}).get(key, name) for key, name in self._species(species).items()}
        heard = read_masking(masking_tables, masking)
        recorded, screened, masked = (defaultdict[str, list[Span]](list) for _ in range(3))
        shift_s, in_file, on_clock = shift_hours * HOUR_S, self._window(FILE_TIMES), self._window(CLOCK_TIMES)
        for own in placed:
            start_s, site = self._starts_s[own.first.path], sites[own.number]
            window = max(in_file[0], on_clock[0] - start_s), min(in_file[1], on_clock[1] - start_s)
            audible = [*intersection([*intersection(union(own.spans_s), outside(own.gaps_s))], union([window]))]
            parts = heard.get(os.path.realpath(own.first.path), ([], [])) if heard else ([], [])
            for totals, spans in zip((recorded, screened, masked), (audible, *parts), strict=True):
                totals[site] += (
                    (a + start_s + shift_s, b + start_s + shift_s) for a, b in intersection(audible, spans)
                )
        _warn_of_zones(placed, sites)

        def songs() -> Iterator[Song]:
            name_of = cache(lambda label: names.get(label_key(label)))
            for own, label, start_s, end_s, confidence, verdict in self._songs:
                if (name := name_of(label)) and own.spans_s and own.first.path in self._starts_s:
                    zero_s = self._starts_s[own.first.path] + shift_s
                    times_s = zero_s + start_s, zero_s + (end_s if math.isfinite(end_s) else own.spans_s[-1][1])
                    yield Song(sites[own.number], name, *times_s, confidence, verdict, own.number)

        joined = [
            {site: union(totals[site]) for site in sorted(recorded, key=label_key)}
            for totals in (recorded, screened, masked)
        ]
        return Surveyed(Survey([*names.values()], joined[0], [*distinct(songs())], *joined[1:]), undated, unmeasured)

    def _recording_of(self, finding: Finding) -> _Searched:
        """The row's recording, with what the row says of the audio that was searched."""
        row, cells = finding.row, finding.row.cells
        key = finding.table, *map(cells.get, RECORDING_COLUMNS)
        if (recording := self._recordings.get(key)) is None:
            chosen = self._on_recordings.keeps(cells, row.where, row.decimal_mark)
            recording = self._recordings[key] = _Searched(len(self._recordings), finding, chosen)
            self._by_path.setdefault(finding.path, recording)
            if cells.get(_SEARCHED.end):
                start_s, end_s = _SEARCHED.stretch(row)
                recording.spans_s.append((start_s, end_s or start_s))
        if cells.get("gaps_s"):
            recording.gaps_s += _gaps_in(row)
        if cells.get(_SEARCHED.end):
            return recording
        if cells.get("duration_s"):  # a decision for all of a recording
            start_s, end_s = finding.span_s
            recording.spans_s.append((start_s, min(end_s, start_s + (number_in(row, "duration_s") or 0))))
        elif finding.is_placeholder and math.isfinite(finding.span_s[1]):
            recording.spans_s.append(finding.span_s)
        else:
            recording.needs_header = True
        return recording

    def _undated(self, recordings: Iterable[_Searched]) -> list[Finding]:
        """A row of each file that has no date in its rows or its name, nor in its metadata if the audio is there."""
        firsts = {own.first.path: own.first for own in recordings if own.first.path not in self._starts_s}
        for path, first in firsts.items():
            if start := start_of(relocate(path, first.table.parent)):
                self._starts_s[path] = clock_seconds(start)
        return [first for path, first in firsts.items() if path not in self._starts_s]

    def _sites(self) -> list[str]:
        """The site of each recording, by its number, in the site's commonest spelling."""
        stated = [(own.first.path, own.first.row.cells.get(SITE)) for own in self._recordings.values()]
        folders = folder_sites(path for path, site in stated if not site)
        sites = [site or folders[path] for path, site in stated]
        spellings = usual_spellings(site for _, site in stated if site)
        return [spellings.get(label_key(site), site) for site in sites]

    def _species(self, wanted: Sequence[str]) -> dict[str, str]:
        """The names of the species to list, by key. One that only a verdict names was not searched for."""
        guessed = usual_spellings(name for own in self._guessed.values() for name in own.elements())
        keys = [set(map(label_key, own)) for own in self._guessed.values()]
        if len(keys) > 1 and not set.intersection(*keys):
            log.warning(
                "the tables have no species in common; every recording counts as searched for all of them, "
                "so give tables of different models to separate runs"
            )
        for name in wanted:
            if label_key(name) not in guessed:
                log.warning("no row names or guesses %s; check its spelling, and that the model knows it", name)
        names = {label_key(name): guessed.get(label_key(name), name) for name in wanted} or guessed
        for name in sorted({song[1] for song in self._songs}):
            if not wanted and label_key(name) not in guessed:
                log.info(
                    "only verdicts name %s, so it may not have been searched for; history --species lists it", name
                )
        on_names = self._selection.only(lambda condition: condition.column in ("species", GUESS))
        return {
            key: names[key]
            for key in sorted(names)
            if on_names.keeps(dict.fromkeys(("species", GUESS), names[key]), "")
        }

    def _window(self, columns: Collection[str]) -> Span:
        """The span that the comparisons on these columns leave."""
        spans = [c.comparison.span for c in self._selection.conditions if c.column in columns and c.comparison]
        return max((a for a, _ in spans), default=-math.inf), min((b for _, b in spans), default=math.inf)


def _file_start_s(path: str, by_row_s: float) -> float:
    """A file's start as a row gives it, or as its name does if that is the same time but more exact."""
    named = time_in(path, 0)
    return clock_seconds(named) if named and abs(clock_seconds(named) - by_row_s) <= _LOST_S else by_row_s


def _gaps_in(row: Row) -> Iterator[Span]:
    for gap in row.cells["gaps_s"].split():
        try:
            start_s, end_s = map(float, gap.replace(",", ".").split("-"))
        except ValueError:
            start_s = end_s = math.nan
        if not start_s <= end_s:
            raise InputError(f"{row.where}: gaps_s must be pairs of seconds, such as 2.5-6.0 8.0-9.5, not {gap}")
        yield start_s, end_s


def _read_headers(recordings: Sequence[_Searched], jobs: int | None) -> list[InputError]:
    """Fill in the whole file for each recording that needs it, and return the faults of those that cannot be read."""
    needy = [own for own in recordings if own.needs_header]
    paths = [relocate(own.first.path, own.first.table.parent) for own in needy]
    faults = []
    for own, extent in zip(needy, outcomes(_extent, paths, jobs=jobs, title="lengths"), strict=True):
        if isinstance(extent, InputError):
            own.spans_s = []
            faults.append(extent)
        else:
            own.spans_s, own.gaps_s = [(0.0, extent[0])], extent[1]
    return faults


def _extent(path: str) -> tuple[float, list[Span]]:
    """A file's length and gaps. It is read through only if its header cannot tell, or it is a triggered recording."""
    with AudioReader(Recording(path), AudioSettings(channel=1, block_s=5)) as audio:
        if not audio.seekable_s or Path(path).stem.endswith("T"):
            deque(audio.blocks(audio.sample_rate_hz), maxlen=0)
        return audio.duration_s or audio.seekable_s, audio.gaps_s


def _warn_of_zones(recordings: Iterable[_Searched], sites: Sequence[str]) -> None:
    zones: Mapping[str, str] = {own.first.row.cells.get("zone", ""): sites[own.number] for own in recordings}
    if len(stated := [f"{zone} (as at {site})" for zone, site in zones.items() if zone]) > 1:
        log.warning("the recorders' clocks are in different zones, and are not converted: %s", ", ".join(stated))
