"""The history as the report draws it: a calendar of each species at each site, beside its activity by time of day."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import sqrt

from birdhmm.eval.effort import DAY_S, HOUR_S, WEEK_S, clock_datetime, seconds_by_period
from birdhmm.eval.history import LEAST_EFFORT_S, History, Survey

_MOST_COLUMNS = 190  # of a calendar; a longer season is drawn by weeks, and then by several weeks
_MOST_CELLS = 30_000  # of the calendars of single sites, so that the page stays quick to open
_LEAST_SHADE = 25  # per cent, so that one detection stands out from none
_MOST_LABELS = 6  # under a calendar
_HOURS = range(24)


@dataclass(frozen=True)
class Cell:
    """A day, a week or an hour of the day."""

    title: str
    recorded: bool
    shade: int = 0  # per cent; 0 if there was no detection
    verified: bool = False


@dataclass(frozen=True)
class Strip:
    """A row of the chart: cells by date, and cells by hour of the day."""

    name: str
    dates: list[Cell]
    hours: list[Cell]


@dataclass(frozen=True)
class Calendar:
    """What the page draws of a survey."""

    period: str  # of a cell, in words
    labels: list[str]  # under each cell by date; most are empty
    sites: int
    recorded: str  # the time, with its unit
    masked: str  # likewise; empty if nothing was screened
    effort: Strip
    overall: list[Strip]  # each species, at all sites together
    by_site: dict[str, list[Strip]]  # by species, as many as the page has room for; empty if there is one site
    detected_at: dict[str, int]  # the number of sites of each species


@dataclass
class _Counts:
    """Sums by period and by hour of the day."""

    dates: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    hours: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))


def calendar_of(survey: Survey, species: Sequence[str]) -> Calendar | None:
    """The calendar of these species, in their order. None if no audio has a date."""
    if not (days := History(survey, DAY_S)).periods:
        return None
    history, weeks = days, 0
    while len(history.periods) > _MOST_COLUMNS:
        history = History(survey, (weeks := 2 * weeks or 1) * WEEK_S)
    dates = {period: clock_datetime(period * history.period_s).date().isoformat() for period in history.periods}

    # The key None stands for all sites together.
    effort_s = defaultdict[str | None, _Counts](_Counts)
    for site, spans in survey.recorded.items():
        for hour, seconds in seconds_by_period(spans, HOUR_S).items():
            for own in (effort_s[site], effort_s[None]):
                own.dates[hour * HOUR_S // history.period_s] += seconds
                own.hours[hour % 24] += seconds
    found, verified = (defaultdict[tuple[str, str | None], _Counts](_Counts) for _ in range(2))
    for song in survey.songs:
        period, hour = int(song.start_s // history.period_s), int(song.start_s // HOUR_S) % 24
        for counts in (found, verified) if song.verified else (found,):
            for own in (counts[song.species, song.site], counts[song.species, None]):
                own.dates[period] += 1
                own.hours[hour] += 1
    clock = {hour: f"{hour:02d}:00" for hour in _HOURS}

    def strips(name: str, sites: Sequence[str | None]) -> list[Strip]:
        by_date = _rows(dates, [(found[name, s].dates, verified[name, s].dates, effort_s[s].dates) for s in sites])
        by_hour = _rows(clock, [(found[name, s].hours, verified[name, s].hours, effort_s[s].hours) for s in sites])
        return [Strip(site or name, *cells) for site, *cells in zip(sites, by_date, by_hour, strict=True)]

    totals = {(name, site): sum(own.hours.values()) for (name, site), own in found.items()}
    rows = _MOST_CELLS // (len(dates) + len(clock)) if len(history.sites) > 1 else 0
    by_site = {}
    for name in species[:rows]:
        busiest = sorted(history.sites, key=lambda site: -totals.get((name, site), 0))
        kept = set(busiest[: rows // min(rows, len(species))])
        by_site[name] = strips(name, [site for site in history.sites if site in kept])
    every = -(-len(dates) // _MOST_LABELS)
    last = len(dates) - 2 * every // 3  # a later label would overrun the edge
    masked_s = sum(end_s - start_s for spans in survey.masked.values() for start_s, end_s in spans)
    return Calendar(
        period={0: "day", 1: "week"}.get(weeks, f"{weeks} weeks"),
        labels=[date if n % every == 0 and n <= last else "" for n, date in enumerate(dates.values())],
        sites=len(history.sites),
        recorded=_duration(sum(effort_s[None].hours.values())),
        masked=_duration(masked_s) if any(survey.screened.values()) else "",
        effort=Strip("Recorded", _effort(dates, effort_s[None].dates), _effort(clock, effort_s[None].hours)),
        overall=[strips(name, [None])[0] for name in species],
        by_site=by_site,
        detected_at=Counter(name for name, site in totals if site is not None),
    )


def _rows(labels: Mapping[int, str], rows: Sequence[tuple[Mapping[int, float], ...]]) -> list[list[Cell]]:
    """Cells of detections per recorded hour, on one scale, from each row's detections, verified ones and effort."""
    rates = [
        {key: count * HOUR_S / max(LEAST_EFFORT_S, effort_s[key]) for key, count in found.items() if count}
        for found, _, effort_s in rows
    ]
    peak = max((rate for own in rates for rate in own.values()), default=0.0)

    def cell(key: int, count: float, verified: float, seconds: float, rate: float) -> Cell:
        if not count:
            recorded = seconds >= LEAST_EFFORT_S
            return Cell(f"{labels[key]}: {f'0 in {_duration(seconds)}' if recorded else 'not recorded'}", recorded)
        title = f"{labels[key]}: {count:,.0f} in {_duration(seconds)}, or {rate:,.1f} an hour"
        return Cell(title + f"; {verified:,.0f} verified" * bool(verified), True, _shade(rate / peak), bool(verified))

    return [
        [cell(key, found[key], verified[key], effort_s[key], own.get(key, 0.0)) for key in labels]
        for (found, verified, effort_s), own in zip(rows, rates, strict=True)
    ]


def _effort(labels: Mapping[int, str], effort_s: Mapping[int, float]) -> list[Cell]:
    peak_s = max(effort_s.values(), default=0.0)
    return [
        Cell(f"{label}: {_duration(effort_s[key])}", True, _shade(effort_s[key] / peak_s))
        if effort_s[key] >= LEAST_EFFORT_S
        else Cell(f"{label}: not recorded", False)
        for key, label in labels.items()
    ]


def _shade(share: float) -> int:
    """The square root keeps quiet days apart beside one very busy one."""
    return round(_LEAST_SHADE + (100 - _LEAST_SHADE) * sqrt(share))


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 1.5 * HOUR_S else f"{seconds / HOUR_S:,.1f} h"
