"""Turn a command's INPUT arguments into one checked list of recordings."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.core.labels import BACKGROUND, absent_species, label_key, means_background, species_in, usual_spellings
from birdhmm.core.recording import ABSENT, ALL_SPECIES, UTTERANCE, AudioKey, Recording, distinct_audio, may_share_audio
from birdhmm.io.annotations import AUDIOMOTH_SETTINGS, is_annotation_file, read_annotations
from birdhmm.io.annotations.marks import Annotations, Author
from birdhmm.io.annotations.pairing import AudioBeside
from birdhmm.io.annotations.selections import list_selections, warn_ignored
from birdhmm.io.inputs.folders import list_folder, warn_of_labels
from birdhmm.io.inputs.kaldi import read_kaldi
from birdhmm.io.inputs.retraining import is_verdict_table, list_verdicts
from birdhmm.io.paths import ARCHIVE_SUFFIXES, absolute
from birdhmm.io.tables.manifest import Listed, read_manifest
from birdhmm.io.tables.selection import Selection

log = logging.getLogger(__name__)


def list_inputs(
    inputs: Sequence[Path], selection: Selection, *, labelled: bool = False, species: bool = True
) -> list[Listed]:
    """The recordings of any mix of audio files, folders, manifests, annotation files and Kaldi data directories.

    Each is listed once for each of its labels, in the order given, and each label has one spelling. Files that are
    missing are listed too: see `present`.

    `labelled` says that the labels will be used, so a row without one is an error. With `species`, labels such as
    `Noise`, `-Wren` and `Wren,Robin` have their special meanings. Without it they are classes of sound, taken as
    written.
    """
    annotated = {path: read_annotations(path, selection) for path in inputs if is_annotation_file(path)}
    if labelled:
        inputs = _without_exports(inputs, annotated)
    beside = AudioBeside()
    entries: list[Listed] = []
    for path in inputs:
        if file := annotated.get(path):
            audio = None if file.names_its_audio else beside(path)
            entries += list_selections(file, audio, selection, labelled=labelled)
        else:
            entries += _expand(path, selection, labelled=labelled, species=species)
    selection.require_values()
    if not entries:
        empty = f"{inputs[0]}: nothing is marked" if annotated else "no recordings were given"
        raise selection.nothing_chosen() if selection.conditions else InputError(empty)
    entries = _deduplicated(_interpreted(entries) if species else entries)
    names = usual_spellings(entry.recording.label for entry in entries)
    return [entry.labelled(names[label_key(entry.recording.label)]) for entry in entries]


def list_to_store(inputs: Sequence[Path], selection: Selection) -> list[Listed]:
    """`list_inputs` for a manifest or an archive. Labels are optional, but doubtful ones get a warning."""
    for path in inputs:
        warn_of_labels(path, selection)
    return list_inputs(inputs, selection)


def list_training(inputs: Sequence[Path], background: Sequence[Path], selection: Selection) -> list[Listed]:
    """The labelled recordings of `inputs`, and then those of `background`, labelled as such.

    A background folder or file may lie inside a training folder, and is then no species.
    """
    listed = list_inputs(inputs, selection, labelled=True) if inputs else []
    if not background:
        return listed
    others = distinct_audio(list_inputs(background, Selection()))
    folders = [Path(os.path.realpath(path)) for path in inputs if path.is_dir()]
    inside = [
        path for path in map(Path, map(absolute, background)) if any(folder in path.parents for folder in folders)
    ]
    listed = [entry for entry in listed if not any(map(Path(entry.recording.path).is_relative_to, inside))]
    labels = {entry.recording.resolved_key: entry for entry in listed if not entry.recording.is_background}
    for entry in others:
        if first := labels.get(entry.recording.resolved_key):
            raise InputError(
                f"{entry.recording} is --background, but is labelled {first.recording.label} in {first.where}"
            )
    return _deduplicated(
        [
            *listed,
            *(replace(entry, recording=entry.recording.with_checked_label()).labelled(BACKGROUND) for entry in others),
        ]
    )


def present(listed: Sequence[Listed], *, require_all: bool = False) -> list[Recording]:
    """The recordings whose files exist. Each missing file is logged as an error now, before the long work.

    Raises InputError if all are missing, or with `require_all` if any is.
    """
    found = [entry.recording for entry in listed if not entry.missing]
    for message in dict.fromkeys(entry.missing for entry in listed if entry.missing):
        log.error("%s", message)
    if len(found) < len(listed) and (require_all or not found):
        raise InputError()
    return found


def _expand(path: Path, selection: Selection, *, labelled: bool, species: bool) -> Iterator[Listed]:
    suffix = path.suffix.lower()
    if (path / "wav.scp").is_file():
        yield from read_kaldi(path, selection, labelled=labelled)
    elif path.is_dir():
        yield from list_folder(path, selection, labelled=labelled, species=species)
    elif not path.exists():
        yield Listed(Recording(absolute(path)), str(path), f"{path}: no such file or folder")
    elif suffix in (".csv", ".tsv") or (suffix == ".txt" and path.name.upper() != AUDIOMOTH_SETTINGS):
        if is_verdict_table(path):
            yield from list_verdicts(path, selection)
        else:
            yield from read_manifest(path, selection, labelled=labelled)
    elif suffix in ARCHIVE_SUFFIXES:
        raise InputError(f"{path}: an archive, but audio, a folder or a manifest is wanted here")
    elif suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: a workbook; save the sheet as 'CSV UTF-8'")
    elif path.name.upper() not in (AUDIOMOTH_SETTINGS, "THUMBS.DB") and selection.keeps({}, path):
        yield Listed(Recording(absolute(path)), str(path))


def _without_exports(inputs: Sequence[Path], annotated: dict[Path, Annotations]) -> Sequence[Path]:
    """The inputs without birdhmm's unedited exports, which *.txt may pick up, unless there is nothing else."""
    if detected := [file for file in annotated.values() if file.author is Author.BIRDNET and file.marks]:
        log.warning("BirdNET's detections are taken for labels: %d files, such as %s", len(detected), detected[0].path)
    exports = {path: file for path, file in annotated.items() if file.author is Author.BIRDHMM}
    if not (others := [path for path in inputs if path not in exports]):
        return inputs
    warn_ignored(list(exports.values()), "unedited exports of birdhmm")
    return others


def _interpreted(entries: Sequence[Listed]) -> Iterator[Listed]:
    """Apply the special labels.

    `Noise` and its like are background. If Wren and Robin are labels, then `-Wren` is background without a wren, and
    `Wren,Robin` is listed as both.
    """
    known = {label_key(entry.recording.label) for entry in entries}
    for entry in entries:
        label = entry.recording.label
        if means_background(label):
            yield entry.labelled(BACKGROUND)
        elif (absent := absent_species(label)) and label_key(absent) in known:
            yield entry.labelled(BACKGROUND, **{ABSENT: absent})
        elif len(several := species_in(label, known)) > 1:
            yield from (entry.labelled(name, **{ALL_SPECIES: label}) for name in several)
        else:
            yield entry


def _deduplicated(entries: Iterable[Listed]) -> list[Listed]:
    """Each piece of audio once for each label. Raises InputError for labels or ids that conflict."""
    by_audio: dict[AudioKey, list[Listed]] = {}
    by_id: dict[str, Listed] = {}
    for entry in entries:
        recording = entry.recording
        if re.search("[\\ud800-\\udfff]", recording.path):  # bytes that no table could hold
            entry = replace(entry, missing=f"{recording.path}: the name is not UTF-8; rename it")
        audio = recording.resolved_key
        by_audio[audio] = _with_label(by_audio[audio], entry) if audio in by_audio else [entry]
        if recording.id and (other := by_id.setdefault(recording.id, entry)).recording.key != recording.key:
            if not recording.columns.get(UTTERANCE):
                raise InputError(f"{entry.where}: the id {recording.id} is already used in {other.where}")
            if label_key(recording.label) != label_key(other.recording.label):
                raise InputError(f"{entry.where}: the utterance {recording.id} has another label in {other.where}")
    return [entry for group in by_audio.values() for entry in group]


def _with_label(group: list[Listed], entry: Listed) -> list[Listed]:
    """The entries for one piece of audio, with one more added. Background marked beside a species is dropped."""
    first, new = group[0].recording, entry.recording
    if not first.label:
        return [entry]
    if first.is_background and new.is_background and first.absent:
        absent = ",".join(dict.fromkeys(first.absent + new.absent)) if new.absent else ""
        return [group[0].labelled(BACKGROUND, **{ABSENT: absent})]
    if not new.label or any(label_key(new.label) == label_key(other.recording.label) for other in group):
        return group
    for other in group:
        if not may_share_audio(other.recording, new):
            here, there = (f"-{item.absent[0]}" if item.absent else item.label for item in (new, other.recording))
            raise InputError(f"{entry.where}: {new} is labelled {here} here, but {there} in {other.where}")
    return [other for other in (*group, entry) if not other.recording.is_background]
