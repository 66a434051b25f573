"""Tables of verdicts: what a person decided on hearing each candidate."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.core.intervals import Box, Interval
from birdhmm.core.labels import is_missing, label_key
from birdhmm.core.recording import ANY_HZ, CHANNEL
from birdhmm.eval.effort import Span
from birdhmm.io.output.ownership import claiming
from birdhmm.io.paths import locate
from birdhmm.io.tables.places import TimeColumns, band_of, time_columns
from birdhmm.io.tables.text import Row, channel_in, column_key, number_in, read_table, read_text, write_table

YES, NO, UNSURE = "yes", "no", "unsure"
VERDICT_COLUMNS = (
    *("path", "start_s", "end_s", "species", "verdict", "confidence", "low_hz", "high_hz", CHANNEL),
    *("candidate_species", "candidate_start_s", "candidate_end_s", "results", "results_id"),
    *("queue", "sample_weight", "box_checked"),
)
_SPELLINGS = {
    **dict.fromkeys((YES, "y", "true", "t", "1", "1.0", "correct", "present"), YES),
    **dict.fromkeys((NO, "n", "false", "f", "0", "0.0", "wrong", "incorrect", "absent"), NO),
    **dict.fromkeys((UNSURE, "u", "?", "maybe", "uncertain", "not sure"), UNSURE),
}
_CANDIDATE_TIMES = TimeColumns("candidate_start_s", "candidate_end_s")


@dataclass(frozen=True)
class Verdict(Box):
    """Whether a species is in a box of a recording. With no band, the box reaches from 0 to ANY_HZ."""

    path: str  # absolute
    species: str
    verdict: str  # YES, NO or UNSURE
    confidence: float | None = None  # the model's, in this species
    channel: int = 0  # that was heard, from 1; 0 if none was chosen
    candidate_species: str = ""  # as the results gave it; it differs from `species` if the bird was another
    candidate: Interval | None = None  # the times that the results gave, before any adjustment of the box
    results: str = ""  # the file name of the table that the candidate came from
    results_id: str = ""  # a digest of that table. Confidences are comparable only where this is equal
    queue: str = ""  # of review: the one in which it was judged
    sample_weight: float = 0.0  # the number of candidates that it stands for, if it is in the random sample
    box_checked: bool = False  # a person drew the box, or named the sound in it
    others: Mapping[str, str] = field(default_factory=dict)  # a person's own columns, by their headings

    @property
    def spans(self) -> tuple[Span, Span]:
        """The times by which to find this verdict's event: as the results gave them, and after any adjustment."""
        found = self.candidate or self
        return (found.start_s, found.end_s), (self.start_s, self.end_s)


def read_verdicts(path: Path, *, keep_blank: bool = False) -> list[Verdict]:
    """A table's verdicts, in its order. Relative paths start from the table's folder, and the audio need not exist.

    Rows with no verdict yet are left out, or with `keep_blank` have an empty one.
    """
    table = read_table(path)
    if absent := [name for name in ("species", "verdict") if name not in table.columns]:
        raise InputError(f"{path}: not a table of verdicts, as it has no {absent[0]} column")
    columns = time_columns(table, path)
    own = [name for name in table.headings if column_key(name) not in (*VERDICT_COLUMNS, columns.start, columns.end)]
    located = cache(lambda written: locate(written, path.parent)[0])
    verdicts = []
    for row in table.rows:
        cells = row.cells
        if not (answer := verdict_in(row)) and not keep_blank:
            continue
        if not cells["path"] or "\0" in cells["path"]:
            raise InputError(f"{row.where}: no path of a recording")
        if answer and is_missing(cells["species"]):
            raise InputError(f"{row.where}: a verdict, but no species")
        if (confidence := number_in(row, "confidence")) is not None and confidence > 1:
            raise InputError(f"{row.where}: confidence must be from 0 to 1, not {cells['confidence']}")
        found = _interval(row, _CANDIDATE_TIMES) if cells.get(_CANDIDATE_TIMES.start) else None
        times = _interval(row, columns)
        verdicts.append(
            Verdict(
                *(times.start_s, times.end_s, *band_of(row, "low_hz", "high_hz")),
                path=located(cells["path"]),
                species=" ".join(cells["species"].split()),
                verdict=answer,
                confidence=confidence,
                channel=channel_in(row, CHANNEL),
                candidate_species=cells.get("candidate_species", ""),
                candidate=found,
                results=cells.get("results", ""),
                results_id=cells.get("results_id", ""),
                queue=cells.get("queue", ""),
                sample_weight=number_in(row, "sample_weight") or 0.0,
                box_checked=_SPELLINGS.get(label_key(cells.get("box_checked", ""))) == YES,
                others={heading: cells[column_key(heading)] for heading in own},
            )
        )
    return verdicts


def verdict_in(row: Row) -> str:
    """A row's verdict as YES, NO or UNSURE, however it is spelt, or empty if it has none."""
    if is_missing(key := label_key(row.cells["verdict"])):
        return ""
    if key not in _SPELLINGS:
        raise InputError(f"{row.where}: verdict must be {YES}, {NO} or {UNSURE}, not {row.cells['verdict']}")
    return _SPELLINGS[key]


def write_verdicts(path: Path, verdicts: Sequence[Verdict]) -> None:
    """Write the whole table, atomically. The caller must have read any verdicts that the file holds.

    No receipt is kept, so every other command takes the file for a person's work, and will not replace it.
    """
    own = list(dict.fromkeys(heading for verdict in verdicts for heading in verdict.others))
    rows = ([*_cells(verdict), *(verdict.others.get(heading, "") for heading in own)] for verdict in verdicts)
    with claiming(None):
        write_table(path, [*VERDICT_COLUMNS, *own], rows)


def results_id(path: Path) -> str:
    """The digest by which verdicts name a table of results. Its first letter keeps it text in a spreadsheet."""
    return "r" + hashlib.sha256(read_text(path).encode()).hexdigest()[:10]


def _interval(row: Row, columns: TimeColumns) -> Interval:
    start_s, end_s = columns.stretch(row)
    if end_s and row.cells.get(columns.start) == "":
        raise InputError(f"{row.where}: an end, but no {columns.start}")
    return Interval(start_s, end_s or math.inf)


def _cells(row: Verdict) -> list[object]:
    band = (_number(row.low_hz), _number(row.high_hz)) if row.low_hz or row.high_hz < ANY_HZ else ("", "")
    found = (_number(row.candidate.start_s), _number(row.candidate.end_s)) if row.candidate else ("", "")
    return [
        *(row.path, _number(row.start_s), _number(row.end_s), row.species, row.verdict),
        *(_number(row.confidence), *band, row.channel or "", row.candidate_species, *found),
        *(row.results, row.results_id, row.queue, _number(row.sample_weight or None), YES * row.box_checked),
    ]


def _number(value: float | None) -> str:
    return f"{value:.12g}" if value is not None and math.isfinite(value) else ""
