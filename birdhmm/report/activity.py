"""Count each species' detections and keep its best ones, in memory that does not grow with their number."""

from collections import Counter
from dataclasses import dataclass, field
from math import ceil

from birdhmm.core.recording import Detection

_SLOTS = 48  # the most cells in a row of the chart by offset
_CANDIDATES = 40  # best detections kept of each species, which is the most that report --best takes
_CANDIDATE_SPAN_S = 30  # only the best detection in each such span of a file is a candidate, so that they differ
_MAX_COUNTED_S = 600  # of one detection in the chart by offset, which bounds the work for a long recording


@dataclass
class Activity:
    """Running totals of one species' detections, and its best ones."""

    count: int = 0
    seconds: float = 0.0
    files: set[str] = field(default_factory=set)
    verified: int = 0
    by_offset: Counter[int] = field(default_factory=Counter)  # detections in each second of files with no date
    _best: dict[str, Detection] = field(default_factory=dict)

    def add(self, found: Detection, *, verified: bool = False) -> None:
        """Count one detection."""
        self.count += 1
        self.seconds += found.end_s - found.start_s
        self.files.add(found.path)
        self.verified += verified
        if not found.time:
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


def offset_chart(activities: dict[str, Activity]) -> Chart | None:
    """The chart by time into the recordings that have no date, if there is anything to draw."""
    starts = _cell_starts(0, max((offset for own in activities.values() for offset in own.by_offset), default=0))
    if len(starts) == 1:
        return None
    rows = {name: _binned(own.by_offset, starts) for name, own in activities.items()}
    title = "Seconds of song by time into the recording, where its name gives no date"
    return Chart(title, [f"{s // 60}:{s % 60:02d}" for s in starts], rows)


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
