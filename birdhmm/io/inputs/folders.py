"""Folders of recordings, labelled by their subfolders or by annotation files."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from birdhmm.core.errors import InputError, UsageError
from birdhmm.core.labels import BACKGROUND, absent_species, label_key, means_background
from birdhmm.core.recording import ABSENT, ALL_SPECIES, Recording
from birdhmm.io.annotations import is_annotation_file, read_annotations
from birdhmm.io.annotations.marks import Annotations, Mark, NoLabelsError
from birdhmm.io.annotations.pairing import AudioBeside, AudioNames
from birdhmm.io.annotations.selections import list_selections, usable_as_labels
from birdhmm.io.paths import AUDIO_SUFFIXES, CONVERTERS, UNREADABLE_SUFFIXES, absolute
from birdhmm.io.tables.manifest import Listed
from birdhmm.io.tables.selection import Selection

log = logging.getLogger(__name__)
_SYSTEM_FOLDERS = ("$RECYCLE.BIN", "SYSTEM VOLUME INFORMATION", "__MACOSX")

Paired = tuple[Annotations, str | None]  # with the recording that the file is named after


@dataclass(frozen=True)
class Folder:
    """The files under a folder, at any depth. The names of its first level of subfolders are labels."""

    root: Path

    @cached_property
    def files(self) -> list[Path]:
        """Every file that is not hidden, in sorted order."""
        return list(_files(self.root, frozenset()))

    @cached_property
    def audio(self) -> list[Path]:
        """The files with the suffix of a readable audio format."""
        return [path for path in self.files if path.suffix.lower() in AUDIO_SUFFIXES]

    @cached_property
    def subfolders(self) -> dict[str, str]:
        """The first-level subfolder of each recording, by its absolute path; empty for one that lies in the root."""
        return {absolute(path): self.subfolder_of(path) for path in self.audio}

    @cached_property
    def _plain_labels(self) -> set[str]:
        names = {self.subfolder_of(path) for path in self.files}
        return {_species_key(part) for name in names if ", " not in name for part in name.split(",")}

    def parts_of(self, name: str) -> list[str]:
        """The labels in a subfolder's name. `Warbler, Willow` is one, unless a part of it is another's label."""
        parts = [part for part in map(str.strip, name.split(",")) if part]
        is_prose = "," not in name.replace(", ", "") and not any(map(self._is_label, parts))
        return [name] if is_prose or not parts else parts

    def is_unclear(self, name: str) -> bool:
        """Whether a name with a comma could be either one species or several."""
        return ", " in name and not all(map(self._is_label, name.split(",")))

    def _is_label(self, part: str) -> bool:
        return _species_key(part) in self._plain_labels or means_background(part) or bool(absent_species(part.strip()))

    def columns_of(self, name: str, *, species: bool) -> list[dict[str, str]]:
        """A manifest row's columns for each label in a subfolder's name. Without `species`, the name is one label."""
        return _species_columns(self.parts_of(name)) if species else [{"species": name}]

    def subfolder_of(self, path: Path) -> str:
        """The name of the first-level subfolder that holds a file, or empty."""
        parts = path.relative_to(self.root).parts
        return parts[0].strip() if len(parts) > 1 else ""

    def annotations(self, selection: Selection) -> list[Annotations]:
        """The annotation files that can serve as labels."""
        files, names = [], AudioNames(self.subfolders)
        for path in filter(is_annotation_file, self.files):
            try:
                files.append(read_annotations(path, selection))
            except InputError as error:
                # Boxes without labels may lie in a species' folder, and a table of times may be a survey's calendar.
                is_boxes = isinstance(error, NoLabelsError) and self.subfolders.get(
                    next(iter(names.named_by(path)), "")
                )
                if not (is_boxes or (path.suffix.lower() != ".txt" and not names.named_by(path))):
                    raise
                log.warning("passed over: %s", error)
        return usable_as_labels(files)

    def paired(self, files: Sequence[Annotations]) -> list[Paired]:
        """The annotation files that belong to this folder's recordings, each with the recording it is named after."""
        beside, anywhere = AudioBeside(), AudioNames(self.subfolders)
        pairs = []
        for file in files:
            own = None if file.names_its_audio else beside(file.path)
            if not (own or file.names_its_audio) and len(named := anywhere.named_by(file.path)) == 1:
                own = named[0]
            if own or any(path in self.subfolders for path in file.audio):
                pairs.append((file, own))
            elif file.marks:
                log.warning("%s: goes with no recording in %s, so it is passed over", file.path, self.root)
        return pairs

    def conflicting_mark(self, pairs: Sequence[Paired]) -> Mark | None:
        """A mark whose subfolder is named after none of the labels marked in it, as a site's folder is; or None."""
        marks = defaultdict(list)
        for file, own in pairs:
            for mark in file.marks:
                if mark.label and (name := self.subfolders.get(mark.path or own or "")):
                    marks[name].append(mark)
        for name, own_marks in marks.items():
            marked = {label_key(text) for mark in own_marks for text in mark.columns.values()}
            spellings = {label_key(text) for part in name.split(",") for text in (part, *part.split("_", 1))}
            if not (marked & spellings or self.columns_of(name, species=True)[0]["species"] == BACKGROUND):
                return own_marks[0]
        return None


def list_folder(root: Path, selection: Selection, *, labelled: bool, species: bool) -> Iterator[Listed]:
    """A folder's recordings, once for each label. `labelled` and `species` are as for `list_inputs`.

    With `species`, subfolders are named as for BirdNET-Analyzer, and annotation files may give the labels. Raises
    InputError if the two disagree and --labels does not choose.
    """
    folder = Folder(root)
    _report_unread(folder, selection, species=species)
    if labelled:
        _report_empty(folder, selection, species=species)
    if not folder.audio:
        yield Listed(Recording(absolute(root)), str(root), f"{root}: no audio files in this folder")
        return
    audio = folder.audio
    if species and selection.labels_from != "folders" and (labelled or selection.labels_from):
        pairs = folder.paired(folder.annotations(selection))
        if selection.labels_from:
            if not pairs:
                raise UsageError(f"{root}: --labels annotations, but no annotation file goes with a recording there")
        elif mark := folder.conflicting_mark(pairs):
            raise InputError(
                f"{root}: the labels could be the names of its folders, or the annotations, such as {mark.label} in "
                f"{mark.where}; choose with --labels folders or --labels annotations"
            )
        else:  # the subfolders keep their names, and annotations label what lies loose
            pairs = [pair for pair in pairs if not any(map(folder.subfolders.get, (pair[1] or "", *pair[0].audio)))]
        if pairs:
            audio = [path for path in audio if folder.subfolder_of(path) and not selection.labels_from]
            _report_unmarked(set(folder.subfolders) - set(map(absolute, audio)), pairs)
        for file, own in pairs:
            yield from list_selections(file, own, selection, labelled=labelled)
    if species and labelled:
        _report_commas(folder, audio)
    for path in audio:
        for columns in folder.columns_of(folder.subfolder_of(path), species=species):
            if selection.keeps(columns, root):
                yield Listed(Recording(absolute(path), columns["species"], columns=columns), str(path.parent))


def warn_of_labels(root: Path, selection: Selection) -> None:
    """Warn of anything doubtful in a folder's labels, for a command that stores them without using them."""
    if selection.labels_from == "annotations" or not root.is_dir() or (root / "wav.scp").is_file():
        return
    folder = Folder(root)
    _report_empty(folder, selection, species=True)
    _report_commas(folder, folder.audio)
    if selection.labels_from:
        return
    names = AudioNames(path for path in folder.audio if folder.subfolder_of(path))
    for path in folder.files:
        if (
            not re.search(r"\.(birdhmm|birdnet)\.", path.name, re.I)
            and names.named_by(path)
            and is_annotation_file(path)
        ):
            log.warning(
                "%s: the labels are the names of its folders; for those in annotation files such as %s, "
                "use birdhmm list --labels annotations",
                *(root, path),
            )
            return


def _species_columns(labels: Sequence[str]) -> list[dict[str, str]]:
    """Manifest columns for the labels in one folder's name, such as `Wren`, `-Wren` or `Noise`."""
    parts = list({label_key(label): label for label in labels}.values())
    absent = ",".join(filter(None, map(absent_species, parts)))
    present = [part for part in parts if not (absent_species(part) or means_background(part))]
    if len(present) > 1:
        return [{"species": part, ALL_SPECIES: ",".join(present)} for part in present]
    if present:
        return [{"species": present[0]}]
    return [{"species": BACKGROUND, ABSENT: absent} if absent else {"species": BACKGROUND}]


def _species_key(label: str) -> str:
    return label_key(absent_species(label.strip()) or label)


def _report_commas(folder: Folder, audio: Sequence[Path]) -> None:
    for name in sorted(filter(folder.is_unclear, set(map(folder.subfolder_of, audio)))):
        if len(parts := folder.parts_of(name)) > 1:
            log.warning(
                "%s: taken for %s; if it is one species, remove the comma", folder.root / name, " and ".join(parts)
            )
        else:
            log.warning(
                "%s: taken for one species; if it is several, remove the space after each comma", folder.root / name
            )


def _report_unmarked(recordings: set[str], pairs: Sequence[Paired]) -> None:
    if unmarked := recordings - {path for file, own in pairs for path in (own, *file.audio)}:
        log.warning("recordings with no annotation file are left out: %d, such as %s", len(unmarked), min(unmarked))


def _is_wanted(name: str, folder: Folder, selection: Selection, *, species: bool) -> bool:
    return any(selection.keeps(columns, folder.root) for columns in folder.columns_of(name, species=species))


def _report_unread(folder: Folder, selection: Selection, *, species: bool) -> None:
    """Log an error for audio in a format that cannot be read, unless a converted copy lies beside it."""
    converted = {path.with_suffix("") for path in folder.audio}
    unread = defaultdict(list)
    for path in folder.files:
        if path.suffix.lower() in UNREADABLE_SUFFIXES and path.with_suffix("") not in converted:
            unread[folder.subfolder_of(path), path.suffix.lower()].append(path)
    for (name, suffix), paths in unread.items():
        if _is_wanted(name, folder, selection, species=species):
            log.error(
                "%s: %d %s %s cannot be read, such as %s; convert to WAV with %s",
                *(folder.root / name, len(paths), suffix, "file" if len(paths) == 1 else "files"),
                *(paths[0].name, CONVERTERS[suffix]),
            )


def _report_empty(folder: Folder, selection: Selection, *, species: bool) -> None:
    """Warn of subfolders that hold no readable recording."""
    if not folder.audio or selection.labels_from == "annotations":
        return
    readable = set(folder.subfolders.values())
    for path in filter(Path.is_dir, _children(folder.root)):
        if (name := path.name.strip()) not in readable and _is_wanted(name, folder, selection, species=species):
            log.warning("%s: no audio that can be read, so %s is left out", path, name)


def _files(folder: Path, ancestors: frozenset[Path]) -> Iterator[Path]:
    if folder.resolve() in ancestors:  # a link that leads back up
        return
    for path in _children(folder):
        if path.is_dir():
            yield from _files(path, ancestors | {folder.resolve()})
        else:
            yield path


def _children(folder: Path) -> list[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        log.error("%s: %s", folder, str(error.strerror).lower())
        return []
    return [path for path in paths if not path.name.startswith(".") and path.name.upper() not in _SYSTEM_FOLDERS]
