"""Receipts: hidden files that hold the checksum of an output, so that a person's later edits can be detected."""

import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import NamedTuple

_MAX_NAME_BYTES = 240  # of an output's name in its receipt's, which must fit in 255


class Receipt(NamedTuple):
    """What birdhmm wrote at a path."""

    kind: str  # as in a Claim
    shard: str  # K/N, or empty for a whole output
    sha256: str


def receipt_for(path: Path) -> Receipt | None:
    """The receipt of a file or folder that is still as birdhmm wrote it, or else None."""
    try:
        kept = [Receipt(**entry) for entry in json.loads(_receipt_path(path).read_bytes())]
        digest = _digest(path)
    except (OSError, ValueError, TypeError):
        return None
    return next((receipt for receipt in kept if receipt.sha256 == digest), None)


def was_changed(path: Path) -> bool:
    """Whether birdhmm wrote the file, and it has been changed since."""
    return _receipt_path(path).exists() and not receipt_for(path)


def keep_receipt(path: Path, new: Path, kind: str, shard: str = "") -> None:
    """Write the receipt for `new`, before it replaces `path`. The earlier one stays too, in case of a kill between."""
    receipts = [Receipt(kind, shard, _digest(new)), *filter(None, [receipt_for(path)])]
    place = _receipt_path(path)
    temporary = place.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        temporary.write_text(json.dumps([receipt._asdict() for receipt in receipts]), encoding="utf-8")
        temporary.replace(place)
    finally:
        temporary.unlink(missing_ok=True)


def drop_receipt(path: Path) -> None:
    """Delete the receipt of `path`, if it has one."""
    _receipt_path(path).unlink(missing_ok=True)


def visible_files(folder: Path) -> list[Path]:
    """The files under a folder that are not hidden, at any depth, sorted and relative to it."""
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path for path in found if not any(part.startswith(".") for part in path.parts))


def _receipt_path(path: Path) -> Path:
    target = path.resolve()
    if target.is_dir():
        return target / ".birdhmm"
    return target.with_name(f".{os.fsdecode(os.fsencode(target.name)[:_MAX_NAME_BYTES])}.birdhmm")


def _digest(path: Path) -> str:
    if path.is_dir():
        listing = [(name.as_posix(), _digest(path / name)) for name in visible_files(path)]
        return hashlib.sha256(repr(listing).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
