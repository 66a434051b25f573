"""The time in which rain, wind or another source hid the birds, from the results of enumerate."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from birdhmm.core.labels import label_key
from birdhmm.eval.effort import Span, union
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.stretches import read_stretches
from birdhmm.io.tables.text import stream_table
from birdhmm.sources.activity import Stretch

log = logging.getLogger(__name__)

MASKING = ("rain", "wind")  # the sources that hide birds, by default


def split_tables(tables: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The tables from decode, and those from enumerate."""
    sources = [table for table in tables if {"sources", "count"} <= set(stream_table(table)[0])]
    return [table for table in tables if table not in sources], sources


def read_masking(tables: Sequence[Path], names: Collection[str]) -> dict[str, tuple[list[Span], list[Span]]]:
    """By resolved path, the spans of a file that enumerate searched, and those in which it heard one of the `names`."""
    files: defaultdict[str, list[Stretch]] = defaultdict(list)
    for table in tables:
        for path, parts in read_stretches(table, Path(), Selection()).files.items():
            files[path] += parts
    heard = {name for parts in files.values() for part in parts for name in part.sources}
    masking = {name for name in heard if label_key(name) in map(label_key, names)}
    if tables and not masking:
        log.warning(
            "%s has no %s; its sources are %s", tables[0], " or ".join(names), ", ".join(sorted(heard)) or "none"
        )
    return {
        path: (
            union((part.start_s, part.end_s) for part in parts),
            union((part.start_s, part.end_s) for part in parts if masking.intersection(part.sources)),
        )
        for path, parts in files.items()
    }
