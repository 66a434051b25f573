"""Which existing files an output may replace without --force.

They are result tables, archives of the output's own kind, and other files of that kind whose receipt shows that nobody
has changed them. Each command states the kind of its output with `claiming`, and `files.replacing` applies the rule.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path

import h5py

from birdhmm.core.errors import UsageError
from birdhmm.io.output.receipts import drop_receipt, keep_receipt, receipt_for, was_changed
from birdhmm.io.paths import AUDIO_SUFFIXES

# A result table is known by the columns that it begins with.
RESULT_TABLES = {
    "decode": "path,species,confidence,best_guess,duration_s,tracks,detected_s,id,start_s,end_s,datetime",
    "decode --events": "path,start_s,end_s,species,confidence,low_hz,high_hz,best_guess,notes,datetime",
    "decode --notes": "path,start_s,end_s,species,score,low_hz,high_hz,time_s,frequency_hz,level_db,weight,syllable",
    "enumerate": "path,start_s,end_s,count,sources",
    "export of tracks": "path,track,time_s,frequency_hz,level_db",
    "export of clusters": "path,species,syllable,start_s,end_s,low_hz,high_hz,level_db",
}
# After those, a column is ours if it is one of these, if the command at hand writes it too, or if a receipt says so.
# Any other, such as a verdict, is a person's work.
_USUAL_COLUMN = re.compile(
    r"zone|audio_channel|selection_(low|high)_hz|hmm|match_z|example_(path|start_s)|score[ _].*"
    r"|site|recording_(start|end)_s|gaps_s|top|confidence_.*",
    re.DOTALL,
)
# The first bytes of the outputs that only summarise other files. These are recognised without a receipt.
_HEADS = {
    "report": rb"(?s)<!doctype html>\n.*content=\"default-src 'none'; img-src data:; media-src data:;",
    "score": rb"species +n  correct  recall %|by (files|segments of \S+ s) +(true  said|%  95% interval)"
    rb'|\{\n  "(accuracy": \{\n    "value|references": \d+,\n  "no_result)"',
    "info": rb'kind: \w+\nformat|\{\n  "kind": "\w+",\n  "format',
}
_HEAD_BYTES = 300  # enough for _HEADS
_MAX_HEADER_BYTES = 1_000_000  # of a table's header, which may have a column for each species


@dataclass(frozen=True)
class Claim:
    """A description of the output being written, which decides what it may replace."""

    kind: str  # that of an archive, with "hmms" for a model before calibration; or else the command's name
    force: bool = False
    shard: str = ""  # K/N
    force_option: str = "--force"  # as the user would type it
    columns: Sequence[str] = ()  # of a result table


_claim: ContextVar[Claim | None] = ContextVar("claim", default=None)


@contextmanager
def claiming(claim: Claim | None) -> Iterator[None]:
    """Apply a claim to every file written inside the block. With None, files are written unchecked."""
    token = _claim.set(claim)
    try:
        yield
    finally:
        _claim.reset(token)


def current_claim() -> Claim:
    """The claim in force, or outside `claiming` one that may replace anything."""
    return _claim.get() or Claim("", force=True)


def claim_from(inputs: Sequence[Path]) -> Claim:
    """The current claim, with the shard of the input archive if there is just one.

    A stage that works recording by recording turns shard K/N of its input into shard K/N of its output.
    """
    claim = current_claim()
    if len(inputs) == 1 and not claim.shard and archive_kind(inputs[0]):
        return replace(claim, shard=shard_of(inputs[0]))
    return claim


def require_replaceable(path: Path) -> None:
    """Raise UsageError unless the current claim may write to `path`."""
    claim = current_claim()
    if claim.force:
        return
    advice = f"choose another name, or use {claim.force_option}"
    if path.suffix.lower() in AUDIO_SUFFIXES:
        raise UsageError(f"{path}: the output would take the name of a recording; {advice}")
    if path.is_file() and path.stat().st_size and (what := _protected(path, claim)):
        raise UsageError(f"{path}: {what}; {advice} to replace it")


def record_output(path: Path, new: Path) -> None:
    """Keep a receipt for `new`, unless its content alone shows what it is. Call this before it replaces `path`."""
    claim = current_claim()
    if not claim.kind:
        return
    if h5py.is_hdf5(new) or (_added_columns(new) == [] and not claim.shard):
        drop_receipt(path)
    else:
        keep_receipt(path, new, claim.kind, claim.shard)


def archive_kind(path: Path) -> str:
    """An archive's kind as a Claim names it, in any format version. Empty for a file that is no readable archive."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            kind = str(file.attrs.get("kind", "")) if "format_version" in file.attrs else ""
            return "hmms" if kind == "model" and "calibration" not in file else kind
    except (OSError, KeyError, RuntimeError):
        return ""


def shard_of(path: Path) -> str:
    """The K/N of an output that was made with --shard, or else empty."""
    if archive_kind(path):
        with h5py.File(path, "r", locking=False) as file:
            return str(file.attrs.get("shard", ""))
    return receipt.shard if (receipt := receipt_for(path)) else ""


def _protected(path: Path, claim: Claim) -> str:
    """Why this output may not replace the file, or empty if it may."""
    if held := archive_kind(path):
        name = {"model": "calibrated model", "hmms": "model", "annotator": "song annotator"}.get(
            held, f"{held} archive"
        )
        return "" if claim.kind == held or (claim.kind, held) == ("model", "hmms") else f"holds a {name}"
    if (added := _added_columns(path)) is not None:
        theirs = [name for name in added if name not in claim.columns]
        return f"has a column {theirs[0]} that birdhmm did not write" if theirs and not receipt_for(path) else ""
    if receipt := receipt_for(path):
        return "" if receipt.kind == claim.kind else f"holds the output of birdhmm {receipt.kind}"
    if _begins_as(path, claim.kind) and not was_changed(path):
        return ""
    return "exists, and birdhmm did not write it, or it has been changed since"


def _added_columns(path: Path) -> list[str] | None:
    """The columns of a result table beyond the usual ones, or None for any other file.

    A table that a spreadsheet has saved again, with a byte-order mark or CRLF, may hide a person's edits, so it gives
    None too.
    """
    with path.open("rb") as file:
        header = file.readline(_MAX_HEADER_BYTES).decode(errors="replace").removesuffix("\n")
    for first in RESULT_TABLES.values():
        if f"{header},".startswith(f"{first},") and "\r" not in header:
            return [name for name in next(csv.reader([header[len(first) + 1 :]])) if not _USUAL_COLUMN.fullmatch(name)]
    return None


def _begins_as(path: Path, kind: str) -> bool:
    with path.open("rb") as file:
        return kind in _HEADS and bool(re.match(_HEADS[kind], file.read(_HEAD_BYTES)))
