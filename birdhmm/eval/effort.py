"""Survey effort: spans of time on a recorder's clock, and the seconds of them that lie in each hour, day or week."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

Span = tuple[float, float]  # a start and an end, in seconds

HOUR_S, DAY_S, WEEK_S = 3600, 86_400, 604_800
_EPOCH = datetime(2001, 1, 1)  # midnight on a Monday, so that hours, days and ISO weeks are all counted from it


def clock_seconds(time: datetime) -> float:
    """What a clock shows, as seconds from a Monday's midnight. Any zone is ignored."""
    return (time.replace(tzinfo=None) - _EPOCH).total_seconds()


def clock_datetime(time_s: float) -> datetime:
    """The inverse of `clock_seconds`."""
    return _EPOCH + timedelta(seconds=time_s)


def union(spans: Iterable[Span]) -> list[Span]:
    """The time that any of the spans covers, as separate spans in order."""
    joined: list[Span] = []
    for start_s, end_s in sorted(spans):
        if joined and start_s <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end_s)
        elif end_s > start_s:
            joined.append((start_s, end_s))
    return joined


def intersection(first: Sequence[Span], second: Sequence[Span]) -> Iterator[Span]:
    """The time that two results of `union` share."""
    i = j = 0
    while i < len(first) and j < len(second):
        start_s, end_s = max(first[i][0], second[j][0]), min(first[i][1], second[j][1])
        if end_s > start_s:
            yield start_s, end_s
        i, j = (i + 1, j) if first[i][1] <= second[j][1] else (i, j + 1)


def outside(gaps: Iterable[Span]) -> list[Span]:
    """All the time that lies in no gap."""
    edges = [float("-inf"), *(edge for gap in union(gaps) for edge in gap), float("inf")]
    return list(zip(edges[::2], edges[1::2], strict=True))


def seconds_by_period(spans: Iterable[Span], period_s: int) -> dict[int, float]:
    """The seconds that the spans cover in each period, keyed by the period's number. Spans are cut at its edges."""
    seconds: defaultdict[int, float] = defaultdict(float)
    for start_s, end_s in spans:
        for period in range(int(start_s // period_s), -int(-end_s // period_s)):
            seconds[period] += min(end_s, (period + 1) * period_s) - max(start_s, period * period_s)
    return dict(seconds)
