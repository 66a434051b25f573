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
_MAX_NAME_CHARACTERS = 200  # of the output's name in the journal's, since file names are limited in length


class Journal:
    """The result rows of each item that an earlier run finished, by key. With no file, it keeps nothing.

    The file has a line for each item: a digest of its key and of birdhmm's code, a space, and its rows as JSON. A key
    is anything with a stable repr.
    """

    def __init__(self, file: BinaryIO | None) -> None:
        self._file = file
        self._offsets: dict[bytes, int] = {}
        if file:
            offset = file.seek(0)
            for line in file:
                if not line.endswith(b"]\n") or b"\0" in line:  # the write was cut off
                    break
                self._offsets[line.partition(b" ")[0]] = offset
                offset += len(line)
            file.truncate(offset)

    def __contains__(self, key: object) -> bool:
        return _digest(key) in self._offsets

    def __getitem__(self, key: object) -> Rows:
        assert self._file
        self._file.seek(self._offsets[_digest(key)])
        return json.loads(self._file.readline().partition(b" ")[2])

    def add(self, key: object, rows: Rows) -> None:
        """Record a finished item for a later run. This run's `in` does not see it."""
        if self._file:
            self._file.write(b"%b %b\n" % (_digest(key), json.dumps(rows).encode()))
            self._file.flush()


@contextmanager
def journal_beside(output: Path | None) -> Iterator[Journal]:
    """Open the hidden journal of an output, and delete it if the block succeeds. Standard output has none."""
    if output is None:
        yield Journal(None)
        return
    path = output.with_name(f".{output.name[:_MAX_NAME_CHARACTERS]}.resume")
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
