"""The three tables that decode can write. Each says what to keep of a window, and how that becomes rows."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Protocol

import numpy as np

from birdhmm.core.config import Settings
from birdhmm.core.labels import UNKNOWN
from birdhmm.core.recording import CHANNEL, SELECTION_COLUMNS, Recording
from birdhmm.frontend.windows import Window
from birdhmm.io.audio.clock import clock_time, start_of
from birdhmm.io.output.journal import Rows
from birdhmm.io.tables.best import TOP, best_rows
from birdhmm.species.classifier.features import note_weights
from birdhmm.species.decoding.decoder import Decoder
from birdhmm.species.decoding.events import NO_SPECIES, Event
from birdhmm.species.decoding.notes import NoteEvidence
from birdhmm.species.model import REST


class ResultTable(Protocol):
    """One kind of result table."""

    decoder: Decoder
    columns: Sequence[str]

    def of_window(self, window: Window, start_s: float) -> Any:
        """What to keep of a window. `start_s` is the time in the file of the recording's frame 0."""

    def rows(self, pieces: Sequence[tuple[Recording, list[Any]]]) -> Rows:
        """From the recordings of one utterance, each with what was kept of its windows."""

    def table(self, rows: Iterable[Sequence[object]]) -> Iterable[Sequence[object]]:
        """What to write, from the rows of all utterances."""
        return rows


class Decisions(ResultTable):
    """A row for each recording or utterance."""

    def __init__(self, decoder: Decoder, *, all_scores: bool) -> None:
        self.decoder, self._all_scores = decoder, all_scores
        self.columns: Sequence[str] = (
            *("path", "species", "confidence", "best_guess", "duration_s"),
            *("tracks", "detected_s", "id", "start_s", "end_s", "datetime", "zone", CHANNEL, *SELECTION_COLUMNS[2:]),
            *(f"score {decoder.species[k]}" for k in decoder.allowed if all_scores),
        )

    def of_window(self, window: Window, start_s: float) -> Any:
        return self.decoder.statistics(window)

    def rows(self, pieces: Sequence[tuple[Recording, list[Any]]]) -> Rows:
        first, decision = pieces[0][0], self.decoder.decide([windows for _, windows in pieces])
        recorded_s = sum(recording.recorded_s for recording, _ in pieces)
        answer = (decision.species or UNKNOWN, f"{decision.confidence:.4f}", decision.best_guess)
        amounts = (f"{recorded_s:.3f}", decision.tracks, f"{decision.detected_s:.3f}")
        start_s, end_s = first.marked_s
        times = (start_s if first.is_stretch or first.selection_box else "", end_s if np.isfinite(end_s) else "")
        place = (
            first.id,
            *times,
            *clock_cells(start_of(first.path), start_s),
            channel_cell(first, self.decoder.settings),
        )
        scores = (f"{score:.9f}" for score in decision.confidences if self._all_scores)
        return [(first.path, *answer, *amounts, *place, *(first.selection_box[2:] or ("", "")), *scores)]


class Events(ResultTable):
    """A row for each song. A recording with none gets one row of `unknown`, to show that it was searched."""

    columns: Sequence[str] = (
        *("path", "start_s", "end_s", "species", "confidence", "low_hz", "high_hz"),
        *("best_guess", "notes", "datetime", "zone", CHANNEL),
        *("hmm", "match_z", "example_path", "example_start_s"),
        *("site", "recording_start_s", "recording_end_s", "gaps_s"),
    )

    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder

    def of_window(self, window: Window, start_s: float) -> list[Event]:
        return self.decoder.events(window, start_s)

    def rows(self, pieces: Sequence[tuple[Recording, list[list[Event]]]]) -> Rows:
        rows: Rows = []
        for recording, windows in pieces:
            events = self.decoder.joined(event for found in windows for event in found)
            last_s, start = recording.start_s + recording.duration_s, start_of(recording.path)
            searched = recording.site, f"{recording.start_s:.3f}", f"{last_s:.3f}"
            gaps = " ".join(f"{start_s:.3f}-{end_s:.3f}" for start_s, end_s in recording.gaps_s)
            for event in events or [Event(recording.start_s, last_s, 0, 0, NO_SPECIES)]:
                guess = "" if event.best_guess == NO_SPECIES else self.decoder.species[event.best_guess]
                times = (f"{max(recording.start_s, event.start_s):.3f}", f"{max(0.001, min(last_s, event.end_s)):.3f}")
                band = (round(event.low_hz), round(event.high_hz)) if event.high_hz else ("", "")
                answer = (guess if event.named else UNKNOWN, f"{event.confidence:.4f}")
                clock = clock_cells(start, max(recording.start_s, event.start_s))
                channel = channel_cell(recording, self.decoder.settings)
                found = recording.path, *times, *answer, *band, guess, event.notes
                rows.append((*found, *clock, channel, *self._reason(event), *searched, gaps))
                gaps = ""  # they may be many, so only a recording's first row has them
        return rows

    def _reason(self, event: Event) -> Sequence[object]:
        """The HMM that matched best, and where its example lies in the training audio."""
        if not (event.match and (matcher := self.decoder.model.matcher)):
            return "", "", "", ""
        hmm = matcher.species[event.best_guess][event.match.hmm]
        example = self.decoder.model.species[event.best_guess].recordings[hmm.recording]
        return event.match.hmm + 1, f"{event.match.z:.1f}", example.path, f"{hmm.start_s:.3f}"


class BestEvents(Events):
    """Each species' `count` most confident songs over all the input. It cannot show where a bird is absent."""

    def __init__(self, decoder: Decoder, count: int) -> None:
        super().__init__(decoder)
        self.columns, self._count = (*Events.columns, TOP), count

    def of_window(self, window: Window, start_s: float) -> list[Event]:
        return [event for event in super().of_window(window, start_s) if event.named]

    def rows(self, pieces: Sequence[tuple[Recording, list[list[Event]]]]) -> Rows:
        return [(*row[:-1], "", self._count) for row in best_rows(super().rows(pieces), self._count)]

    def table(self, rows: Iterable[Sequence[object]]) -> Iterable[Sequence[object]]:
        return best_rows(rows, self._count)


class NoteScores(ResultTable):
    """A row for each note, with its scores."""

    def __init__(self, decoder: Decoder, *, all_scores: bool) -> None:
        self.decoder, self._all_scores = decoder, all_scores
        self._evidence = NoteEvidence(decoder.model, decoder.settings)
        self.columns: Sequence[str] = (
            *("path", "start_s", "end_s", "species", "score", "low_hz", "high_hz"),
            *("time_s", "frequency_hz", "level_db", "weight", "syllable"),
            *(f"score {decoder.species[k]}" for k in decoder.allowed if all_scores),
        )

    def of_window(self, window: Window, start_s: float) -> Rows:
        decoder, detect = self.decoder, self.decoder.settings.detect
        scored = self._evidence.scored(window, units=True)
        notes, choices = scored.notes, np.append(decoder.allowed, len(decoder.species))
        boxes = window.tracks.boxes(detect, start_s)[notes.track]
        times_s, weights = (
            start_s + detect.first_centre_s + notes.frame * detect.hop_s,
            note_weights(notes, decoder.settings),
        )
        rows: Rows = []
        for n, best in enumerate(choices[scored.scores[:, choices].argmax(axis=1)]):
            known = best < len(decoder.species)
            cluster = decoder.model.species[best].units[scored.unit[n, best]].cluster if known else REST
            rows.append(
                (
                    *(f"{time_s:.3f}" for time_s in boxes[n, :2]),
                    *(decoder.species[best] if known else UNKNOWN, _number(scored.scores[n, best])),
                    *(round(hz) for hz in boxes[n, 2:]),
                    *(f"{times_s[n]:.3f}", round(notes.frequency_hz[n]), _number(notes.level_db[n])),
                    *(_number(weights[n]), "" if cluster == REST else cluster + 1),
                    *(_number(scored.scores[n, k]) for k in decoder.allowed if self._all_scores),
                )
            )
        return rows

    def rows(self, pieces: Sequence[tuple[Recording, list[Rows]]]) -> Rows:
        return [(recording.path, *row) for recording, windows in pieces for rows in windows for row in rows]


def clock_cells(start: datetime | None, offset_s: float) -> tuple[str, str]:
    """The datetime and zone of a moment `offset_s` into a file that began at `start`, or empty cells."""
    return (clock_time(start, offset_s).isoformat(), start.tzname() or "") if start else ("", "")


def channel_cell(recording: Recording, settings: Settings) -> int | str:
    """The channel that was analysed, or empty if the front end chose."""
    return recording.channel or settings.audio.channel or ""


def _number(value: float) -> float:
    return round(float(value), 3)
