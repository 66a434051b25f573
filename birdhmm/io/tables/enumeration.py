"""The results of enumerate: a table of stretches, with a column of confidence for each source."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from birdhmm.io.tables.stretches import STRETCH_COLUMNS, stretch_cells
from birdhmm.io.tables.text import write_table
from birdhmm.sources.activity import RatedStretch


def write_enumeration(
    path: Path | None, rated: Sequence[str], files: Iterable[tuple[str, Sequence[RatedStretch]]]
) -> None:
    """Write pairs of a file's path and its stretches. `rated` names the sources of the stretches' confidences."""
    rows = (
        (
            *stretch_cells(name, part),
            *(f"{confidence:.3f}" for confidence in part.confidences),
        )
        for name, stretches in files
        for part in stretches
    )
    write_table(path, (*STRETCH_COLUMNS, *(f"confidence_{name}" for name in rated)), rows)
