"""Read decode's rows with their final species: a person's verdict, or else the answer at the threshold in force."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, cached_property
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.core.intervals import Interval
from birdhmm.core.labels import UNKNOWN, label_key
from birdhmm.core.recording import ANY_HZ, CHANNEL, GUESS, Detection
from birdhmm.io.audio.clock import time_in
from birdhmm.io.paths import locate
from birdhmm.io.tables.places import OWN_TIMES
from birdhmm.io.tables.selection import CONFIDENCE, Selection, require_column
from birdhmm.io.tables.sites import SITE, folder_sites
from birdhmm.io.tables.text import Row, channel_in, number_in, stream_table
from birdhmm.io.tables.verdict_index import VerdictIndex
from birdhmm.io.tables.verdicts import NO, UNSURE, YES, Verdict, verdict_in

log = logging.getLogger(__name__)

VERDICT = "verdict"
SEARCHED = ("recording_start_s", "recording_end_s")  # the stretch of the file that was searched
RECORDING_COLUMNS = ("path", SITE, "zone", CHANNEL, *SEARCHED)  # these are the same in all of a recording's rows


@dataclass(frozen=True)
class Finding:
    """A row of results. Its `species` cell is the final answer: `-Wren` if a person said that it is no wren."""

    table: Path
    row: Row
    path: str  # of the audio
    kept: bool = True  # whether it meets the --where conditions
    verdict: str = ""
    added: bool = False  # a person confirmed it, and the table has no such event

    @property
    def is_placeholder(self) -> bool:
        """Whether it is no event, and only shows that its recording was searched."""
        cells = self.row.cells
        return not (cells.get(GUESS) or cells.get("high_hz")) and label_key(cells["species"]) in ("", UNKNOWN)

    @cached_property
    def span_s(self) -> tuple[float, float]:
        """Its start and end in the file. The end is infinite for the end of the file."""
        start_s, end_s = OWN_TIMES.stretch(self.row)
        return start_s, end_s or math.inf

    def detection(self) -> Detection:
        """The row as a box. One without a band covers all frequencies."""
        row, (start_s, end_s) = self.row, OWN_TIMES.stretch(self.row)
        last_s = end_s or start_s + (number_in(row, "duration_s") or 0)
        confidence, low_hz, high_hz = (number_in(row, name) or 0 for name in (CONFIDENCE, "low_hz", "high_hz"))
        box, answer = (start_s, last_s, low_hz, high_hz or math.inf), (row.cells["species"] or UNKNOWN, confidence)
        channel, hmm = channel_in(row, CHANNEL), int(number_in(row, "hmm") or 0)
        return Detection(*box, self.path, *answer, self._time(start_s), channel, hmm, to_the_end=not end_s)

    def _time(self, start_s: float) -> datetime | None:
        """The datetime column if it is still in ISO form, or else the time that the file's name gives.

        A spreadsheet rewrites dates in its own style, which may be ambiguous.
        """
        if ":" in (cell := self.row.cells.get("datetime", "")):
            with suppress(ValueError):
                return datetime.fromisoformat(cell)
        return time_in(self.path, start_s)


def is_verdict_table(columns: Sequence[str]) -> bool:
    """Whether these are the columns of a table from review."""
    return VERDICT in columns and GUESS not in columns


def read_findings(
    tables: Sequence[Path],
    selection: Selection,
    verdicts: Sequence[Verdict] | None = None,
    *,
    guesses: bool = False,
    notes: bool = False,
) -> Iterator[Finding]:
    """Every row of these tables of events, decisions or verdicts, and then any confirmed songs that they lack.

    A lower bound on confidence in `selection` takes the place of the model's threshold: an unknown row that meets it
    becomes its best guess. With `guesses`, every unknown row does. A verdict overrules any threshold. The other
    conditions are tested after that. Tables from `decode --notes` are refused unless `notes` is set.
    """
    index, firsts = VerdictIndex(verdicts or ()), dict[str, Finding]()
    thresholds = selection.only(lambda condition: condition.is_threshold)
    others = selection.only(lambda condition: not condition.is_threshold)
    is_unknown = cache(lambda species: label_key(species) in ("", UNKNOWN))
    by_site = any(condition.column == SITE for condition in selection.conditions)
    sites = _folder_sites(tables) if by_site else {}

    def chosen(finding: Finding) -> Finding:
        row, cells = finding.row, finding.row.cells
        passes = thresholds.keeps(cells, row.where, row.decimal_mark)
        if (guesses or (passes and thresholds.conditions)) and is_unknown(cells["species"]):
            cells["species"] = cells.get(GUESS) or UNKNOWN
        if by_site and not cells.get(SITE):
            cells[SITE] = sites[finding.path]
        kept = others.keeps(cells, row.where, row.decimal_mark) and (passes or finding.verdict == YES)
        return finding if kept else replace(finding, kept=False)

    for table in tables:
        columns, rows = stream_table(table)
        _require_results(table, columns, notes=notes)
        for condition in selection.conditions:
            require_column(condition.column, [*columns, SITE, *[VERDICT] * (verdicts is not None)], table)
        located, own_verdicts = _locator(table, columns), is_verdict_table(columns)
        for row in rows:
            finding = Finding(table, row, audio_of(row, located(row.cells["path"])))
            if own_verdicts:
                row.cells[GUESS] = row.cells.get("candidate_species") or row.cells["species"]
                species, row.cells["species"] = row.cells["species"], UNKNOWN
                finding = _with_verdict(finding, species, verdict_in(row))
            elif verdicts is not None:
                firsts.setdefault(index.resolved(finding.path), finding)
                guess = row.cells.get(GUESS, "") if is_unknown(row.cells["species"]) else row.cells["species"]
                finding = _judged(finding, guess, index)
            yield chosen(finding)
    yield from map(chosen, _added(index, firsts))
    selection.require_values(strict=False)


def audio_of(row: Row, located: tuple[str, bool]) -> str:
    """The path of a row's audio. A row with neither a file nor an answer, such as a total, is refused."""
    path, exists = located
    if not (exists or row.cells["species"] or row.cells.get(GUESS)):
        raise InputError(f"{row.where}: no species, and no file {row.cells['path']}; remove rows that are not results")
    return path


def _require_results(table: Path, columns: Sequence[str], *, notes: bool) -> None:
    if "species" in columns and (CONFIDENCE in columns or VERDICT in columns or (notes and "score" in columns)):
        return
    raise InputError(f"{table}: not decisions or events from birdhmm decode, which have species and confidence")


def _locator(table: Path, columns: Sequence[str]) -> Callable[[str], tuple[str, bool]]:
    base = table.parent if is_verdict_table(columns) else Path()
    return cache(lambda written: locate(written, base))


def _folder_sites(tables: Sequence[Path]) -> dict[str, str]:
    paths: set[str] = set()
    for table in tables:
        columns, rows = stream_table(table)
        located = _locator(table, columns)
        paths.update(located(row.cells["path"])[0] for row in rows if not row.cells.get(SITE))
    return folder_sites(paths)


def _judged(finding: Finding, guess: str, index: VerdictIndex) -> Finding:
    if not index.covers(finding.path, guess):
        return _with_verdict(finding, guess, "")
    verdict = index.on(finding.path, guess, finding.span_s, channel_in(finding.row, CHANNEL))
    if verdict and verdict.verdict == YES and verdict.candidate == Interval(*finding.span_s):
        finding.row.cells.update(_box_cells(finding, verdict))  # which the person may have adjusted
    return _with_verdict(finding, guess, verdict.verdict if verdict else "")


def _with_verdict(finding: Finding, species: str, verdict: str) -> Finding:
    cells = finding.row.cells
    cells[VERDICT] = verdict or cells.get(VERDICT, "")
    if verdict not in ("", UNSURE):
        cells["species"] = f"-{species}" if verdict == NO else species
    return replace(finding, verdict=verdict) if verdict else finding


def _added(index: VerdictIndex, firsts: Mapping[str, Finding]) -> Iterator[Finding]:
    """A row for each confirmed song that is no event. `firsts` has a row of each recording, by its resolved path."""
    if strays := [verdict for verdict in index.verdicts if index.resolved(verdict.path) not in firsts]:
        log.warning("%d verdicts are on recordings that the results lack, such as %s", len(strays), strays[0].path)
    for verdict in index.confirmed_alone():
        if first := firsts.get(index.resolved(verdict.path)):
            cells = {name: cell if name in RECORDING_COLUMNS else "" for name, cell in first.row.cells.items()}
            cells |= _box_cells(first, verdict) | {"species": verdict.species, VERDICT: YES}
            cells[CONFIDENCE] = _cell(first.row, verdict.confidence)
            cells[CHANNEL] = str(verdict.channel or cells.get(CHANNEL, ""))
            yield Finding(first.table, replace(first.row, cells=cells), first.path, verdict=YES, added=True)


def _box_cells(sibling: Finding, verdict: Verdict) -> dict[str, str]:
    """The cells of a verdict's box, in the form of a `sibling` row of the same recording."""
    band_hz = (verdict.low_hz, verdict.high_hz) if verdict.high_hz < ANY_HZ else (None, None)
    values = zip(("start_s", "end_s", "low_hz", "high_hz"), (verdict.start_s, verdict.end_s, *band_hz), strict=True)
    cells = {name: _cell(sibling.row, value) for name, value in values}
    if (found := sibling.detection()).time:
        cells["datetime"] = (found.time + timedelta(seconds=int(verdict.start_s) - int(found.start_s))).isoformat()
    return cells


def _cell(row: Row, value: float | None) -> str:
    return f"{value:.12g}".replace(".", row.decimal_mark) if value is not None and math.isfinite(value) else ""
