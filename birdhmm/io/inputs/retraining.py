"""Verdicts as training examples, and the recordings that an earlier model was trained on."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from birdhmm.core.labels import BACKGROUND, means_background
from birdhmm.core.recording import ABSENT, CHANNEL, GUESSED_BAND, VERDICTS, Recording
from birdhmm.io.paths import absolute, locate
from birdhmm.io.tables.manifest import Listed
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import column_key, first_lines, possible_headers
from birdhmm.io.tables.verdicts import NO, UNSURE, VERDICT_COLUMNS, YES, read_verdicts


def is_verdict_table(path: Path) -> bool:
    """Whether a table has a verdict beside each row's path, times and species."""
    return any(set(VERDICT_COLUMNS[:5]) <= set(names) for *_, names in possible_headers(first_lines(path)))


def list_verdicts(path: Path, selection: Selection) -> Iterator[Listed]:
    """A selection for each verdict: of its species if yes, and of background without that species if no."""
    for row in read_verdicts(path):
        columns = {"path": row.path, "species": row.species, "verdict": row.verdict}
        columns |= {"confidence": str(row.confidence or "")} | {column_key(k): cell for k, cell in row.others.items()}
        if row.verdict == UNSURE or (row.verdict == NO and means_background(row.species)):
            continue
        if selection.keeps(columns, path):
            kept = {
                VERDICTS: absolute(path),
                CHANNEL: str(row.channel or ""),
                GUESSED_BAND: "" if row.box_checked else YES,
            }
            label, absent = (BACKGROUND, {ABSENT: row.species}) if row.verdict == NO else (row.species, {})
            recording = Recording(row.path, label, columns=kept | absent).around(*row.edges)
            yield Listed(recording, str(path), "" if os.path.exists(row.path) else f"{path}: no such file: {row.path}")


def list_earlier(
    trained_on: Sequence[Recording],
    model: Path,
    inputs: Sequence[Path],
    new: Sequence[Listed],
    moved: Sequence[tuple[str, str]] = (),
) -> list[Listed]:
    """A model's own training recordings, less those that the `new` ones, from `inputs`, supersede.

    A new label for the same audio replaces the old one. A table of verdicts that is given again replaces all that
    came from it, so that a verdict which was undone is forgotten. `moved` holds pairs of an old and a new folder.
    """
    tables = {absolute(path) for path in inputs}
    relabelled, kept = {entry.recording.resolved_key for entry in new}, []
    folders = [(absolute(Path(old)), now) for old, now in moved]
    for recording in trained_on:
        path = Path(recording.path)
        for old, now in folders:
            path = Path(now, path.relative_to(old)) if path.is_relative_to(old) else path
        located, found = locate(str(path), Path())
        recording = replace(recording, path=located, id="", duration_s=0.0, sample_rate_hz=0)
        if recording.columns.get(VERDICTS) not in tables and recording.resolved_key not in relabelled:
            missing = f"{model}: its training audio is no longer at {path}; put it back, or give --moved OLD NEW"
            kept.append(Listed(recording, str(model), "" if found else missing))
    return kept
