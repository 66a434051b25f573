"""Write Raven selection tables and Audacity label files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import isinf
from pathlib import Path

from birdhmm.core.intervals import Box
from birdhmm.io.annotations.raven import EXPORTED
from birdhmm.io.output.files import write_text
from birdhmm.io.tables.text import write_table

_RAVEN = ("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)")
_LABELS = ("Annotation", "Species", "Confidence", EXPORTED)
_MIN_BAND_HZ = 100  # so that a steady whistle still has a box to see


@dataclass(frozen=True)
class ExportedBox(Box):
    """A box to write: an event, a track or a syllable."""

    text: str  # Raven's Annotation, and Audacity's label
    species: str
    confidence: float | str = ""
    channel: int = 0  # from 1; 0 if none was stated
    details: tuple[tuple[str, object], ...] = ()  # more of Raven's columns, as pairs of a heading and a cell


@dataclass(frozen=True)
class MarkedFile:
    """An audio file with the boxes to write for it."""

    path: str
    duration_s: float
    sample_rate_hz: int
    boxes: Sequence[ExportedBox]

    def visible_boxes(self) -> Iterator[ExportedBox]:
        """The boxes in order of time, widened to _MIN_BAND_HZ and clipped to the Nyquist frequency."""
        for box in sorted(self.boxes, key=lambda box: box.edges):
            spare_hz = max(0, _MIN_BAND_HZ - (box.high_hz - box.low_hz)) / 2
            high_hz = min(round(box.high_hz + spare_hz, 1), self.sample_rate_hz / 2)
            low_hz = max(0.0, round(min(box.low_hz - spare_hz, high_hz - 1), 1))
            yield replace(box, end_s=self.duration_s if isinf(box.end_s) else box.end_s, low_hz=low_hz, high_hz=high_hz)


def write_raven(path: Path | None, files: Sequence[MarkedFile]) -> None:
    """Write one selection table. Over several files, times run on as in Raven's sequence of those files."""
    several = len(files) > 1
    headings = [*dict.fromkeys(heading for file in files for box in file.boxes for heading, _ in box.details)]

    def rows() -> Iterator[Sequence[object]]:
        number, elapsed_s = 0, 0.0
        for file in files:
            for box in file.visible_boxes():
                number += 1
                times_s = (round(elapsed_s + time_s, 6) for time_s in box.edges[:2])
                source = (file.path, round(box.start_s, 6)) if several else ()
                details = dict(box.details)
                labels = box.text, box.species, box.confidence, box.species, *(details.get(h, "") for h in headings)
                yield (number, "Spectrogram 1", box.channel or 1, *times_s, *box.edges[2:], *source, *labels)
            elapsed_s += file.duration_s if file.boxes else 0

    columns = (*_RAVEN, *(("Begin Path", "File Offset (s)") if several else ()), *_LABELS, *headings)
    write_table(path, columns, rows(), delimiter="\t")


def write_audacity(path: Path | None, file: MarkedFile) -> None:
    """Write a label track, with each label's frequency band on a second line."""
    lines = (
        f"{_label_line(box.start_s, box.end_s, box.text)}\\\t{box.low_hz:.6f}\t{box.high_hz:.6f}\n"
        for box in file.visible_boxes()
    )
    write_text(path, "".join(lines))


def write_plain_labels(path: Path | None, labels: Iterable[tuple[float, float, str]]) -> None:
    """Write an Audacity label track with no frequencies, from (start_s, end_s, text)."""
    write_text(path, "".join(_label_line(*label) for label in labels))


def _label_line(start_s: float, end_s: float, text: str) -> str:
    return f"{start_s:.6f}\t{end_s:.6f}\t{' '.join(text.split())}\n"
