"""A hidden file beside an output that says what birdhmm wrote there, so that a person's later edits can be told."""

import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import NamedTuple


class Receipt(NamedTuple):
    kind: str
    shard: str  # K/N, or empty for a whole output
    sha256: str


def receipt_for(path: Path) -> Receipt | None:
    """The receipt of a file or folder that is still as birdhmm wrote it."""
    try:
        kept = [Receipt(**entry) for entry in json.loads(_place(path).read_bytes())]
        digest = _digest(path)
    except (OSError, ValueError, TypeError):
        return None
    return next((receipt for receipt in kept if receipt.sha256 == digest), None)


def was_changed(path: Path) -> bool:
    """Whether birdhmm wrote the file, and it has been changed since."""
    return _place(path).exists() and not receipt_for(path)


def keep_receipt(path: Path, new: Path, kind: str, shard: str = "") -> None:
    """Call this before `new` replaces `path`. The earlier receipt stays too, in case a kill comes between."""
    receipts = [Receipt(kind, shard, _digest(new)), *filter(None, [receipt_for(path)])]
    place = _place(path)
    temporary = place.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        temporary.write_text(json.dumps([receipt._asdict() for receipt in receipts]), encoding="utf-8")
        temporary.replace(place)
    finally:
        temporary.unlink(missing_ok=True)


def drop_receipt(path: Path) -> None:
    _place(path).unlink(missing_ok=True)


def visible_files(folder: Path) -> list[Path]:
    """At any depth, relative to the folder."""
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path for path in found if not any(part.startswith(".") for part in path.parts))


def _place(path: Path) -> Path:
    target = path.resolve()
    if target.is_dir():
        return target / ".birdhmm"
    return target.with_name(f".{os.fsdecode(os.fsencode(target.name)[:240])}.birdhmm")


def _digest(path: Path) -> str:
    if path.is_dir():
        listing = [(name.as_posix(), _digest(path / name)) for name in visible_files(path)]
        return hashlib.sha256(repr(listing).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
