"""Name, merge and dismiss the types that discover found."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from birdhmm.core.errors import InputError
from birdhmm.io.tables.verdicts import YES, Verdict
from birdhmm.review.candidates import Candidates
from birdhmm.review.judging import describe, species_name, verdict_on
from birdhmm.review.store import Change, Store

EXAMPLES = 8  # shown of each type
TYPES_A_PAGE = 20
QUEUE = "types"


class Action(BaseModel):
    """What a person did to a type. `dismiss` and `strike` are undone by doing them again."""

    action: Literal["name", "merge", "dismiss", "strike"]
    type: str
    name: str = ""  # empty takes the name away
    whole: bool = False  # name every song of the type, and not only the examples shown
    into: str = ""  # the type to merge with, whose name wins
    row: int = -1  # the example that does not belong


class Naming:
    """A table of types. A type's name is that of its songs' verdicts; the rest is in the store's notes."""

    def __init__(self, table: Candidates, store: Store) -> None:
        self.table, self._store, self._key = table, store, f"types {table.id}"
        order = np.argsort(table.label, kind="stable")
        edges = np.searchsorted(table.label[order], np.arange(len(table.labels) + 1))
        self._members = {name: order[edges[n] : edges[n + 1]].tolist() for n, name in enumerate(table.labels)}

    def page(self, start: int) -> dict[str, Any]:
        """The types from place `start` in their ranking, each with its examples."""
        notes, named = self._notes(), self._named()
        heads = [name for name in self.table.labels if name not in notes["merged"]]
        rows = []
        for head in heads[start : start + TYPES_A_PAGE]:
            parts = self._parts(head)
            songs = self._songs(parts, whole=True)
            examples = [describe(self.table, row) | {"struck": row in notes["struck"]} for row in self._songs(parts)]
            rows.append(
                {
                    "type": head,
                    "parts": parts,
                    "songs": len(songs),
                    "recordings": len(set(self.table.file[songs].tolist())),
                    "name": _commonest(named[row] for row in songs if row in named),
                    "named": sum(row in named for row in songs),
                    "dismissed": head in notes["dismissed"],
                    "examples": examples,
                }
            )
        return {"types": rows, "total": len(heads), "page": TYPES_A_PAGE}

    def change(self, action: Action) -> Change:
        """The change that an action makes."""
        notes, named, head = self._notes(), self._named(), self._head(action.type)
        songs = self._songs(self._parts(head), whole=True)
        name = _commonest(named[row] for row in songs if row in named)
        wanted = {row: named[row].species for row in songs if row in named}
        if action.action == "name":
            name = action.name.strip() and species_name(action.name, [v.species for v in self._store.verdicts])
            wanted = dict.fromkeys(self._songs(self._parts(head), whole=action.whole) if name else (), name)
            notes["dismissed"] = [other for other in notes["dismissed"] if other != head]
        elif action.action == "dismiss":
            notes["dismissed"], wanted = sorted({*notes["dismissed"]} ^ {head}), {}
        elif action.action == "strike":
            if action.row not in songs:
                raise InputError(f"that song is not of type {head}")
            notes["struck"] = sorted({*notes["struck"]} ^ {action.row})
            wanted |= {action.row: name} if name else {}
        else:
            if (target := self._head(action.into)) == head:
                raise InputError(f"type {action.into} is this type")
            theirs, parts = self._songs(self._parts(target), whole=True), self._parts(target) + self._parts(head)
            name, songs = _commonest(named[row] for row in theirs if row in named) or name, theirs + songs
            wanted = dict.fromkeys([*self._songs(parts), *(row for row in songs if row in named)] if name else (), name)
            notes["merged"] = notes["merged"] | dict.fromkeys(self._parts(head), target)
            notes["dismissed"] = [other for other in notes["dismissed"] if other not in parts]
        wanted = {row: species for row, species in wanted.items() if row not in notes["struck"]}
        same = {row for row in songs if row in named and named[row].species == wanted.get(row)}
        return Change(
            [named[row] for row in songs if row in named and row not in same],
            [
                replace(verdict_on(self.table, row), species=wanted[row], queue=QUEUE)
                for row in wanted
                if row not in same
            ],
            {self._key: (self._store.notes.get(self._key), notes)} if notes != self._notes() else {},
        )

    def _notes(self) -> dict[str, Any]:
        return {"merged": {}, "dismissed": [], "struck": [], **(self._store.notes.get(self._key) or {})}

    def _named(self) -> dict[int, Verdict]:
        own = (v for v in self._store.verdicts if v.results_id == self.table.id and v.verdict == YES)
        return {row: verdict for verdict in own for row in self.table.rows_of(verdict)[:1]}

    def _head(self, name: str) -> str:
        """The type that this one has been merged into, or itself."""
        if name not in self._members:
            raise InputError(f"there is no type {name}")
        return self._notes()["merged"].get(name, name)

    def _parts(self, head: str) -> list[str]:
        return [head, *(part for part, target in self._notes()["merged"].items() if target == head)]

    def _songs(self, parts: Iterable[str], *, whole: bool = False) -> list[int]:
        """The rows of these types: all, or the examples, which are spread evenly through each."""
        rows = []
        for members in (self._members[part] for part in parts):
            count = len(members) if whole else min(EXAMPLES, len(members))
            rows += [members[n * len(members) // count] for n in range(count)]
        return rows


def _commonest(verdicts: Iterable[Verdict]) -> str:
    return "".join(name for name, _ in Counter(verdict.species for verdict in verdicts).most_common(1))
