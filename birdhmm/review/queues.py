"""The orders in which candidates are offered. None depends on the verdicts, so a place in a queue stays valid."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.core.errors import chosen
from birdhmm.eval.precision import stratified_order
from birdhmm.review.candidates import NO_LABEL, Candidates

DAILY, RANDOM = "daily", "random"
_EVEN_ODDS = 0.5  # confidence is a calibrated probability


@dataclass(frozen=True)
class Query:
    """A queue and its filters. An empty filter keeps everything."""

    queue: str = "best"
    species: str = ""
    site: str = ""
    first_day: date | None = None
    last_day: date | None = None


class Queues:
    """The queues of one table."""

    def __init__(self, table: Candidates) -> None:
        self._table = table
        self._last: tuple[Query, IntArray] | None = None

    def order(self, query: Query) -> IntArray:
        """The rows that pass the filters, in the queue's order. The random sample is of every site and day."""
        if self._last and self._last[0] == query:
            return self._last[1]
        table, kept = self._table, self._table.label != NO_LABEL
        if query.species:
            kept &= np.array([name == query.species for name in table.labels] + [False])[table.label]
        if query.site and query.queue != RANDOM:
            kept &= np.array([name == query.site for name in table.sites[0]], bool)[table.sites[1]]
        if (query.first_day or query.last_day) and query.queue != RANDOM:
            first, last = (query.first_day or date.min).toordinal(), (query.last_day or date.max).toordinal()
            kept &= (table.days >= first) & (table.days <= last)
        keys: dict[str, Callable[[], FloatArray | IntArray]] = {
            "best": lambda: -table.confidence,
            "uncertain": lambda: np.abs(table.confidence - _EVEN_ODDS),
            DAILY: lambda: self._daily_rank - table.confidence / 2,
            RANDOM: lambda: self._sample_rank,
        }
        rows = np.flatnonzero(kept)
        self._last = query, rows[np.argsort(chosen(keys, query.queue, "the queue")()[rows], kind="stable")]
        return self._last[1]

    @cached_property
    def visit(self) -> IntArray:
        """A number for each row that is equal within a species, site and day. An undated file is a day of its own."""
        table = self._table
        day = np.unique(np.where(table.days, table.days, -1 - table.file), return_inverse=True)[1]
        place = table.sites[1] * len(day) + day
        return np.unique(place * (len(table.labels) + 1) + table.label + 1, return_inverse=True)[1]

    @cached_property
    def samples(self) -> list[IntArray]:
        """For each species, its rows in the order of its stratified random sample."""
        table = self._table
        own = (np.flatnonzero(table.label == label) for label in range(len(table.labels)))
        return [rows[stratified_order(table.confidence[rows])] for rows in own]

    @cached_property
    def _sample_rank(self) -> IntArray:
        rank = np.zeros(len(self._table.label), np.int64)
        for rows in self.samples:
            rank[rows] = np.arange(len(rows))
        return rank

    @cached_property
    def _daily_rank(self) -> IntArray:
        """0 for the best candidate of each visit, 1 for the next, and so on."""
        order = np.lexsort((-self._table.confidence, self.visit))
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order)) - np.searchsorted(self.visit[order], self.visit[order])
        return rank
