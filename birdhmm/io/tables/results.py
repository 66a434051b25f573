"""Read the tables that decode writes, and write tracks as a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np

from birdhmm.core.config import DetectSettings
from birdhmm.core.errors import InputError
from birdhmm.core.labels import UNKNOWN, label_key
from birdhmm.core.recording import CHANNEL, SELECTION_COLUMNS, Detection, Recording
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.io.audio.clock import time_in
from birdhmm.io.paths import locate
from birdhmm.io.tables.places import OWN_TIMES
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import Row, channel_in, column_key, number_in, read_table, stream_table, write_table

TRACK_COLUMNS = ("path", "track", "time_s", "frequency_hz", "level_db")


@dataclass(frozen=True)
class Result:
    """The decision for one recording, as read back from decode's table."""

    recording: Recording
    species: str  # or "unknown"
    confidence: float | None
    best_guess: str  # the best species whatever the threshold; empty if nothing was detected
    where: str
    band_hz: tuple[float | None, ...] = ()  # of a selection
    scores: Mapping[str, float | None] = field(default_factory=dict)  # from --all-scores, by the column's key

    def score(self, species: str) -> float:
        """A species' confidence. Without --all-scores only the best guess has one, and the others score 0."""
        guessed = self.confidence if label_key(self.best_guess) == label_key(species) else 0
        return self.scores.get(column_key(f"score {species}"), guessed) or 0.0


def read_decisions(path: Path) -> list[Result]:
    """The rows of decode's table of one decision a recording."""
    table = read_table(path)
    if not {"species", "best_guess"} <= set(table.columns):
        raise InputError(f"{path}: not a table from birdhmm decode, which has species and best_guess columns")
    results, scored = [], [name for name in table.columns if name.startswith("score_")]
    for row in table.rows:
        cells = row.cells
        audio, columns = _audio(row, locate(cells["path"], Path())), {CHANNEL: str(channel_in(row, CHANNEL))}
        recording = Recording(audio, "", cells.get("id", ""), *OWN_TIMES.stretch(row), columns)
        answer = cells["species"], number_in(row, "confidence"), cells["best_guess"]
        band_hz, scores = (
            tuple(number_in(row, name) for name in SELECTION_COLUMNS[2:]),
            {name: number_in(row, name) for name in scored},
        )
        results.append(Result(recording, *answer, row.where, band_hz, scores))
    return results


def read_detections(path: Path, selection: Selection, *, guesses: bool = False) -> Iterator[Detection]:
    """The rows of a table of events or of decisions, as boxes. A row without a band covers all frequencies.

    With `guesses`, a row that says unknown takes the species of its best_guess.
    """
    columns, rows = stream_table(path)
    if not {"species", "confidence"} <= set(columns):
        raise InputError(f"{path}: not decisions or events from birdhmm decode, which have species and confidence")
    located = cache(lambda written: locate(written, Path()))
    for row in rows:
        if selection.keeps(row.cells, path):
            audio, (start_s, end_s) = _audio(row, located(row.cells["path"])), OWN_TIMES.stretch(row)
            last_s = end_s or start_s + (number_in(row, "duration_s") or 0)
            confidence, low_hz, high_hz = (number_in(row, name) or 0 for name in ("confidence", "low_hz", "high_hz"))
            species = row.cells["species"] or UNKNOWN
            if guesses and label_key(species) == UNKNOWN:
                species = row.cells.get("best_guess") or UNKNOWN
            box = start_s, last_s, low_hz, high_hz or np.inf
            time = _time(row, audio, start_s)
            channel, hmm = channel_in(row, CHANNEL), int(number_in(row, "hmm") or 0)
            yield Detection(*box, audio, species, confidence, time, channel, hmm, to_the_end=not end_s)
    selection.require_values(strict=False)


def _audio(row: Row, located: tuple[str, bool]) -> str:
    """The path of a row's audio. A row with neither a file nor an answer, such as a total, is refused."""
    path, exists = located
    if not (exists or row.cells["species"] or row.cells.get("best_guess")):
        raise InputError(f"{row.where}: no species, and no file {row.cells['path']}; remove rows that are not results")
    return path


def _time(row: Row, audio: str, start_s: float) -> datetime | None:
    """The datetime column if it is still in ISO form, or else the time that the file's name gives.

    A spreadsheet rewrites dates in its own style, which may be ambiguous.
    """
    try:
        return datetime.fromisoformat(row.cells.get("datetime", ""))
    except ValueError:
        return time_in(audio, start_s)


def write_track_table(path: Path | None, items: Iterable[AnalysedRecording], settings: DetectSettings) -> None:
    """One row a frame. Tracks are numbered from 1 within each file, and times count from the file's start."""

    def rows() -> Iterator[Sequence[object]]:
        numbered: dict[str, int] = {}
        for item in items:
            tracks, name = item.tracks, item.recording.path
            before = numbered.get(name, 0)
            numbered[name] = before + len(tracks)
            columns = (
                np.repeat(np.arange(len(tracks)) + before + 1, tracks.lengths),
                np.round(item.recording.start_s + tracks.times_s(settings), 6),
                np.round(tracks.frequency_hz.astype(np.float64), 1),
                np.round(tracks.level_db.astype(np.float64), 2),
            )
            for values in zip(*(column.tolist() for column in columns), strict=True):
                yield (name, *values)

    write_table(path, TRACK_COLUMNS, rows())
