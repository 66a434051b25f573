"""Judge the candidates of one table of results: pages of them, their verdicts, and the random sample."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from birdhmm.core.errors import InputError
from birdhmm.core.intervals import Interval
from birdhmm.core.labels import label_key, names_a_species
from birdhmm.core.recording import ANY_HZ
from birdhmm.eval.precision import sample_weights
from birdhmm.io.tables.verdicts import NO, YES, Verdict
from birdhmm.review.candidates import Candidates
from birdhmm.review.queues import DAILY, RANDOM, Query, Queues
from birdhmm.review.store import Change, Store

PAGE = 12  # candidates
Edge = Annotated[float, Field(ge=0, lt=1e9)]


class Answer(BaseModel):
    """What a person said of one candidate. An empty verdict takes back any earlier one."""

    row: int
    verdict: Literal["yes", "no", "unsure", ""]
    other: str = ""  # the species that it is instead
    box: tuple[Edge, Edge, Edge, Edge] | None = None  # if adjusted


class Judging:
    """A table of results, with the model that made it if that is known, joined to the verdicts."""

    def __init__(self, table: Candidates, model: Path | None, store: Store) -> None:
        self.table, self.model, self._store, self._queues = table, model, store, Queues(table)
        self._joined: tuple[object, dict[int, list[Verdict]]] = None, {}

    @property
    def verdicts(self) -> list[Verdict]:
        """Those given on this table."""
        return [verdict for verdict in self._store.verdicts if verdict.results_id == self.table.id and verdict.verdict]

    def page(self, query: Query, show: str, start: int) -> dict[str, Any]:
        """The next candidates from place `start` in a queue. `show` is open, all, or the verdict that they have."""
        order, answers = self._queues.order(query), self._answers()
        given = np.zeros(len(self.table.label), "U6")
        given[list(answers)] = [self._main(row, found).verdict for row, found in answers.items()]
        wanted = np.ones(len(order), bool) if show == "all" else given[order] == ("" if show == "open" else show)
        by_day = query.queue == DAILY and show == "open"
        if by_day:
            visit = self._queues.visit
            wanted &= ~np.isin(visit[order], visit[given == YES])
        places = (start + np.flatnonzero(wanted[start:])[:PAGE]).tolist()
        if by_day:  # a day's second best waits until its best has been judged
            visits = visit[order[places]].tolist()
            places = places[: next((n for n, own in enumerate(visits) if own in visits[:n]), PAGE)]
        items = [self.item(row) | {"visit": int(visit[row]) if by_day else None} for row in order[places].tolist()]
        return {
            "items": items,
            "next": places[-1] + 1 if places else len(order),
            "left": int(wanted.sum()),
            "total": len(order),
        }

    def item(self, row: int) -> dict[str, Any]:
        """A candidate and its verdict, for the page."""
        item = describe(self.table, row) | {"verdict": "", "other": ""}
        if found := self._answers().get(row):
            main = self._main(row, found)
            other = next((v.species for v in found if v.species != main.species and v.verdict == YES), "")
            item |= {"verdict": main.verdict, "other": other, "box": _finite(main.edges)}
        return item

    def change(self, answers: Sequence[Answer], queue: str, *, only_open: bool) -> Change:
        """The change that these answers make. With `only_open`, a verdict from another tab is left as it is."""
        removed: list[Verdict] = []
        added: list[Verdict] = []
        for answer in {answer.row: answer for answer in answers}.values():
            before = self._answers().get(answer.row, [])
            new = verdict_on(self.table, answer.row)
            if before and only_open:
                continue
            # An earlier verdict that also answers other candidates stays, and the new one overrules it here.
            replaced = [
                v
                for v in before
                if not answer.verdict or v.results_id == new.results_id or len(self.table.rows_of(v)) == 1
            ]
            removed += [verdict for verdict in replaced if verdict not in removed]
            if not answer.verdict:
                continue
            drawn = any(v.queue == RANDOM and v.results_id == self.table.id for v in before)
            new = replace(new, verdict=answer.verdict, queue=RANDOM if drawn else queue)
            new = replace(new, others=before[0].others) if before else new
            if answer.box and list(answer.box) != _finite(new.edges):
                start_s, end_s, low_hz, high_hz = round(answer.box[0], 3), round(answer.box[1], 3), *answer.box[2:]
                if end_s <= start_s or high_hz - low_hz < 1:
                    raise InputError("the box is empty")
                new = replace(new, start_s=start_s, end_s=end_s, low_hz=round(low_hz, 0), high_hz=round(high_hz, 0))
                new = replace(new, box_checked=True)
            if answer.other and label_key(other := species_name(answer.other, self.table.labels)) != label_key(
                new.species
            ):
                new = replace(new, box_checked=True)
                added += [replace(new, verdict=NO), replace(new, species=other, verdict=YES, confidence=None)]
            else:
                added.append(replace(new, verdict=YES) if answer.other else new)
        return Change(removed, added)

    def weighed(self, verdicts: list[Verdict]) -> list[Verdict]:
        """The verdicts, with the sampling weights of those on this table brought up to date.

        A species' sample is its random order up to the first candidate with no verdict, so nobody can pick what
        counts. It takes in candidates that were judged in another queue before their turn came. It leaves out those
        judged on earlier results, which the model may have been trained on.
        """
        table, answers, weights = self.table, self._join(verdicts), {}
        mains = {row: self._main(row, found) for row, found in answers.items()}
        earlier = [row for row, verdict in mains.items() if verdict.results_id != table.id]
        begun = {int(table.label[row]) for row, v in mains.items() if v.queue == RANDOM and v.results_id == table.id}
        counts = np.bincount(table.label[list(mains)], minlength=len(table.labels))
        for label in np.flatnonzero(counts).tolist():
            if label not in begun and counts[label] < np.count_nonzero(table.label == label):
                continue
            frame, sampled = self._queues.samples[label], []
            frame = frame[~np.isin(frame, earlier)]
            for place, row in enumerate(frame):
                if row in mains:
                    sampled.append(place)
                elif os.path.exists(table[row].path):
                    break
            for place, weight in zip(sampled, sample_weights(table.confidence[frame], sampled).tolist(), strict=True):
                weights[id(mains[frame[place]])] = round(weight, 4)
        return [
            replace(verdict, sample_weight=weights.get(id(verdict), 0.0))
            if verdict.results_id == table.id and verdict.sample_weight != weights.get(id(verdict), 0.0)
            else verdict
            for verdict in verdicts
        ]

    def _answers(self) -> dict[int, list[Verdict]]:
        if self._joined[0] is not self._store.verdicts:
            self._joined = self._store.verdicts, self._join(self._store.verdicts)
        return self._joined[1]

    def _join(self, verdicts: Sequence[Verdict]) -> dict[int, list[Verdict]]:
        """The verdicts of each judged row. Those given on this table hide any from earlier results."""
        own: defaultdict[int, list[Verdict]] = defaultdict(list)
        earlier: defaultdict[int, list[Verdict]] = defaultdict(list)
        for verdict in verdicts:
            for row in self.table.rows_of(verdict) if verdict.verdict else ():
                (own if verdict.results_id == self.table.id else earlier)[row].append(verdict)
        return {**earlier, **own}

    def _main(self, row: int, verdicts: Sequence[Verdict]) -> Verdict:
        """Of a row's verdicts, the one about its own species."""
        species = self.table.labels[self.table.label[row]]
        if len(verdicts) == 1 and verdicts[0].species == species:
            return verdicts[0]
        about = [verdict for verdict in verdicts if label_key(verdict.species) == label_key(species)]
        return about[-1] if about else replace(verdicts[-1], species=species, verdict=NO)


def describe(table: Candidates, row: int) -> dict[str, Any]:
    """What the page shows of any row."""
    found, (sites, site) = table[row], table.sites
    return {
        "table": table.id,
        "row": row,
        "species": found.species,
        "confidence": found.confidence,
        "box": _finite(found.edges),
        "path": found.path,
        "site": sites[site[row]],
        "clock": table.clock(row),
    }


def verdict_on(table: Candidates, row: int) -> Verdict:
    """A yes for a row just as the table has it."""
    if not table.holds(row):
        raise InputError(f"{table.path.name} has no candidate {row}")
    found = table[row]
    return Verdict(
        *found.edges,
        path=found.path,
        species=found.species,
        verdict=YES,
        confidence=None if table.is_types else found.confidence,
        channel=found.channel,
        candidate_species="" if table.is_types else found.species,
        candidate=Interval(found.start_s, found.end_s),
        results=table.path.name,
        results_id=table.id,
        box_checked=table.is_types,
    )


def species_name(typed: str, known: Sequence[str]) -> str:
    """A name as it was typed, or as it is spelt in `known`. Raises InputError if it cannot be a species' label."""
    name = " ".join(typed.split())
    if not (names_a_species(name) and name.isprintable()):
        raise InputError(f"'{name}' cannot be the name of a species")
    return next((label for label in known if label_key(label) == label_key(name)), name)


def _finite(edges: Sequence[float]) -> list[float]:
    """JSON has no infinity."""
    return [edge if math.isfinite(edge) else ANY_HZ for edge in edges]
