"""Detection histories: what was found at each site in each period, beside the effort that went into finding it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from birdhmm.eval.effort import DAY_S, Span, seconds_by_period

LEAST_EFFORT_S = 1.0  # clocks are read to the second, so less is only a file's overrun into the next period
LONGEST_BREAK_S = 366 * DAY_S  # a longer time with no recording anywhere is left out, as after an unset clock


class Song(NamedTuple):
    """A detection, placed on the clock."""

    site: str
    species: str
    start_s: float  # as `clock_seconds`
    end_s: float
    confidence: float | None  # None if a person found it, and the model did not
    verdict: str  # "yes" if a person confirmed it, "unsure", or empty
    recording: int  # which of the survey's recordings holds it

    @property
    def verified(self) -> bool:
        """Whether a person confirmed it."""
        return self.verdict == "yes"


@dataclass(frozen=True)
class Survey:
    """Where and when audio was searched, and what was found. Spans are by site, and are results of `union`."""

    species: Sequence[str]  # that were searched for
    recorded: Mapping[str, Sequence[Span]]
    songs: Sequence[Song]
    screened: Mapping[str, Sequence[Span]]  # the recorded time that was also searched for masking sounds
    masked: Mapping[str, Sequence[Span]]  # and the part of that in which one was heard


@dataclass(slots=True)
class Tally:
    """The detections of one species at one site in one period."""

    detections: int = 0
    verified: int = 0
    unchecked: int = 0  # that have no verdict, whether or not they count as detections
    best_confidence: float | None = None


class History:
    """A survey, summed in periods of `period_s`. A song belongs to the period in which it starts.

    With `verified_only`, a song counts as a detection only if a person confirmed it.
    """

    def __init__(self, survey: Survey, period_s: int, *, verified_only: bool = False) -> None:
        self.period_s, self.species, self.sites = period_s, survey.species, list(survey.recorded)
        self._recorded_s, self._screened_s, self._masked_s = (
            {site: seconds_by_period(spans.get(site, ()), period_s) for site in self.sites}
            for spans in (survey.recorded, survey.screened, survey.masked)
        )
        tallies: defaultdict[tuple[str, int, str], Tally] = defaultdict(Tally)
        for song in survey.songs:
            tally = tallies[song.site, int(song.start_s // period_s), song.species]
            tally.unchecked += not song.verdict
            if song.verified or not verified_only:
                tally.detections += 1
                tally.verified += song.verified
                if song.confidence is not None:
                    tally.best_confidence = max(tally.best_confidence or 0.0, song.confidence)
        self.tallies: Mapping[tuple[str, int, str], Tally] = dict(tallies)  # by site, period and species
        used = {period for own in self._recorded_s.values() for period in own if own[period] >= LEAST_EFFORT_S}
        self.periods = _filled(sorted(used | {period for _, period, _ in tallies}), LONGEST_BREAK_S // period_s)

    def recorded_s(self, site: str, period: int) -> float:
        """The seconds of audio that were searched."""
        return round(self._recorded_s[site].get(period, 0.0), 3)

    def masked_s(self, site: str, period: int) -> float | None:
        """The seconds that were masked, or None unless all of the period's audio was screened."""
        screened_s = self._screened_s[site].get(period, 0.0)
        if not screened_s or screened_s < 0.99 * self.recorded_s(site, period):  # readers differ by a few samples
            return None
        return round(self._masked_s[site].get(period, 0.0), 3)

    def tally(self, site: str, period: int, species: str) -> Tally:
        """What was found, which may be nothing."""
        return self.tallies.get((site, period, species)) or Tally()

    def present(self, site: str, period: int, species: str) -> int | None:
        """1 if the species was detected, 0 if it was searched for and was not, and None if nothing was recorded."""
        if self.tally(site, period, species).detections:
            return 1
        return 0 if self.recorded_s(site, period) >= LEAST_EFFORT_S else None


def distinct(songs: Iterable[Song]) -> Iterator[Song]:
    """Each song once, however many tables, stretches, channels or copies of a site's audio hold it.

    Songs of two recordings are one if they share half of the shorter. The verified one is kept, or else the likelier.
    """
    held: Song | None = None
    for song in sorted(songs, key=lambda song: song[:4]):
        if held and _is_same(held, song):
            held = max(held, song, key=lambda own: (own.verified, own.confidence or 0))
            continue
        if held:
            yield held
        held = song
    if held:
        yield held


def _is_same(first: Song, second: Song) -> bool:
    if first[:2] != second[:2] or first.recording == second.recording:
        return first[:4] == second[:4]
    return mostly_overlap((first.start_s, first.end_s), (second.start_s, second.end_s))


def mostly_overlap(first: Span, second: Span) -> bool:
    """Whether two spans share at least half of the shorter one."""
    shared_s = min(first[1], second[1]) - max(first[0], second[0])
    return shared_s > 0 and 2 * shared_s >= min(first[1] - first[0], second[1] - second[0])


def _filled(periods: Sequence[int], longest_break: int) -> list[int]:
    """Sorted periods with those between them, except across a break of more than `longest_break`."""
    runs = (range(a, b if b - a <= longest_break else a + 1) for a, b in pairwise(periods))
    return [*(period for run in runs for period in run), *periods[-1:]]
