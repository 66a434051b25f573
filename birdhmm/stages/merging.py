"""Join the shards of any stage."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from birdhmm.core.errors import InputError, UsageError
from birdhmm.core.labels import label_key
from birdhmm.core.recording import CHANNEL, SELECTION_COLUMNS
from birdhmm.io.archives.common import is_archive, kind_of, read_front_end
from birdhmm.io.archives.models import read_model, write_model
from birdhmm.io.archives.species import read_clusters, write_clusters
from birdhmm.io.archives.tracks import Piece, Stored, list_stored, read_peaks, read_tracks, write_recordings
from birdhmm.io.output.ownership import archive_kind, shard_of
from birdhmm.io.tables.best import TOP, best_rows
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import number_in, read_table, write_table

# Rows that agree in these columns are about the same sound, whatever answers they give.
_PLACE = ("path", "id", "start_s", "end_s", "low_hz", "high_hz", "time_s", "frequency_hz", CHANNEL, *SELECTION_COLUMNS)
_SHARDS_NAMED = 10  # in a message, at most


def merge_parts(parts: Sequence[Path], output: Path | None, *, partial: bool = False, hmms_only: bool = False) -> None:
    """Join archives of one kind, or result tables with the same columns, in the order given.

    Raises InputError if a recording or species is in two parts. It does so too if a shard is missing, unless `partial`
    is set, and if a model's calibration would be lost, unless `hmms_only` is set.
    """
    if not any(map(is_archive, parts)):
        _merge_tables(parts, output, partial=partial)
        return
    if output is None:
        raise UsageError("merging archives needs -o FILE")
    kind = kind_of(parts[0], "peaks", "tracks", "clusters", "model")
    front_end = read_front_end(parts, kind)
    if not partial:
        _require_every_shard(parts)
    if kind == "clusters":
        write_clusters(output, front_end, read_clusters(parts))
    elif kind == "model":
        calibrated = [part for part in parts if archive_kind(part) == "model"]
        if calibrated and len(parts) > 1 and not hmms_only:
            raise InputError(
                f"{calibrated[0]}: its calibration holds for its own species alone, and would be lost; "
                "train on all the species together, or merge with --hmms-only and then calibrate"
            )
        write_model(output, front_end, read_model(parts))
    else:
        stored = [list_stored([part], kind, Selection()) for part in parts]
        _refuse_repeats(
            parts,
            ([((i.recording.key, label_key(i.recording.label)), str(i.recording)) for i in own] for own in stored),
        )
        write_recordings(output, kind, front_end, ((i.recording, _pieces(i, kind)) for own in stored for i in own))


def _pieces(stored: Stored, kind: str) -> Iterator[Piece]:
    yield from read_peaks(stored) if kind == "peaks" else [read_tracks(stored).tracks]
    yield from stored.spectrograms()


def _merge_tables(parts: Sequence[Path], output: Path | None, *, partial: bool) -> None:
    tables = [read_table(part) for part in parts]
    columns = tables[0].columns
    for part, table in zip(parts, tables, strict=True):
        if table.columns != columns:
            raise InputError(f"{part} and {parts[0]} have different columns")
    # Events of two species can share a box.
    place = [name for name in columns if name in _PLACE or (name == "species" and "low_hz" in columns)]
    _refuse_repeats(
        parts,
        (((tuple(row.cells[name] for name in place), row.cells["path"]) for row in table.rows) for table in tables),
    )
    if not partial:
        _require_every_shard(parts)
    rows = [row for table in tables for row in table.rows]
    cells = [list(row.cells.values()) for row in rows]
    if columns[-1] == TOP and columns[:5] == ["path", "start_s", "end_s", "species", "confidence"] and rows:
        for row, own in zip(rows, cells, strict=True):  # a spreadsheet may have written decimal commas
            own[1], own[4] = f"{number_in(row, 'start_s') or 0:.3f}", f"{number_in(row, 'confidence') or 0:.4f}"
        cells = best_rows(cells, int(min(number_in(row, TOP) or len(rows) for row in rows)))
    write_table(output, tables[0].headings, cells)


def _refuse_repeats(parts: Sequence[Path], contents: Iterable[Iterable[tuple[Hashable, str]]]) -> None:
    """Raise InputError if an item is in two parts. `contents` gives each part's items, as a key and a name."""
    first: dict[Hashable, int] = {}
    for number, items in enumerate(contents):
        for key, name in items:
            if first.setdefault(key, number) != number:
                raise InputError(f"{name} is in both {parts[first[key]]} and {parts[number]}, and would count twice")


def _require_every_shard(parts: Sequence[Path]) -> None:
    """Raise InputError unless each K of an N is given equally often, since several whole sets may be joined."""
    given = Counter(tuple(map(int, shard.split("/"))) for shard in map(shard_of, parts) if shard)
    for count in sorted({count for _, count in given}):
        times = {number: given[number, count] for number in range(1, count + 1)}
        most = max(times.values())
        if missing := [str(number) for number, own in times.items() if own < most]:
            named = ", ".join(missing[:_SHARDS_NAMED]) + " and others" * (len(missing) > _SHARDS_NAMED)
            if min(times.values()):
                repeated = max(times, key=times.__getitem__)
                raise InputError(f"shard {repeated} of {count} is given more often than shard {named}")
            raise InputError(f"missing shard {named} of {count}; run what is missing, or merge with --partial")
