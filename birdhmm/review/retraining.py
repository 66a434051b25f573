"""Retrain on the verdicts and decode again, by running the commands themselves in a child process."""

import itertools
import os
import re
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from birdhmm.core.errors import InputError
from birdhmm.io.output.files import scratch_beside
from birdhmm.io.tables.manifest import write_manifest
from birdhmm.review.candidates import Candidates

_BAR = re.compile(r"(.*?): +(\d+)%\|")  # of tqdm
_ESCAPE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_TERMINAL = 24, 120  # rows and columns
_KEPT_LINES = 30


@dataclass(frozen=True)
class Plan:
    """What to train from, and what to decode with the new model."""

    model: Path | None  # the one that review was started with, so that a verdict taken back is forgotten
    verdicts: Path
    table: Candidates
    inputs: Sequence[Path] = ()  # by default, the recordings that the table names
    train_options: Sequence[str] = ()
    decode_options: Sequence[str] = ()

    def outputs(self) -> tuple[Path, Path]:
        """The new model and results, beside the old, with the first number that neither has: model-2.h5."""
        model = self.model or self.verdicts.with_name("model.h5")
        results = self.table.path.with_name("events.csv") if self.table.is_types else self.table.path
        numbered = (
            (_numbered(model, number, ".h5"), _numbered(results, number, ".csv"))
            for number in itertools.count(2 if self.model else 1)
        )
        return next(pair for pair in numbered if not any(map(os.path.lexists, pair)))


class Retraining:
    """One run, in a thread of its own. `finish` is called with the new model and results if it succeeds."""

    def __init__(self, plan: Plan, finish: Callable[[Path, Path], None]) -> None:
        self._plan, self._finish, (self._model, self._results) = plan, finish, plan.outputs()
        self.state = "running"  # then done, failed or stopped
        self._step, self._bar, self._error = 1, ("", 0), ""
        self._lines: list[str] = []
        self._started, self._ended = time.monotonic(), 0.0
        self._child: subprocess.Popen[bytes] | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def status(self) -> dict[str, Any]:
        """Its progress, for the page."""
        return {
            "state": self.state,
            "step": self._step,
            "task": self._bar[0],
            "percent": self._bar[1],
            "seconds": round((self._ended or time.monotonic()) - self._started),
            "lines": self._lines[-_KEPT_LINES:],
            "error": self._error,
            "model": self._model.name,
            "results": self._results.name,
        }

    def stop(self) -> None:
        """End the child, and wait for it to tidy up."""
        self._stopping = True
        while self._thread.is_alive():
            child = self._child
            if child:
                child.terminate()
            self._thread.join(5 if child else 0.1)

    def _run(self) -> None:
        plan, state = self._plan, "failed"
        try:
            source: list[str | Path] = ["--from", plan.model] if plan.model else []
            self._command("train", *source, plan.verdicts, *plan.train_options, output=self._model)
            self._step = 2
            with scratch_beside(self._results) as folder:
                inputs = plan.inputs or [self._manifest(folder / "recordings.csv")]
                options = ["--events", *plan.decode_options, *[f"--top={plan.table.top}"] * bool(plan.table.top)]
                self._command("decode", self._model, *inputs, *options, output=self._results)
            self._finish(self._model, self._results)
            state = "done"
        except (InputError, OSError) as error:
            state, self._error = ("stopped", "") if self._stopping else ("failed", str(error))
        finally:
            self._ended, self.state = time.monotonic(), state

    def _manifest(self, path: Path) -> Path:
        named = self._plan.table.recordings()
        if not (found := [recording for recording in named if os.path.exists(recording.path)]):
            raise InputError(f"none of the recordings in {self._plan.table.path.name} is there to decode")
        if len(found) < len(named):
            self._lines.append(f"warning: {len(named) - len(found)} recordings are missing, and are left out")
        write_manifest(path, found)
        return path

    def _command(self, *words: str | Path, output: Path) -> None:
        """Run birdhmm with its messages on a pseudo-terminal, since it draws progress bars only on a terminal."""
        import termios

        if self._stopping:
            raise InputError()
        arguments = [os.path.abspath(word) if isinstance(word, Path) else word for word in (*words, "-o", output)]
        self._lines.append(f"$ birdhmm {shlex.join(arguments)}")
        first, self._bar = len(self._lines), ("", 0)
        ours, theirs = os.openpty()
        with open(ours, encoding="utf-8", errors="replace") as messages:
            try:
                termios.tcsetwinsize(theirs, _TERMINAL)
                command = [sys.executable, "-P", "-m", "birdhmm", *arguments]
                self._child = child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs)
            finally:
                os.close(theirs)
            with suppress(OSError):  # which is how Linux says that the other end has closed
                for line in messages:
                    if bar := _BAR.match(text := _ESCAPE.sub("", line).strip()):
                        self._bar = bar[1], int(bar[2])
                    elif text:
                        self._lines.append(text)
        status, self._child = child.wait(), None
        # decode ends with status 1 if any recording failed, but still writes the results of the others
        if self._stopping or not output.exists():
            errors = [line.removeprefix("error: ") for line in self._lines[first:] if line.startswith("error: ")]
            raise InputError(errors[0] if errors else f"birdhmm {words[0]} ended with status {status}")


def _numbered(path: Path, number: int, suffix: str) -> Path:
    return path.with_name(f"{path.stem}-{number}{suffix}")
