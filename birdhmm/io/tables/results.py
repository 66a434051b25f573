"""Read the tables that decode writes, and write tracks as a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from birdhmm.core.config import DetectSettings
from birdhmm.core.errors import InputError
from birdhmm.core.labels import label_key
from birdhmm.core.recording import CHANNEL, SELECTION_COLUMNS, Detection, Recording
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.io.paths import locate
from birdhmm.io.tables.findings import audio_of, read_findings
from birdhmm.io.tables.places import OWN_TIMES
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import channel_in, column_key, number_in, read_table, write_table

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
        audio, columns = audio_of(row, locate(cells["path"], Path())), {CHANNEL: str(channel_in(row, CHANNEL))}
        recording = Recording(audio, "", cells.get("id", ""), *OWN_TIMES.stretch(row), columns)
        answer = cells["species"], number_in(row, "confidence"), cells["best_guess"]
        band_hz, scores = (
            tuple(number_in(row, name) for name in SELECTION_COLUMNS[2:]),
            {name: number_in(row, name) for name in scored},
        )
        results.append(Result(recording, *answer, row.where, band_hz, scores))
    return results


def read_detections(path: Path, selection: Selection, *, guesses: bool = False) -> Iterator[Detection]:
    """The rows of a table of events or of decisions that `selection` keeps, as boxes. See `read_findings`."""
    return (finding.detection() for finding in read_findings([path], selection, guesses=guesses) if finding.kept)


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
