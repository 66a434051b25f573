"""Time and memory of whole processes, and ratios over alternating rounds."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tables import Results

ROUNDS = 3  # the fewest that give a median and a range
MEMORY_POLL_S = 0.05
BIRDHMM = str(Path(sys.executable).with_name("birdhmm"))
CPUS = sorted(os.sched_getaffinity(0))
Timer = Callable[[], float]  # does some work, and returns the seconds that it took


def process(*command: object, cores: int = 1) -> Timer:
    """A timer for a command that is pinned to so many cores. A failure ends the benchmark."""

    def timed() -> float:
        start = time.perf_counter()
        pinned = lambda: os.sched_setaffinity(0, CPUS[:cores])  # noqa: E731
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, preexec_fn=pinned, check=False)
        if done.returncode:
            sys.exit(f"error: {' '.join(map(str, command))} failed:\n{done.stderr}")
        return time.perf_counter() - start

    return timed


def call(work: Callable[[], object], *, share: float = 1) -> Timer:
    """A timer for a function. If that does only a `share` of the job, its time is scaled up to the whole."""

    def timed() -> float:
        start = time.perf_counter()
        work()
        return (time.perf_counter() - start) / share

    return timed


def rounds(*timers: Timer, count: int = ROUNDS) -> list[list[float]]:
    """Each timer's seconds, taken in turn so that a drift in the machine's speed falls on all alike."""
    return [list(seconds) for seconds in zip(*([timer() for timer in timers] for _ in range(count)), strict=True)]


def ratio(results: Results, name: str, metric: str, above: Sequence[float], below: Sequence[float]) -> str:
    """Record the median and range of above / below over the rounds, and return them as a table's cell."""
    values = [a / b for a, b in zip(above, below, strict=True)]
    figure = {"value": statistics.median(values), "low": min(values), "high": max(values), "n": len(values)}
    return results.add("birdhmm", "benchmark", name, metric, figure, digits=2 if figure["value"] < 10 else 0)


def seconds_and_megabytes(*command: object) -> tuple[float, float]:
    """A command's wall time, and the peak memory of it and its workers with shared pages counted once."""
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as running:
        while running.poll() is None:
            with suppress(OSError, StopIteration):  # a worker has just ended
                peak = max(peak, sum(map(_megabytes, _family(running.pid))))
            time.sleep(MEMORY_POLL_S)
    if running.returncode:
        sys.exit(f"error: {' '.join(map(str, command))} failed")
    return time.perf_counter() - start, peak


def _family(pid: int) -> Iterator[int]:
    yield pid
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(status.read_text().rpartition(")")[2].split()[1]) == pid:
                yield int(status.parent.name)


def _megabytes(pid: int) -> float:
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024 / 1e6
