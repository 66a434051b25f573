"""A table of each species' threshold for events, as `score` writes from verdicts."""

from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.core.labels import is_missing, label_key
from birdhmm.io.tables.text import number_in, read_table


def read_thresholds(path: Path) -> dict[str, float]:
    """By species, from the columns `species` and `threshold`. A species with an empty threshold is left out."""
    table, thresholds, seen = read_table(path, key_column="threshold"), {}, set()
    if "species" not in table.columns:
        raise InputError(f"{path}: no species column")
    for row in table.rows:
        if (key := label_key(species := row.cells["species"])) in seen or not key:
            raise InputError(f"{row.where}: {f'{species} is listed twice' if key else 'no species'}")
        seen.add(key)
        if not is_missing(row.cells["threshold"]) and (value := number_in(row, "threshold")) is not None:
            if value > 1:
                raise InputError(f"{row.where}: threshold must be from 0 to 1, not {row.cells['threshold']}")
            thresholds[species] = value
    return thresholds
