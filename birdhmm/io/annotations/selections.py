"""Turn the marks of annotation files into recordings to train on or decode."""

import logging
import os
from collections.abc import Iterator, Sequence

from birdhmm.core.errors import InputError
from birdhmm.core.recording import CHANNEL, GUESS, Recording
from birdhmm.io.annotations.marks import Annotations, Author
from birdhmm.io.tables.manifest import Listed, require_filled
from birdhmm.io.tables.selection import Selection

log = logging.getLogger(__name__)


def list_selections(file: Annotations, audio: str | None, selection: Selection, *, labelled: bool) -> Iterator[Listed]:
    """A recording for each mark that `selection` keeps: the stretch around the mark, with its `selection_box`.

    `audio` is the path for marks that name none. With `labelled`, a mark without a label raises InputError.
    """
    for mark in file.marks:
        if not selection.keeps(mark.columns, file.path):
            continue
        if not (path := mark.path or audio):
            raise InputError(
                f"{file.path}: no audio of the same name beside it, as dawn.wav is for dawn.selections.txt"
            )
        if labelled:
            require_filled(mark.label, "species", mark.where)
        if mark.end_s == mark.start_s:
            raise InputError(f"{mark.where}: a point in time; select the whole sound")
        columns = {"species": mark.label}
        if mark.channel:
            columns[CHANNEL] = str(mark.channel)
        if file.author is Author.BIRDHMM and not selection.label_column:
            columns[GUESS] = mark.label
        recording = Recording(path, mark.label, columns=columns)
        recording = recording.around(mark.start_s, mark.end_s, mark.low_hz, mark.high_hz)
        yield Listed(recording, mark.where, "" if os.path.exists(path) else f"{mark.where}: no such file: {path}")


def usable_as_labels(files: Sequence[Annotations]) -> list[Annotations]:
    """The annotation files to take labels from: people's, or failing those BirdNET's. Never unedited exports."""
    by_hand = [file for file in files if file.author is Author.PERSON]
    detected = [file for file in files if file.author is Author.BIRDNET]
    if not any(file.marks for file in by_hand):
        return by_hand + detected
    warn_ignored(detected, "results of BirdNET")
    return by_hand


def warn_ignored(files: Sequence[Annotations], what: str) -> None:
    """Warn that these files, described by `what`, are not used as labels."""
    if files:
        log.warning("%s are not taken for labels: %d files, such as %s", what, len(files), files[0].path)
