"""Score a table of events against annotations over time, or against the species of each file."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from birdhmm.core.errors import InputError
from birdhmm.core.labels import label_key, names_a_species, species_in, usual_spellings
from birdhmm.eval.ranking import ranking_scores
from birdhmm.eval.sets import segments_of
from birdhmm.io.annotations import is_annotation_file, read_annotations
from birdhmm.io.annotations.marks import Annotations, Author
from birdhmm.io.annotations.pairing import AudioBeside, AudioNames
from birdhmm.io.inputs.folders import Folder
from birdhmm.io.tables.findings import read_findings
from birdhmm.io.tables.results import read_detections
from birdhmm.io.tables.selection import CONFIDENCE, Selection
from birdhmm.io.tables.stretches import SourceTable, read_stretches
from birdhmm.io.tables.text import column_key, stream_table
from birdhmm.sources.activity import Stretch
from birdhmm.stages.source_scoring import read_source_reference, score_sources

_POINT_MARK_S = 1e-3  # the length given to a mark that has none, so that it touches a segment


def score_events(
    reference: Path, results: Path, selection: Selection, *, segment_s: float, count_missing: bool, only_marked: bool
) -> dict[str, Any]:
    """The report of `score_sources`, with `ranking` (see `ranking_scores`) and the number of `unmarked` recordings.

    A reference with times is taken to mark every bird in its folders. A decoded recording there that has no mark
    therefore counts as having no birds, unless `only_marked` is set. --where on the label column chooses the species to
    score, a comparison of confidence the events that count, and any other condition the reference's rows.
    """
    on_events = selection.only(lambda condition: condition.column == CONFIDENCE and bool(condition.comparison))
    selection = selection.only(lambda condition: condition not in on_events.conditions)
    found = _thresholded(results, on_events) if on_events.conditions else read_stretches(results, Path(), Selection())
    label_columns = ("species", "class", column_key(selection.label_column or ""))
    on_label = [condition for condition in selection.conditions if condition.column in label_columns]
    others = selection.only(lambda condition: condition not in on_label)

    if files := _annotation_files(reference, others):
        truth = _annotated(files, others, list(found.files))
        is_survey = reference.is_dir() or (not AudioNames(truth.files).named_by(reference) and files[0].names_its_audio)
    else:
        truth = read_source_reference(reference, replace(others, labels_from="folders"), species=True)
        is_survey = truth.timed
    known = {label_key(name) for table in (truth, found) for name in filter(names_a_species, _names(table))}
    # What --where would say of a recording that has no row cannot be known.
    counted = is_survey and not only_marked and not others.conditions
    unmarked = _unmarked(reference, truth.files, found.files, known) if counted else []
    truth = replace(truth, files=truth.files | {path: [] for path in unmarked})

    def wanted(name: str) -> bool:
        chosen = Selection(tuple(on_label)).keeps(dict.fromkeys(label_columns, name), reference)
        return chosen and names_a_species(name)

    truth = _renamed(lambda label: filter(wanted, species_in(label, known)), truth)
    found = _renamed(lambda label: filter(wanted, [label]), found)
    selection.require_values()
    report = score_sources(truth, found, segment_s=segment_s, count_missing=count_missing)
    paths = [path for path in truth.files if path in found.files or count_missing]
    ranking = _ranking({path: truth.files[path] for path in paths}, results, report.get("segment_s"))
    return report | {"unmarked": len(unmarked), "ranking": ranking}


def _thresholded(results: Path, selection: Selection) -> SourceTable:
    """The events, of which those that `selection` does not keep name no species. Every recording stays."""
    files: defaultdict[str, list[Stretch]] = defaultdict(list)
    resolved = cache(os.path.realpath)
    for finding in read_findings([results], selection):
        event = finding.detection()
        files[resolved(event.path)].append(Stretch(event.start_s, event.end_s, (event.species,) * finding.kept))
    if not files:
        raise InputError(f"{results}: a header, but no rows")
    return SourceTable(dict(files), True)


def _ranking(truth: Mapping[str, Sequence[Stretch]], results: Path, segment_s: float | None) -> dict[str, Any] | None:
    """Average precision by segment, or by file if `segment_s` is None.

    A segment's score for a species is the highest confidence among its events with that best guess, named or not.
    """
    spellings = usual_spellings(name for parts in truth.values() for part in parts for name in part.sources)
    keys, events = sorted(spellings), defaultdict(list)
    if "confidence" not in stream_table(results)[0]:
        return None
    resolved = cache(os.path.realpath)
    for event in read_detections(results, Selection(), guesses=True):
        events[resolved(event.path)].append(event)

    def rows(start_s: float, end_s: float) -> slice:
        return segments_of(start_s, end_s, segment_s) if segment_s else slice(0, 1)

    present, scores, owners = [], [], []
    for path, parts in truth.items():
        size = max(
            (rows(0, end_s).stop for end_s in (*(p.end_s for p in parts), *(e.end_s for e in events[path]))), default=1
        )
        present.append(np.zeros((size, len(keys)), bool))
        scores.append(np.zeros((size, len(keys))))
        owners += [path] * size
        for part in parts:
            present[-1][rows(part.start_s, part.end_s), [keys.index(label_key(name)) for name in part.sources]] = True
        for event in events[path]:
            if (key := label_key(event.species)) in spellings:
                own = scores[-1][rows(event.start_s, event.end_s), keys.index(key)]
                np.maximum(own, event.confidence, out=own)
    names = [spellings[key] for key in keys]  # the segments after a file's last mark or event are not known
    return ranking_scores(names, np.concatenate(present), np.concatenate(scores), owners, zero_is_missed=True)


def _annotation_files(reference: Path, selection: Selection) -> list[Annotations]:
    """The reference's annotation files. Empty if its labels are in a manifest, or in the names of folders."""
    if not reference.is_dir():
        return [read_annotations(reference, selection)] if is_annotation_file(reference) else []
    if selection.labels_from == "folders":
        return []
    folder = Folder(reference)
    files = folder.annotations(selection)
    if not any(file.marks for file in files):  # an empty notes.txt does not make a folder of annotations
        return [file for file, _ in folder.paired(files)] if folder.audio else files
    if not selection.labels_from and all(file.author is Author.BIRDNET for file in files):
        in_species_folders = any(folder.subfolders.values()) and not folder.conflicting_mark(folder.paired(files))
        return [] if in_species_folders else files
    return files


def _annotated(annotations: Sequence[Annotations], selection: Selection, decoded: list[str]) -> SourceTable:
    """The marks of each recording. An annotation file with no audio beside it is paired by name with one `decoded`."""
    files: defaultdict[str, list[Stretch]] = defaultdict(list)
    beside, names = AudioBeside(), AudioNames(decoded)
    for file in annotations:
        audio = {path: os.path.realpath(path) for path in file.audio}
        if not file.names_its_audio:
            own = [path] if (path := beside(file.path)) else names.named_by(file.path)
            own = own or (decoded if len(annotations) == 1 else [])
            if len(own) > 1:
                raise InputError(
                    f"{file.path}: cannot tell which recording it is for; put it beside its audio, with that name"
                )
            if own or file.marks:
                audio[""] = os.path.realpath(own[0] if own else file.path)
        for path in audio.values():
            files.setdefault(path, [])
        for mark in file.marks:
            if selection.keeps(mark.columns, file.path):
                stretch = Stretch(mark.start_s, max(mark.end_s, mark.start_s + _POINT_MARK_S), (mark.label,))
                files[audio[mark.path]].append(stretch)
    return SourceTable(dict(files), True)


def _unmarked(
    reference: Path, marked: Collection[str], decoded: Collection[str], species: Collection[str]
) -> list[str]:
    """The decoded recordings that lie under the reference's folder, or under a folder of recordings that it marks.

    One in a subfolder that is named for one of the `species` holds that bird, though nobody marked when.
    """
    folders = {Path(path).parent for path in marked} | {
        (reference if reference.is_dir() else reference.parent).resolve()
    }
    folders = set(filter(Path.is_dir, folders))
    subfolders = Folder(reference).subfolders if reference.is_dir() else {}
    inside = {os.path.realpath(path): name for path, name in subfolders.items()}  # through links too
    near = (path for path in decoded if path in inside or folders.intersection(Path(path).parents))
    return [path for path in near if path not in marked and label_key(inside.get(path, "")) not in species]


def _names(table: SourceTable) -> set[str]:
    return {name for parts in table.files.values() for part in parts for name in part.sources}


def _renamed(names_for: Callable[[str], Iterable[str]], table: SourceTable) -> SourceTable:
    """The table with each label replaced by the names that `names_for` gives, which may be none or several."""
    files = {
        path: [replace(part, sources=tuple(chain(*map(names_for, part.sources)))) for part in parts]
        for path, parts in table.files.items()
    }
    return replace(table, files=files)
