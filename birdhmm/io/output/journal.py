"""The rows of a long batch, kept beside its output until that is written, so that a stopped batch can resume."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from birdhmm.io.output.code_digest import code_digest
from birdhmm.io.output.files import cannot_write

Rows = list[Sequence[object]]


class Journal:
    """A line for each finished item: a digest of its key and of birdhmm's code, a space, and its rows as JSON."""

    def __init__(self, file: BinaryIO | None) -> None:
        self._file = file
        self._places: dict[bytes, int] = {}
        if file:
            place = file.seek(0)
            for line in file:
                if not line.endswith(b"]\n") or b"\0" in line:  # the write was cut off
                    break
                self._places[line.partition(b" ")[0]] = place
                place += len(line)
            file.truncate(place)

    def __contains__(self, key: object) -> bool:
        return _digest(key) in self._places

    def __getitem__(self, key: object) -> Rows:
        assert self._file
        self._file.seek(self._places[_digest(key)])
        return json.loads(self._file.readline().partition(b" ")[2])

    def add(self, key: object, rows: Rows) -> None:
        if self._file:
            self._file.write(b"%b %b\n" % (_digest(key), json.dumps(rows).encode()))
            self._file.flush()


@contextmanager
def journal_beside(output: Path | None) -> Iterator[Journal]:
    """It is deleted if the block succeeds. Standard output has none."""
    if output is None:
        yield Journal(None)
        return
    path = output.with_name(f".{output.name[:200]}.resume")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            yield Journal(file)
        path.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(output, error) from None
    finally:
        if path.exists() and not path.stat().st_size:
            path.unlink()


def _digest(key: object) -> bytes:
    return hashlib.sha256(repr((code_digest(), key)).encode()).hexdigest().encode()
