"""Find the verdict on an event, though its box was adjusted or it comes from a later decoding."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from birdhmm.core.labels import label_key, names_a_species
from birdhmm.eval.effort import Span
from birdhmm.eval.history import mostly_overlap
from birdhmm.io.tables.verdicts import NO, YES, Verdict, read_verdicts


class VerdictIndex:
    """Verdicts by recording, species and time.

    A verdict is on each event of its species that shares half of the shorter of the two, and the last such verdict
    wins. One that confirms another species than the candidate's also rejects the candidate.
    """

    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        self.resolved, self._key = cache(os.path.realpath), cache(label_key)
        self.verdicts = [one for verdict in verdicts for one in _implied(verdict) if names_a_species(one.species)]
        self._met: set[int] = set()
        self._spans: defaultdict[tuple[str, str], list[tuple[float, float, int]]] = defaultdict(list)
        for number, verdict in enumerate(self.verdicts):
            spans = {(*span, number) for span in verdict.spans}
            self._spans[self.resolved(verdict.path), self._key(verdict.species)] += spans
        for own in self._spans.values():
            own.sort()
        self._longest_s = {key: max(b - a for a, b, _ in own) for key, own in self._spans.items()}

    def covers(self, path: str, species: str) -> bool:
        """Whether there is any verdict on this species in this recording."""
        return (self.resolved(path), self._key(species)) in self._spans

    def on(self, path: str, species: str, span: Span, channel: int) -> Verdict | None:
        """The verdict on an event, if it has one. `channel` is 0 if none was chosen."""
        numbers = self._overlapping(path, species, span, channel)
        self._met.update(numbers)
        return self.verdicts[max(numbers)] if numbers else None

    def confirmed_alone(self) -> Iterator[Verdict]:
        """The confirmed songs that no event has met so far, and that no later verdict replaces."""
        for number, own in enumerate(self.verdicts):
            if own.verdict == YES and number not in self._met:
                rivals = self._overlapping(own.path, own.species, (own.start_s, own.end_s), own.channel)
                if max(rivals, default=number) == number:
                    yield own

    def _overlapping(self, path: str, species: str, span: Span, channel: int) -> list[int]:
        if not (own := self._spans.get(key := (self.resolved(path), self._key(species)))):
            return []
        near = own[bisect_left(own, (span[0] - self._longest_s[key],)) : bisect_left(own, (span[1],))]
        numbers = (number for start_s, end_s, number in near if mostly_overlap(span, (start_s, end_s)))
        return [number for number in numbers if not channel or self.verdicts[number].channel in (0, channel)]


def read_all_verdicts(paths: Sequence[Path]) -> list[Verdict] | None:
    """The verdicts of these tables in order, or None if there is no table."""
    return [verdict for path in paths for verdict in read_verdicts(path)] if paths else None


def _implied(verdict: Verdict) -> Iterator[Verdict]:
    if verdict.verdict == YES and label_key(verdict.candidate_species or verdict.species) != label_key(verdict.species):
        yield replace(verdict, species=verdict.candidate_species, verdict=NO)
    yield verdict
