"""Read Audacity label files, including those that BirdNET-Analyzer writes."""

import re
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.io.annotations.marks import Annotations, Author, is_unedited_export, mark_of
from birdhmm.io.tables.places import TimeColumns
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import Row, column_key, decimal_mark, read_text

LABEL_LINE = re.compile(r"\s*\d[\d.,e+-]* *\t *\d[\d.,e+-]*(\t|\s*$)", re.IGNORECASE)
_CONFIDENCE = re.compile(r"0[.,]\d+|[01]([.,]0+)?")
_TIMES = TimeColumns("start", "end")


def read_audacity(path: Path, selection: Selection) -> Annotations:
    """Read lines of start, end and label. A line that begins with a backslash gives the band of the one before."""
    text = read_text(path)
    decimal = decimal_mark(text, "\t")
    rows: list[Row] = []
    for number, line in enumerate(text.split("\n"), 1):
        where, (first, *rest) = f"{path}, line {number}", [cell.strip() for cell in line.split("\t")]
        if first == "\\" and rows:  # -1 stands for no frequency
            band = zip(("low", "high"), rest, strict=False)
            rows[-1].cells.update((name, cell) for name, cell in band if cell[:1] != "-")
        elif line.strip():
            if not rest:
                raise InputError(f"{where}: expected a start, an end and a label, with tabs between them")
            rows.append(Row(where, {"start": first, "end": rest[0], **_text_cells(rest[1:])}, decimal))
    column = column_key(selection.label_column or "")
    marks = [mark_of(row, _TIMES, ("low", "high"), row.cells.get(column, row.cells["label"])) for row in rows]
    if is_unedited_export(path):
        return Annotations(path, marks, Author.BIRDHMM)
    detected = all("confidence" in row.cells for row in rows) if rows else ".birdnet." in path.name.lower()
    return Annotations(path, marks, Author.BIRDNET if detected else Author.PERSON)


def _text_cells(cells: list[str]) -> dict[str, str]:
    """The cells after the times. BirdNET writes `Scientific name, Common name`, and then its confidence."""
    cells = list(filter(None, cells))
    if len(cells) != 2 or not _CONFIDENCE.fullmatch(cells[1]):
        return {"label": " ".join(cells)}
    names = cells[0].split(", ", 1)
    return {"label": names[-1], "scientific_name": names[0], "common_name": names[-1], "confidence": cells[1]}
