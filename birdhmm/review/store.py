"""A review's files: the verdicts, and beside them the little else that must outlast the process."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from birdhmm.core.errors import InputError
from birdhmm.io.output.files import write_text
from birdhmm.io.output.ownership import claiming
from birdhmm.io.tables.text import read_text
from birdhmm.io.tables.verdicts import Verdict, read_verdicts, write_verdicts


@dataclass(frozen=True)
class Change:
    """What one action does, in a form that can be reversed."""

    removed: Sequence[Verdict] = ()
    added: Sequence[Verdict] = ()
    notes: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # by key: the value before, and after

    @property
    def reversed(self) -> "Change":
        """The change that undoes this one."""
        return Change(self.added, self.removed, {key: (new, old) for key, (old, new) in self.notes.items()})


class Store:
    """The verdicts file and its notes. Memory changes only once the disk has, and edits made elsewhere are taken in.

    The notes, in NAME.review.json, say which types were merged or dismissed, and what retraining made.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._notes_path = path, path.with_suffix(".review.json")
        self.verdicts: list[Verdict] = []  # a new list after each change
        self.notes: dict[str, Any] = {}
        self._stamps: dict[Path, object] = {}
        self.refresh()

    @property
    def revision(self) -> str:
        """Text that changes whenever either file does."""
        return repr([*self._stamps.values()])

    def refresh(self) -> None:
        """Read any file that has changed. Raises InputError if it is damaged, so that it is not written over."""
        if (stamp := _stamp(self.path)) and stamp != self._stamps.get(self.path):
            self.verdicts, self._stamps[self.path] = read_verdicts(self.path, keep_blank=True), stamp
        if (stamp := _stamp(path := self._notes_path)) and stamp != self._stamps.get(path):
            try:
                self.notes, self._stamps[path] = dict(json.loads(read_text(path))), stamp
            except (ValueError, TypeError):
                raise InputError(f"{path}: damaged; delete it, which loses no verdict") from None

    def apply(self, change: Change, weigh: Callable[[list[Verdict]], list[Verdict]] = list) -> None:
        """Make a change on disk. `weigh` brings the sampling weights of the new verdicts up to date.

        Raises InputError if what it would remove is no longer there, or what it would judge has a verdict already, as
        when another tab has been at work.
        """
        going, kept = Counter(map(_identity, change.removed)), []
        paths = {verdict.path for verdict in (*change.removed, *change.added)}
        for verdict in self.verdicts:
            if verdict.path in paths and going[key := _identity(verdict)]:
                going[key] -= 1
            else:
                kept.append(verdict)
        answered = {_candidate(verdict) for verdict in change.added if verdict.candidate_species}
        twice = any(v.verdict and v.path in paths and _candidate(v) in answered for v in kept)
        if going.total() or twice or any(self.notes.get(key) != old for key, (old, _) in change.notes.items()):
            raise InputError("that has been changed since, in another tab or in the file")
        if change.removed or change.added:
            verdicts = weigh([*kept, *change.added])
            write_verdicts(self.path, verdicts)
            self.verdicts, self._stamps[self.path] = verdicts, _stamp(self.path)
        if change.notes:
            notes = self.notes | {key: new for key, (_, new) in change.notes.items()}
            with claiming(None):
                write_text(self._notes_path, json.dumps(notes, indent=1) + "\n")
            self.notes, self._stamps[self._notes_path] = notes, _stamp(self._notes_path)


def _identity(verdict: Verdict) -> str:
    """All of a verdict but its weight, which moves with the others, and a person's own columns."""
    return repr(replace(verdict, sample_weight=0.0, others={}))


def _candidate(verdict: Verdict) -> object:
    return verdict.results_id, verdict.path, verdict.channel, verdict.candidate_species, verdict.candidate


def _stamp(path: Path) -> object:
    """What tells a changed file, or None for one that is absent or empty."""
    status = path.stat() if path.exists() else None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if status and status.st_size else None
