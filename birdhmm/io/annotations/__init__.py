"""Read annotation files: Raven's, Audacity's, Praat's, BirdNET-Analyzer's, and plain tables of times."""

from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.io.annotations.audacity import LABEL_LINE, read_audacity
from birdhmm.io.annotations.marks import Annotations
from birdhmm.io.annotations.raven import BEGIN, read_raven
from birdhmm.io.annotations.tabular import read_timed_table
from birdhmm.io.annotations.textgrid import is_textgrid, read_textgrid
from birdhmm.io.tables.places import named_times
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import first_lines, possible_headers

_SUFFIXES = (".txt", ".tsv", ".csv")
AUDIOMOTH_SETTINGS = "CONFIG.TXT"  # lies among an AudioMoth's recordings


def is_annotation_file(path: Path) -> bool:
    """Whether a file holds annotations, by its first lines.

    A table with a `path` column is a manifest instead. An empty .txt counts, as an Audacity file with no labels.
    """
    if is_textgrid(path):
        return True
    if path.suffix.lower() not in _SUFFIXES or path.name.upper() == AUDIOMOTH_SETTINGS or not path.is_file():
        return False
    lines = first_lines(path)
    if not (filled := [line for line in lines if line.strip() and not line.startswith("\\")]):
        return path.suffix.lower() == ".txt"
    if any("path" in names and not LABEL_LINE.match(lines[number]) for number, _, names in possible_headers(lines)):
        return False
    labels = [bool(LABEL_LINE.match(line)) for line in filled]
    return bool(_start_column(lines)) or labels[0] or 2 * sum(labels) >= len(labels)


def read_annotations(path: Path, selection: Selection) -> Annotations:
    """Every mark of an annotation file in any format. Of `selection`, only the label column is used."""
    if is_textgrid(path):
        return read_textgrid(path, selection)
    start = _start_column(first_lines(path))
    if start == BEGIN:
        return read_raven(path, selection)
    return read_timed_table(path, start, selection) if start else read_audacity(path, selection)


def _start_column(lines: list[str]) -> str:
    """The column of start times in a header that gives ends too, or empty if there is no such header."""
    for _, _, names in possible_headers(lines):
        if BEGIN in names:
            return BEGIN
        try:
            times = named_times(names, "")
        except InputError:  # names that clash, which the reader will report
            return names[-1]
        if times.start and (times.end or times.duration):
            return times.start
    return ""
