"""Events, tracks, syllables and HMMs in the formats of other tools."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from pathlib import Path

from birdhmm.core.config import DetectSettings
from birdhmm.core.errors import InputError, UsageError
from birdhmm.core.recording import Recording
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.io.annotations.writers import ExportedBox, MarkedFile, write_audacity, write_raven
from birdhmm.io.audio import measure
from birdhmm.io.output.files import check_output
from birdhmm.io.tables.results import read_detections
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import write_table
from birdhmm.species.model import BOX, UNCLUSTERED, SpeciesClusters
from birdhmm.stages.box_channels import with_channels

Boxes = Iterable[tuple[Recording, Sequence[ExportedBox]]]


def track_boxes(items: Iterable[AnalysedRecording], settings: DetectSettings, channel_set: int) -> Boxes:
    """`channel_set` is the archive's audio.channel."""
    for item in items:
        rows = item.tracks.boxes(settings, item.recording.start_s).tolist()
        label, channel = item.recording.label, item.recording.channel or channel_set
        yield (
            item.recording,
            [ExportedBox(a, b, c, d, f"track {n}", label, "", channel) for n, (a, b, c, d) in enumerate(rows, 1)],
        )


def syllable_boxes(entries: Sequence[SpeciesClusters], selection: Selection, channel_set: int) -> Boxes:
    for entry, recording, rows in _clustered(entries, selection):
        name, channel = entry.species, recording.channel or channel_set
        yield recording, [ExportedBox(a, b, c, d, f"{name} {n}", name, "", channel) for n, a, b, c, d, _ in rows if n]


def write_syllable_table(path: Path | None, entries: Sequence[SpeciesClusters], selection: Selection) -> None:
    rows = (
        (recording.path, entry.species, syllable or "", *(round(value, 4) for value in place))
        for entry, recording, own in _clustered(entries, selection)
        for syllable, *place in own
    )
    write_table(path, ("path", "species", "syllable", *BOX, "level_db"), rows)


def result_boxes(tables: Sequence[Path], selection: Selection) -> Boxes:
    for table in tables:
        for row in read_detections(table, selection):
            answer = row.species, row.species, row.confidence, row.channel
            end_s = inf if row.to_the_end else row.end_s
            yield Recording(row.path), [ExportedBox(row.start_s, end_s, row.low_hz, row.high_hz, *answer)]


def write_boxes(output: Path | None, boxes: Boxes, *, raven: bool) -> None:
    """To one file, or to a folder that gets a file for each recording."""
    grouped: defaultdict[str, list[ExportedBox]] = defaultdict(list)
    sizes = {}
    for recording, own in boxes:
        grouped[recording.path] += own
        if recording.sample_rate_hz and not recording.is_stretch:
            sizes[recording.path] = recording.duration_s, recording.sample_rate_hz
    if not grouped:
        raise InputError("nothing to export")
    if not (raven or len(grouped) == 1 or is_folder(output)):
        raise UsageError(f"Audacity labels are for one recording, and there are {len(grouped)}; give -o a folder")
    files = [MarkedFile(path, *(sizes.get(path) or measure(path)), own) for path, own in grouped.items()]
    if raven:
        files = [with_channels(file) for file in files]
    if output is None or not is_folder(output):
        write_raven(output, files) if raven else write_audacity(output, files[0])
        return
    root = os.path.commonpath([os.path.dirname(file.path) for file in files])
    # The ending keeps them from replacing a person's own labels.
    names = [output / f"{os.path.relpath(file.path, root)}.birdhmm{'.selections' * raven}.txt" for file in files]
    for name in names:
        check_output(name, [])
    for name, file in zip(names, files, strict=True):
        write_raven(name, [file]) if raven else write_audacity(name, file)


def is_folder(output: Path | None) -> bool:
    return output is not None and (output.is_dir() or not (output.suffix or output.exists()))


def _clustered(
    entries: Sequence[SpeciesClusters], selection: Selection
) -> Iterator[tuple[SpeciesClusters, Recording, list[tuple[int, float, float, float, float, float]]]]:
    """Each recording's rows of syllable, box and level. Syllables count from 1, and 0 is none."""
    for entry in entries:
        for number, recording in enumerate(entry.recordings):
            if selection.keeps({**recording.columns, "species": entry.species}, "the clusters"):
                own = entry.places["recording"] == number
                syllables, places = (entry.cluster[own] - UNCLUSTERED).tolist(), entry.places[own].tolist()
                yield entry, recording, [(n, *place[1:]) for n, place in zip(syllables, places, strict=True)]
    selection.require_values()
