"""Export events, tracks and syllables as boxes for Raven and Audacity, and syllables as a table."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf
from pathlib import Path

import numpy as np

from birdhmm.core.arrays import FloatArray
from birdhmm.core.config import AudioSettings, DetectSettings
from birdhmm.core.errors import InputError, UsageError
from birdhmm.core.recording import GUESS, Recording
from birdhmm.frontend.analysis import AnalysedRecording
from birdhmm.io.annotations.writers import ExportedBox, MarkedFile, write_audacity, write_raven
from birdhmm.io.audio import measure, read_excerpts
from birdhmm.io.output.files import check_output
from birdhmm.io.output.names import is_folder
from birdhmm.io.tables.comparisons import readings
from birdhmm.io.tables.findings import VERDICT, Finding
from birdhmm.io.tables.selection import CONFIDENCE, Selection
from birdhmm.io.tables.text import write_table
from birdhmm.species.model import BOX, UNCLUSTERED, SpeciesClusters

Boxes = Iterable[tuple[Recording, Sequence[ExportedBox]]]
_DETAILS = {GUESS: "Best Guess", VERDICT: "Verdict"}  # columns of results, with their headings in Raven
_ALL_CHANNELS = AudioSettings(channel=0, block_s=5)
_SHORTEST_S, _LONGEST_S = 0.05, 2.0  # of a box's audio that is examined to choose its channel
_BATCH_BOXES = 500  # boxes whose audio is held at once
_BAND_MARGIN_HZ = 50  # so that a steady tone's band holds some bins


def track_boxes(items: Iterable[AnalysedRecording], settings: DetectSettings, default_channel: int) -> Boxes:
    """A numbered box round each track. `default_channel` is the archive's audio.channel."""
    for item in items:
        rows = item.tracks.boxes(settings, item.recording.start_s).tolist()
        label, channel = item.recording.label, item.recording.channel or default_channel
        yield (
            item.recording,
            [ExportedBox(a, b, c, d, f"track {n}", label, "", channel) for n, (a, b, c, d) in enumerate(rows, 1)],
        )


def syllable_boxes(entries: Sequence[SpeciesClusters], selection: Selection, default_channel: int) -> Boxes:
    """A box round each clustered track, named by its species and syllable. `default_channel` is as for tracks."""
    for entry, recording, rows in _clustered(entries, selection):
        name, channel = entry.species, recording.channel or default_channel
        yield recording, [ExportedBox(a, b, c, d, f"{name} {n}", name, "", channel) for n, a, b, c, d, _ in rows if n]


def write_syllable_table(path: Path | None, entries: Sequence[SpeciesClusters], selection: Selection) -> None:
    """Write a row for each track, with its syllable from 1, or an empty cell if it is in no cluster."""
    rows = (
        (recording.path, entry.species, syllable or "", *(round(value, 4) for value in place))
        for entry, recording, own in _clustered(entries, selection)
        for syllable, *place in own
    )
    write_table(path, ("path", "species", "syllable", *BOX, "level_db"), rows)


def result_boxes(findings: Iterable[Finding]) -> Boxes:
    """A box for each row of results, with its best guess, a note's score and any verdict."""
    for finding in findings:
        found, cells = finding.detection(), finding.row.cells
        answer = found.species, found.species, found.confidence if cells.get(CONFIDENCE) else "", found.channel
        details: dict[str, object] = {heading: cells[name] for name, heading in _DETAILS.items() if name in cells}
        if scores := readings(cells.get("score", ""), finding.row.decimal_mark):
            details["Score"] = scores[0]
        box = found.start_s, inf if found.to_the_end else found.end_s, found.low_hz, found.high_hz
        yield Recording(found.path), [ExportedBox(*box, *answer, tuple(details.items()))]


def write_boxes(output: Path | None, boxes: Boxes, *, raven: bool) -> None:
    """Write Raven tables, or else Audacity labels: to one file, or to a folder that gets a file for each recording."""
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
        files = [_with_channels(file) for file in files]
    if output is None or not is_folder(output):
        write_raven(output, files) if raven else write_audacity(output, files[0])
        return
    names = names_in(output, list(grouped), ".selections.txt" if raven else ".txt")
    for name, file in zip(names, files, strict=True):
        write_raven(name, [file]) if raven else write_audacity(name, file)


def names_in(folder: Path, recordings: Sequence[str], ending: str) -> list[Path]:
    """A name in `folder` for each recording's export, in subfolders like the audio's. Each is checked as an output."""
    root = os.path.commonpath([os.path.dirname(path) for path in recordings])
    # The word birdhmm keeps them from replacing a person's own labels.
    names = [folder / f"{os.path.relpath(path, root)}.birdhmm{ending}" for path in recordings]
    for name in names:
        check_output(name, [])
    return names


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


def _with_channels(file: MarkedFile) -> MarkedFile:
    """Put each box that has no channel on the one with the strongest tone inside it.

    Results do not record which channel the front end chose, but it chooses by the same criterion.
    """
    unplaced = [box for box in file.boxes if not box.channel and box.start_s + _SHORTEST_S <= file.duration_s]
    if not (unplaced and os.path.exists(file.path)) or _excerpts(file, [(0, _SHORTEST_S)])[0].shape[1] == 1:
        return file
    channels: dict[ExportedBox, int] = {}
    for first in range(0, len(unplaced), _BATCH_BOXES):
        batch = unplaced[first : first + _BATCH_BOXES]
        spans_s = [
            (box.start_s, box.start_s + min(max(box.end_s - box.start_s, _SHORTEST_S), _LONGEST_S)) for box in batch
        ]
        for box, samples in zip(batch, _excerpts(file, spans_s), strict=True):
            channels[box] = _clearest_channel(samples, box, file.sample_rate_hz)
    return replace(file, boxes=[replace(box, channel=channels.get(box, box.channel)) for box in file.boxes])


def _excerpts(file: MarkedFile, spans_s: list[tuple[float, float]]) -> list[FloatArray]:
    return read_excerpts(Recording(file.path), spans_s, _ALL_CHANNELS, file.sample_rate_hz)


def _clearest_channel(samples: FloatArray, box: ExportedBox, sample_rate_hz: int) -> int:
    """The channel, from 1, whose highest peak in the band stands furthest above its median power."""
    power = np.abs(np.fft.rfft(samples - samples.mean(axis=0), axis=0)) ** 2
    frequency_hz = np.fft.rfftfreq(len(samples), 1 / sample_rate_hz)
    inside = (box.low_hz - _BAND_MARGIN_HZ <= frequency_hz) & (frequency_hz <= box.high_hz + _BAND_MARGIN_HZ)
    return int((power[inside].max(axis=0, initial=0) / (np.median(power, axis=0) + 1e-12)).argmax()) + 1
