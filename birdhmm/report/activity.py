"""Count each species' detections over time, in memory that does not grow with their number."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from math import ceil

from birdhmm.core.recording import Detection

_SLOTS = 48  # cells in a chart's row: the half hours of a day, and the most for dates and offsets
_CANDIDATES = 40  # best detections kept of each species, which is the most that report --best takes
_CANDIDATE_SPAN_S = 30  # only the best detection in each such span of a file is a candidate, so that they differ
_MAX_COUNTED_S = 600  # of one detection in the chart by offset, which bounds the work for a long recording


@dataclass
class Activity:
    """Running totals of one species' detections, and its best ones."""

    count: int = 0
    seconds: float = 0.0
    files: set[str] = field(default_factory=set)
    by_clock: Counter[int] = field(default_factory=Counter)  # detections in each half hour of the day
    by_day: Counter[int] = field(default_factory=Counter)  # and on each date, by its ordinal
    by_offset: Counter[int] = field(default_factory=Counter)  # and in each second of files with no date
    _best: dict[str, Detection] = field(default_factory=dict)

    def add(self, found: Detection) -> None:
        """Count one detection."""
        self.count += 1
        self.seconds += found.end_s - found.start_s
        self.files.add(found.path)
        if found.time:
            self.by_clock[2 * found.time.hour + found.time.minute // 30] += 1
            self.by_day[found.time.toordinal()] += 1
        else:
            self.by_offset.update(range(int(found.start_s), int(min(found.end_s, found.start_s + _MAX_COUNTED_S)) + 1))
        key = f"{found.path} {found.start_s // _CANDIDATE_SPAN_S}"
        self._best[key] = max(self._best.get(key, found), found, key=_rank)
        if len(self._best) > 2 * _CANDIDATES:
            self._best = dict(sorted(self._best.items(), key=lambda item: _rank(item[1]))[-_CANDIDATES:])

    def best(self, count: int) -> list[Detection]:
        """The `count` most confident detections, from different recordings as far as possible."""
        ranked = sorted(self._best.values(), key=_rank, reverse=True)
        firsts = {found.path: found for found in reversed(ranked)}
        return sorted(ranked, key=lambda found: firsts[found.path] is not found)[:count]


@dataclass(frozen=True)
class Chart:
    """A heat map of detections, with a row of counts for each species."""

    title: str
    labels: list[str]  # of each cell
    rows: dict[str, list[int]]


def charts(activities: dict[str, Activity]) -> list[Chart]:
    """The charts that the detections allow: by time of day, by date, and by time into recordings with no date."""
    found = []
    if days := [day for activity in activities.values() for day in activity.by_day]:
        clock = [f"{slot // 2:02d}:{slot % 2 * 30:02d}" for slot in range(_SLOTS)]
        rows = {name: [own.by_clock[slot] for slot in range(_SLOTS)] for name, own in activities.items()}
        found.append(Chart("Detections by time of day, on the recorder's clock", clock, rows))
        if max(days) > min(days):
            starts = _cell_starts(min(days), max(days))
            rows = {name: _binned(own.by_day, starts) for name, own in activities.items()}
            found.append(Chart("Detections by date", [date.fromordinal(day).isoformat() for day in starts], rows))
    if offsets := [offset for activity in activities.values() for offset in activity.by_offset]:
        starts = _cell_starts(0, max(offsets))
        rows = {name: _binned(own.by_offset, starts) for name, own in activities.items()}
        title = "Seconds of song by time into the recording, where its name gives no date"
        found += [Chart(title, [f"{s // 60}:{s % 60:02d}" for s in starts], rows)] if len(starts) > 1 else []
    return found


def _rank(found: Detection) -> tuple[float, float]:
    """Confidence as the page shows it, and then length."""
    return round(found.confidence, 2), found.end_s - found.start_s


def _cell_starts(first: int, last: int) -> range:
    return range(first, last + 1, ceil((last + 1 - first) / _SLOTS))


def _binned(counts: Counter[int], starts: range) -> list[int]:
    cells = [0] * len(starts)
    for value, count in counts.items():
        cells[(value - starts.start) // starts.step] += count
    return cells
