"""A row's time and frequency band, under whichever column names other tools and people give them."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.core.recording import ANY_HZ, SELECTION_COLUMNS
from birdhmm.io.tables.text import Row, Table, number_in

log = logging.getLogger(__name__)

# Column names are matched in lower case, without spaces or punctuation.
_MILLISECONDS = "ms|msec|millis|milliseconds"
_UNIT = rf"(?:in)?(?:{_MILLISECONDS}|s|secs?|seconds?)?"
_START = re.compile(rf"(?:(?:t|time)?(?:start|begin|onset)(?:time)?|[tx]min){_UNIT}")
_END = re.compile(rf"(?:(?:t|time)?(?:end|stop|finish)(?:time)?|[tx]max){_UNIT}")
_OFFSET = re.compile(rf"(?:file)?offset(?:time)?{_UNIT}")  # an end beside an onset, a start beside a duration
_DURATION = re.compile(rf"(?:duration|dur|length|deltatime){_UNIT}")
_FROM, _TO = re.compile(f"from{_UNIT}"), re.compile(f"to{_UNIT}")
_OTHER_UNIT = re.compile(r"(start|begin|onset|end|offset)(time)?(samples?|frames?|index|mins?|minutes?|h|hours?|hms)")
_LIKE_A_TIME = re.compile(r"start|begin|onset|offset|time|(?<![a-z])(end|from|t)(?![a-z])")
# These two are matched against cells.
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}.*|\d{8}[T_ ]\d+.*")
_POSITION = re.compile(r"[\d.,]+ ?s?|\d+:\d\d([.,]\d+)?")


@dataclass(frozen=True)
class TimeColumns:
    """The names of a table's time columns. Any may be empty."""

    start: str = "start_s"
    end: str = "end_s"
    duration: str = ""

    def times_s(self, row: Row) -> tuple[float | None, float | None]:
        """A row's start and end in seconds, each None if it is not given."""
        start_s, end_s = _seconds(row, self.start), _seconds(row, self.end)
        duration_s = _seconds(row, self.duration) if self.duration else None
        return start_s, end_s if duration_s is None else round((start_s or 0) + duration_s, 9)

    def stretch(self, row: Row) -> tuple[float, float | None]:
        """A row's start and end in seconds, checked to be in order. An end of None is the end of the file."""
        start_s, end_s = self.times_s(row)
        start_s = start_s or 0.0
        if end_s is not None and end_s <= start_s:
            end, start = self.end or "the end", self.start or "the start"
            raise InputError(f"{row.where}: {end} ({end_s:g}) must be after {start} ({start_s:g})")
        return start_s, end_s


OWN_TIMES, SELECTION_TIMES = TimeColumns(), TimeColumns(*SELECTION_COLUMNS[:2])


def named_times(columns: Sequence[str], source: object) -> TimeColumns:
    """The time columns among these names. Raises InputError, naming `source`, if two could be the same time."""

    def named(pattern: re.Pattern[str], own: str = "") -> str:
        found = [own] if own and own in columns else [name for name in columns if pattern.fullmatch(_letters(name))]
        if len(found) > 1:
            raise InputError(f"{source}: {' and '.join(found)} could give the same time; rename one of them")
        return "".join(found)

    start, end = named(_START, "start_s"), named(_END, "end_s")
    if not (start or end) and named(_FROM) and named(_TO):
        start, end = named(_FROM), named(_TO)
    if start:
        end = end or named(_OFFSET)
    elif end == "stop":  # alone, it is a stop on a survey route
        end = ""
    elif named(_OFFSET) and (end or named(_DURATION)):
        start = named(_OFFSET)
    return TimeColumns(start, end, named(_DURATION) if start and not end else "")


def time_columns(table: Table, path: Path) -> TimeColumns:
    """A table's time columns, by their names and values. Warns of a column that looks like a time and is not used."""
    values = {name: next(filter(None, (row.cells[name] for row in table.rows)), "") for name in table.columns}
    dated = [name for name, value in values.items() if _DATE.fullmatch(value)]
    times = named_times([name for name in table.columns if name not in dated], path)
    if times.start and (times.end or times.duration):
        return times
    advice = "give seconds from the start of the file as start_s and end_s"
    if times.start not in ("", OWN_TIMES.start) and values[times.start]:
        log.warning(
            "%s: %s has no end beside it, so each row runs to the end of its file; %s", path, times.start, advice
        )
    for name, value in values.items():
        if not value or name in (times.start, times.end, *SELECTION_COLUMNS):
            continue
        if _OTHER_UNIT.fullmatch(_letters(name)):
            raise InputError(f"{path}: {name} is not in seconds; {advice}, or rename the column")
        if name in dated and (_START.fullmatch(_letters(name)) or _END.fullmatch(_letters(name))):
            log.warning("%s: %s holds dates, so it does not cut the recordings; to cut them, %s", path, name, advice)
        elif _POSITION.fullmatch(value) and _LIKE_A_TIME.search(name):
            log.warning("%s: %s looks like a time, but is not used; to cut the recordings, %s", path, name, advice)
    return times


def band_of(row: Row, low: str, high: str) -> tuple[float, float]:
    """A row's low and high frequency in Hz, from these two columns. An empty cell leaves that side open."""
    low_hz, high_hz = number_in(row, low) or 0.0, number_in(row, high) or ANY_HZ
    if high_hz < low_hz:
        raise InputError(f"{row.where}: {high} ({high_hz:g}) must not be below {low} ({low_hz:g})")
    return low_hz, high_hz


def selection_box_of(row: Row) -> tuple[float, float, float, float] | None:
    """The selection box (start_s, end_s, low_hz, high_hz) in a row that `birdhmm list` wrote, if it has one."""
    if not row.cells.get(SELECTION_COLUMNS[0]):
        return None
    start_s, end_s = SELECTION_TIMES.stretch(row)
    return start_s, end_s or math.inf, *band_of(row, *SELECTION_COLUMNS[2:])


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)


def _seconds(row: Row, column: str) -> float | None:
    if ":" in (text := row.cells.get(column, "")):
        raise InputError(
            f"{row.where}: {column} must be a number of seconds from the start of the file, not {text}; "
            "if it is the time of day, rename the column"
        )
    if (value := number_in(row, column)) is None:
        return None
    return value / 1000 if _in_milliseconds(column) else value


@cache
def _in_milliseconds(column: str) -> bool:
    return bool(re.search(f"({_MILLISECONDS})$", _letters(column)))
