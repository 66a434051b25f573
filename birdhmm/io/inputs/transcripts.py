"""From a command's inputs to each recording's marked syllables. Labels are kept exactly as they are written."""

import logging
import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from birdhmm.annotation.syllables import Syllable
from birdhmm.core.errors import InputError
from birdhmm.core.intervals import Interval
from birdhmm.core.labels import BACKGROUND
from birdhmm.core.recording import CHANNEL, Recording, distinct_audio
from birdhmm.io.annotations import is_annotation_file, read_annotations
from birdhmm.io.annotations.marks import Annotations, Author, Mark
from birdhmm.io.annotations.pairing import AudioBeside, AudioNames
from birdhmm.io.annotations.raven import EXPORTED
from birdhmm.io.annotations.selections import warn_ignored
from birdhmm.io.annotations.syllable_tables import LABEL_COLUMNS, SCORE, read_syllable_table
from birdhmm.io.inputs.folders import Folder
from birdhmm.io.inputs.listing import list_inputs
from birdhmm.io.paths import locate
from birdhmm.io.tables.comparisons import readings
from birdhmm.io.tables.manifest import Listed
from birdhmm.io.tables.selection import Condition, Selection
from birdhmm.io.tables.text import column_key

log = logging.getLogger(__name__)
_FILE_COLUMNS = ("labels", "annotations", "annot_path")  # of a manifest that names each recording's annotation file
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


@dataclass(frozen=True)
class Transcript:
    """A whole recording with its syllables in order of time. There may be none."""

    recording: Recording
    where: str  # the first place that mentions it
    syllables: list[Syllable] = field(default_factory=list)
    background: list[Interval] = field(default_factory=list)  # stretches that are stated to hold no syllable

    @property
    def listed(self) -> Listed:
        """For `present`."""
        path = self.recording.path
        return Listed(self.recording, self.where, "" if os.path.exists(path) else f"{self.where}: no such file: {path}")


@dataclass(frozen=True)
class _Source:
    """An annotation file, with what the input that led to it says."""

    file: Annotations
    audio: str | None = None  # for the marks that name none
    columns: Mapping[str, str] = field(default_factory=dict)  # of a manifest's row


def read_transcripts(
    inputs: Sequence[Path], selection: Selection, *, elsewhere: Iterable[str] = ()
) -> tuple[list[Transcript], list[Listed]]:
    """The marked recordings of any inputs, and the recordings among them that have no annotations.

    An annotation file goes with the audio that it names, or that lies beside it, or else with the recording of its
    name among the inputs or `elsewhere`. --where on the label leaves marks out, and on any other column recordings too.
    """
    sources, in_folders, plain = _expanded(inputs, selection.only(lambda own: own.column != "label"))
    beside, names = AudioBeside(), AudioNames({*elsewhere, *(entry.recording.path for entry in plain)})

    def audio_of(path: Path) -> str | None:
        return beside(path) or (named[0] if len(named := names.named_by(path)) == 1 else None)

    for number, source in enumerate(sources):
        if not (source.audio or source.file.names_its_audio):
            if not (audio := audio_of(source.file.path)):
                raise InputError(f"{source.file.path}: no audio of the same name beside it, as a.wav is for a.txt")
            sources[number] = replace(source, audio=audio)
    sources += _from_folders([(path, audio_of(path)) for path in in_folders], selection)
    transcripts = _gathered(sources, selection)
    marked = {os.path.realpath(path) for source in sources for path in (source.audio, *source.file.audio) if path}
    return transcripts, distinct_audio(entry for entry in plain if os.path.realpath(entry.recording.path) not in marked)


def list_songs(inputs: Sequence[Path], selection: Selection) -> list[Listed]:
    """The audio to transcribe. Marks stand for their whole recordings, so a reference can be given as the input."""
    listed = []
    for entry in list_inputs(inputs, selection, species=False):
        own = entry.recording
        if own.selection_box or (own.is_stretch and set(LABEL_COLUMNS) & set(own.columns)):
            entry = replace(entry, recording=Recording(own.path, columns={CHANNEL: str(own.channel)}))
        listed.append(entry)
    return distinct_audio(listed)


def _expanded(inputs: Sequence[Path], selection: Selection) -> tuple[list[_Source], list[Path], list[Listed]]:
    """The annotations that the inputs name, the annotation files in their folders, and their plain recordings."""
    sources, in_folders, others = [], [], []
    for path in inputs:
        is_table = path.suffix.lower() in _TABLE_SUFFIXES and path.is_file()
        if is_annotation_file(path):
            sources.append(_Source(read_annotations(path, selection)))
        elif is_table and (table := read_syllable_table(path, selection)):
            sources += [_Source(table)] * bool(table.marks)
        elif path.is_dir() and not (path / "wav.scp").is_file():
            folder = Folder(path)
            in_folders += (found := [file for file in folder.files if is_annotation_file(file)])
            others += [path] * bool(folder.audio or not found)
        else:
            others.append(path)
    plain = []
    for entry in list_inputs(others, replace(selection, label_column=None), species=False) if others else ():
        columns = entry.recording.columns
        if written := next(filter(None, map(columns.get, _FILE_COLUMNS)), ""):
            file, found_it = locate(written, Path(entry.where.rpartition(", line ")[0]).parent)
            if not found_it:
                raise InputError(f"{entry.where}: no such file: {written} (paths are relative to the manifest)")
            sources.append(_Source(read_annotations(Path(file), selection), entry.recording.path, columns))
        else:
            plain.append(entry)
    return sources, in_folders, plain


def _from_folders(pairs: Sequence[tuple[Path, str | None]], selection: Selection) -> list[_Source]:
    """The annotation files that go with a recording. Unedited exports count only if there is nothing else."""
    sources = []
    for path, audio in pairs:
        try:
            file = read_annotations(path, selection)
        except InputError as error:
            if audio:
                raise
            log.warning("passed over: %s", error)
            continue
        if audio or file.names_its_audio:
            sources.append(_Source(file, audio))
        elif file.marks:
            log.warning("%s: goes with no recording, so it is passed over", path)
    by = {author: [source for source in sources if source.file.author is author] for author in Author}
    warn_ignored([source.file for source in by[Author.BIRDNET]], "results of BirdNET")
    if by[Author.PERSON]:
        warn_ignored([source.file for source in by[Author.BIRDHMM]], "unedited exports of birdhmm")
    return by[Author.PERSON] or by[Author.BIRDHMM]


def _gathered(sources: Sequence[_Source], selection: Selection) -> list[Transcript]:
    on_labels = [condition for condition in selection.conditions if condition.column == "label"]
    on_rows = selection.only(lambda condition: condition.column != "label")
    transcripts: dict[tuple[str, int], Transcript] = {}
    places: dict[tuple[str, int], dict[Syllable, str]] = {}

    def transcript_of(path: str, channel: int, where: str) -> tuple[str, int]:
        if (path, channel) not in transcripts:
            transcripts[path, channel] = Transcript(Recording(path, columns={CHANNEL: str(channel)}), where)
        return path, channel

    for source in sources:
        stated = int(source.columns.get(CHANNEL) or 0)
        if source.audio and not source.file.marks and (source.columns or not on_rows.conditions):
            transcript_of(source.audio, stated, str(source.file.path))
        for mark, label in _labelled(source.file, selection):
            columns = {"species": Path(mark.path or source.audio or "").parent.name, **mark.cells, **source.columns}
            if not on_rows.keeps(columns, source.file.path):
                continue
            key = transcript_of(mark.path or source.audio or "", mark.channel or stated, mark.where)
            if label == BACKGROUND or (not label and SCORE in mark.cells):
                transcripts[key].background.append(Interval(mark.start_s, mark.end_s))
            elif all(_keeps(condition, label) for condition in on_labels):
                places.setdefault(key, {}).setdefault(_syllable(mark, label), mark.where)
    on_rows.require_values()
    for key, own in places.items():
        transcripts[key].syllables.extend(in_order(own))
    return list(transcripts.values())


def _keeps(condition: Condition, label: str) -> bool:
    """Unlike other cells, labels that differ in case are not the same."""
    return condition.holds(label) if condition.comparison else (label in condition.values) != condition.negated


def _labelled(file: Annotations, selection: Selection) -> Iterator[tuple[Mark, str]]:
    """Each mark with its label, which in a table that also names the species is not the species."""
    names = (name for name in LABEL_COLUMNS if any(mark.cells.get(name) for mark in file.marks))
    column = "" if selection.label_column else next(names, "")
    for mark in file.marks:
        is_settled = not column or column_key(EXPORTED) in mark.cells
        yield mark, unicodedata.normalize("NFC", mark.label if is_settled else " ".join(mark.cells[column].split()))


def _syllable(mark: Mark, label: str) -> Syllable:
    if not label:
        raise InputError(f"{mark.where}: no label; give it one, or leave such marks out with --where 'label!='")
    if mark.end_s == mark.start_s:
        raise InputError(f"{mark.where}: a point in time; select the whole syllable")
    scores = readings(mark.cells.get(SCORE, ""), "")
    return Syllable(mark.start_s, mark.end_s, label, scores[0] if scores else None)


def in_order(places: Mapping[Syllable, str]) -> list[Syllable]:
    """One recording's syllables, sorted, from their places for messages. Raises InputError if two overlap by half."""
    syllables = sorted(places, key=lambda syllable: (syllable.start_s, syllable.end_s))
    for first, second in pairwise(syllables):
        if 2 * second.start_s < first.start_s + first.end_s or second.start_s + second.end_s < 2 * first.end_s:
            raise InputError(
                f"{places[second]}: {second.label} overlaps {first.label} in {places[first]}; "
                "a recording has one syllable at a time, so give one set of marks for it"
            )
    return syllables
