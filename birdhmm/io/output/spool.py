"""Hand a long stream from a worker to its parent through a temporary file, so that neither holds all of it."""

import pickle
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any


def spool(items: Iterable[object], folder: Path) -> Path:
    """Pickle the items one by one into a new file in `folder`, and return its path."""
    path = folder / uuid.uuid4().hex
    with path.open("wb") as file:
        for item in items:
            pickle.dump(item, file, protocol=5)
    return path


def unspool(path: Path) -> Iterator[Any]:
    """Yield the items that `spool` wrote, and then delete the file."""
    with path.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)
    path.unlink()
