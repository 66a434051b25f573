"""One run of review: its tables, its verdicts, what can be undone, and any retraining."""

import os
import threading
from collections import Counter
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from birdhmm.core.errors import InputError
from birdhmm.core.labels import usual_spellings
from birdhmm.io.tables.verdicts import NO, UNSURE, YES, Verdict
from birdhmm.review.candidates import NO_LABEL, Candidates
from birdhmm.review.judging import Judging
from birdhmm.review.naming import Naming
from birdhmm.review.retraining import Plan, Retraining
from birdhmm.review.store import Change, Store

if TYPE_CHECKING:
    from birdhmm.review.clips import Clips

Made = TypeVar("Made")


class Session:
    """Hold `lock` to use it, except for `with_clips` and `stop_retraining`."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.store, self.lock = plan, Store(plan.verdicts), threading.RLock()
        self.naming = Naming(plan.table, self.store) if plan.table.is_types else None
        self.judging: Judging | None = None  # of the newest results
        self.retraining: Retraining | None = None
        self._judgings: dict[str, Judging] = {}  # a tab may still show earlier ones
        self._history: list[tuple[Change, Callable[[list[Verdict]], list[Verdict]]]] = []
        self._clips: dict[Path | None, Clips] = {}
        self._clips_lock = threading.Lock()
        self._key = f"retrained {plan.table.id}"
        if not self.naming:
            self._open(plan.table, plan.model)
        made = [plan.verdicts.parent / name for name in self.store.notes.get(self._key) or ()]
        if made and all(path.is_file() for path in made):
            self._open(Candidates(made[1]), made[0])

    def judging_of(self, table: str) -> Judging:
        """The results with this id."""
        if table not in self._judgings:
            raise InputError("these results are not open; reload the page")
        return self._judgings[table]

    def apply(self, change: Change, weigh: Callable[[list[Verdict]], list[Verdict]] = list) -> int:
        """Make a change on disk, and return the number by which to undo it."""
        self.store.apply(change, weigh)
        self._history.append((change, weigh))
        return len(self._history) - 1

    def undo(self, number: int) -> None:
        """Reverse a change, if nothing has been built on it."""
        if not 0 <= number < len(self._history):
            raise InputError("there is nothing to undo")
        change, weigh = self._history[number]
        self.store.apply(change.reversed, weigh)
        self._history[number] = Change(), weigh

    def with_clips(self, table: str, row: int, work: Callable[["Clips", Candidates], Made]) -> Made:
        """Call `work` for a row of a table. Clips are made one at a time, and never hold up a verdict."""
        judging = None if self.naming and table == self.naming.table.id else self.judging_of(table)
        rows, model = (judging.table, judging.model) if judging else (self.plan.table, None)
        if not rows.holds(row):
            raise InputError(f"{rows.path.name} has no candidate {row}")
        with self._clips_lock:
            from birdhmm.review.clips import Clips  # slow to import, and the page can be drawn without it

            if model not in self._clips:
                self._clips[model] = Clips(model)
            return work(self._clips[model], rows)

    def retrain(self) -> None:
        """Begin retraining, unless it is under way."""
        if obstacle := self._obstacle():
            raise InputError(obstacle)
        if not (self.retraining and self.retraining.state == "running"):
            self.retraining = Retraining(self.plan, self._retrained)

    def stop_retraining(self) -> None:
        """End any retraining, and wait for that."""
        if self.retraining:
            self.retraining.stop()

    def status(self) -> dict[str, Any]:
        """What changes as the work goes on."""
        counts = Counter(verdict.verdict for verdict in self.store.verdicts)
        labels = self.judging.table.labels if self.judging else []
        names = usual_spellings({*labels, *(verdict.species for verdict in self.store.verdicts if verdict.species)})
        return {
            "counts": {answer: counts[answer] for answer in (YES, NO, UNSURE)},
            "names": sorted(names.values(), key=str.casefold),
            "table": self.judging and self.judging.table.id,
            "revision": self.store.revision,
            "obstacle": self._obstacle(),
            "retraining": self.retraining and self.retraining.status(),
        }

    def overview(self) -> dict[str, Any]:
        """What is open, and the values that the filters can take."""
        facts: dict[str, Any] = {
            "verdicts": self.plan.verdicts.name,
            "types": self.naming and self.plan.table.path.name,
        }
        if self.judging:
            table, model = self.judging.table, self.judging.model
            kept = table.label != NO_LABEL
            days, counts = table.days[kept & (table.days > 0)], np.bincount(table.label[kept]).tolist()
            facts["results"] = {
                "id": table.id,
                "name": table.path.name,
                "model": model and model.name,
                "species": list(zip(table.labels, counts, strict=True)),
                "sites": sorted(filter(None, table.sites[0])),
                "days": [str(date.fromordinal(day)) for day in (days.min(), days.max())] if len(days) else None,
            }
        return facts

    def _obstacle(self) -> str:
        """Why retraining cannot begin, or empty."""
        if not (self.plan.model or self.naming):
            return "To retrain, start review with the model: birdhmm review MODEL RESULTS -o VERDICTS"
        if not any(v.verdict == YES or (v.verdict == NO and self.plan.model) for v in self.store.verdicts):
            return "Name a type first." if self.naming else "Say yes or no to some candidates first."
        return ""

    def _open(self, table: Candidates, model: Path | None) -> None:
        self.judging = self._judgings[table.id] = Judging(table, model, self.store)

    def _retrained(self, model: Path, results: Path) -> None:
        table, made = (
            Candidates(results),
            [os.path.relpath(path, self.plan.verdicts.parent) for path in (model, results)],
        )
        with self.lock:
            self.store.refresh()
            self.store.apply(Change(notes={self._key: (self.store.notes.get(self._key), made)}))
            self._open(table, model)
