"""A recipe's tables: those that it reads, its results.csv, and Markdown. Needs only the standard library."""

import csv
import json
import os
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

COLUMNS = ("system", "protocol", "condition", "metric", "value", "low", "high", "n")
RESAMPLES, TAIL = 400, 10  # TAIL of them lie on each side of a 95% interval


def load(path: str) -> Any:
    """The content of a JSON file. If it is missing, exit with advice."""
    if not Path(path).exists():
        raise SystemExit(f"error: {Path(path).resolve()} is missing; run the earlier stages first")
    return json.loads(Path(path).read_text(encoding="utf-8"))


def read_rows(path: str | Path) -> list[dict[str, str]]:
    """The rows of a CSV table, by column name."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path: str | Path, rows: Sequence[Mapping[str, str]]) -> None:
    """Write a CSV table with the columns of the first row. It is renamed into place, by which a task shows its work."""
    with open(part := Path(f"{path}.part"), "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    part.replace(path)


def resampled(measure: Callable[[list[Any]], float], groups: Sequence[Sequence[Any]]) -> dict[str, float]:
    """A measure of all the groups' items, with a 95% interval from resampling whole groups."""
    rng, items = random.Random(0), [item for group in groups for item in group]
    drawn = sorted(
        measure([item for group in rng.choices(groups, k=len(groups)) for item in group]) for _ in range(RESAMPLES)
    )
    return {"value": measure(items), "low": drawn[TAIL], "high": drawn[-TAIL - 1], "n": len(items)}


class Results:
    """The rows of results.csv. Every figure that a table shows passes through here, so the two cannot disagree."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, ...], list[object]] = {}

    def add(
        self,
        system: str,
        protocol: str,
        condition: str,
        metric: str,
        figure: Mapping[str, Any] | None,
        *,
        digits: int = 1,
    ) -> str:
        """Record a figure with value, low, high and n, and return it as a table's cell. None gives a dash."""
        if figure is None:
            return "-"
        self._rows[system, protocol, condition, metric] = [
            *(f"{figure[name]:.2f}" for name in ("value", "low", "high")),
            figure["n"],
        ]
        return "{value:.{n}f} ({low:.{n}f} to {high:.{n}f})".format(**{**figure, "n": digits})

    def write(self, path: str) -> None:
        """Write the recorded figures as CSV."""
        with open(path, "w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([COLUMNS, *((*k, *v) for k, v in self._rows.items())])


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table."""
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def write_page(path: str, *paragraphs: str) -> None:
    """Write the paragraphs that are not empty, with blank lines between them."""
    Path(path).write_text("\n\n".join(filter(None, paragraphs)) + "\n", encoding="utf-8")


def window_of(event: Mapping[str, str], windows: Sequence[Mapping[str, str]]) -> int:
    """The index of the window that holds an event's middle."""
    middle_s, path = (float(event["start_s"]) + float(event["end_s"])) / 2, os.path.realpath(event["path"])
    during = (k for k, window in enumerate(windows) if float(window["start_s"]) <= middle_s <= float(window["end_s"]))
    return next(k for k in during if os.path.realpath(windows[k]["path"]) == path)
