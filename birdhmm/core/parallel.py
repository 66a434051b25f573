"""Run a batch on several processes, with a progress bar, and carry on past items that fail."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from typing import Any, TypeVar

from tqdm import tqdm

from birdhmm.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
log = logging.getLogger(__name__)
_QUEUED_PER_WORKER = 16  # enough that one slow item idles no worker; few enough that results do not pile up
tqdm.monitor_interval = 0  # its thread would make forking unsafe


@dataclass(frozen=True)
class Shard:
    """One job's part of a batch: `number` (from 1) of `count`. Shards are consecutive, so they join in order."""

    number: int = 1
    count: int = 1

    def of(self, items: Sequence[Item]) -> list[Item]:
        """The items that belong to this shard."""
        first, last = (k * len(items) // self.count for k in (self.number - 1, self.number))
        return list(items[first:last])


WHOLE = Shard()


def run_batch(
    work: Callable[[Item], Result], items: Sequence[Item], *, jobs: int | None, title: str
) -> Iterator[Result]:
    """Yield work(item) in order. An item that raises InputError is logged and passed over.

    If every item fails, so does the batch, so that an empty result never replaces a good one.
    """
    succeeded = 0
    for outcome in outcomes(work, items, jobs=jobs, title=title):
        if isinstance(outcome, InputError):
            log.error("%s", outcome)
        else:
            succeeded += 1
            yield outcome
    if items and not succeeded:
        raise InputError()


def run_all(work: Callable[[Item], Result], items: Sequence[Item], *, jobs: int | None, title: str) -> Iterator[Result]:
    """Yield work(item) in order, like `run_batch`, but stop at the first InputError."""
    for outcome in outcomes(work, items, jobs=jobs, title=title):
        if isinstance(outcome, InputError):
            raise outcome
        yield outcome


def outcomes(
    work: Callable[[Item], Result], items: Sequence[Item], *, jobs: int | None, title: str
) -> Iterator[Result | InputError]:
    """Yield, for each item in order, work(item) or the InputError that it raised.

    `jobs` is the number of worker processes; None means every CPU that this process may use. `title` labels the
    progress bar. Items and results must pickle, and so must `work` on systems other than Linux.
    """
    if jobs is None and len(items) > 1:
        from joblib import cpu_count

        jobs = cpu_count()
    workers = min(jobs or 1, len(items))
    results = _in_workers(work, items, workers) if workers > 1 else (_attempt(work, item) for item in items)
    yield from tqdm(results, desc=title, total=len(items), disable=None, delay=1)


def _in_workers(work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> Iterator[Result | InputError]:
    """`outcomes` on worker processes. Each has its own pipe, whose far end closes if it dies.

    ProcessPoolExecutor's workers share one pipe, so it hangs if a worker dies halfway through sending a result.
    """
    # A forked worker starts at once, with the model and the libraries that its parent has loaded.
    forking = sys.platform == "linux"
    context: Any = multiprocessing.get_context("fork" if forking else "spawn")
    idle: SimpleQueue[Connection] = SimpleQueue()

    def ask(item: Item) -> Result | InputError:
        pipe = idle.get()
        try:
            with _death_reported():
                pipe.send(item)
                outcome = pipe.recv()
        finally:
            idle.put(pipe)
        if isinstance(outcome, Exception) and not isinstance(outcome, InputError):
            raise outcome
        return outcome

    pending: deque[Future[Result | InputError]] = deque()
    with ExitStack() as pipes, ThreadPoolExecutor(workers) as threads, ExitStack() as running:
        for _ in range(workers):
            ours, theirs = context.Pipe()
            pipes.enter_context(ours)
            with theirs:
                process = context.Process(target=_serve, args=(theirs, work if forking else None), daemon=True)
                process.start()
            running.callback(process.join)
            running.callback(process.kill)
            if not forking:
                with _death_reported():
                    ours.send(work)
            idle.put(ours)
        for item in items:
            pending.append(threads.submit(ask, item))
            if len(pending) > _QUEUED_PER_WORKER * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def _death_reported() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise InputError("a worker was killed, perhaps for lack of memory; try fewer --jobs") from None


def _serve(pipe: Connection, work: Callable[[Any], Any] | None) -> None:
    """A worker's main loop: reply to each item with its outcome, or with the exception that `work` raised."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    from threadpoolctl import threadpool_limits

    def end_with_parent() -> None:
        wait([parent.sentinel for parent in [multiprocessing.parent_process()] if parent])
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):  # the parent has gone
        task = work or pipe.recv()
        threadpool_limits(1)
        while True:
            item = pipe.recv()
            try:
                pipe.send(_attempt(task, item))
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                pipe.send(error)


def _attempt(work: Callable[[Item], Result], item: Item) -> Result | InputError:
    try:
        return work(item)
    except InputError as error:
        return error
