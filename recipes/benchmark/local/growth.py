"""A table of time and memory against size, and a folder for the large files that it needs."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tables import Results, markdown
from timing import BIRDHMM, ratio, seconds_and_megabytes

HOUR, BIG = "audio/hour.wav", Path("audio/big")
results = Results()
rows: list[tuple[object, ...]] = []


def growth(name: str, work: str, cases: dict[str, Sequence[object]]) -> list[float]:
    """Run each case's birdhmm command once, and add its time and peak memory to the table. Returns the seconds.

    `name` is for results.csv and `work` for the table. Times are also given as multiples of the first case's.
    """
    runs = [seconds_and_megabytes(BIRDHMM, *command) for command in cases.values()]
    for case, (seconds, megabytes) in zip(cases, runs, strict=True):
        times = ratio(results, f"{name}: {case}", "time_ratio", [seconds], [runs[0][0]]).partition(" ")[0]
        ratio(results, f"{name}: {case}", "megabytes", [megabytes], [1])
        rows.append((work, case, f"{seconds:.1f}", times, f"{megabytes:.0f}"))
    return [seconds for seconds, _ in runs]


def events(model: str, source: object) -> Sequence[object]:
    """The arguments that decode events with one job."""
    return "decode", model, source, "--events", "-j1", "-o", "events.csv"


def table() -> str:
    """The rows that `growth` has added, as Markdown."""
    return markdown(("work", "size", "seconds", "times the first", "MB"), rows)


@contextmanager
def big_folder() -> Iterator[None]:
    """Make BIG as an empty folder, and delete it afterwards."""
    shutil.rmtree(BIG, ignore_errors=True)
    BIG.mkdir()
    try:
        yield
    finally:
        shutil.rmtree(BIG)
