"""The clusters archive, and the table of species that it shares with the model archive."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from birdhmm.core.arrays import offsets_of
from birdhmm.core.errors import InputError
from birdhmm.core.labels import label_key
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import FrontEnd
from birdhmm.io.archives.common import get_recordings, get_text, put, put_recordings, put_text, reading, writing
from birdhmm.species.model import PLACE, SpeciesClusters, SpeciesModel

Entry = TypeVar("Entry", SpeciesClusters, SpeciesModel)


def put_species(file: Any, entries: Sequence[Entry], sizes: Sequence[int]) -> None:
    """Store each species' name and recordings. `sizes` are its numbers of rows in the archive's stacked arrays."""
    put_recordings(file, [recording for entry in entries for recording in entry.recordings])
    put_text(file, "species/name", [entry.species for entry in entries])
    put(file, "species/recording_offsets", offsets_of([len(entry.recordings) for entry in entries]))
    put(file, "species/offsets", offsets_of(sizes))


def get_species(file: Any) -> list[tuple[str, list[Recording], slice]]:
    """Each species' name, its recordings, and its rows in the archive's stacked arrays."""
    recordings = get_recordings(file)
    own, rows = (pairwise(file["species"][name][:]) for name in ("recording_offsets", "offsets"))
    return [
        (name, recordings[slice(*mine)], slice(*span))
        for name, mine, span in zip(get_text(file, "species/name"), own, rows, strict=True)
    ]


def merged_species(entries: Sequence[tuple[Path, Entry]]) -> list[Entry]:
    """Entries from several archives, sorted by species. Raises InputError if a species is in two."""
    seen: dict[str, Path] = {}
    for path, entry in entries:
        key = label_key(entry.species)
        if key in seen:
            raise InputError(f"{entry.species} is in both {seen[key]} and {path}")
        seen[key] = path
    return sorted((entry for _, entry in entries), key=lambda entry: label_key(entry.species))


def write_clusters(path: Path, front_end: FrontEnd, entries: Sequence[SpeciesClusters]) -> None:
    """Store the cluster and the place of each species' tracks."""
    with writing(path, "clusters", front_end) as file:
        put_species(file, entries, [len(entry.cluster) for entry in entries])
        put_text(file, "species/digest", [entry.digest for entry in entries])
        put(file, "cluster", np.concatenate([np.empty(0, np.int64), *(entry.cluster for entry in entries)]))
        put(file, "places", np.concatenate([np.empty(0, PLACE), *(entry.places for entry in entries)]))


def read_clusters(paths: Iterable[Path]) -> list[SpeciesClusters]:
    """The species of one or more clusters archives, sorted."""
    entries = []
    for path in paths:
        with reading(path, "clusters") as file:
            cluster, places, digests = file["cluster"][:], file["places"][:], get_text(file, "species/digest")
            for (name, recordings, rows), digest in zip(get_species(file), digests, strict=True):
                entries.append((path, SpeciesClusters(name, recordings, cluster[rows], places[rows], digest)))
    return merged_species(entries)
