"""Export transcriptions for other programs, and a repertoire and its transitions as tables."""

from collections.abc import Sequence
from pathlib import Path

from birdhmm.annotation.repertoire import PAUSE, Repertoire
from birdhmm.core.errors import InputError, UsageError
from birdhmm.core.recording import ANY_HZ
from birdhmm.io.annotations.htk_labels import write_labels, write_master_labels
from birdhmm.io.annotations.syllable_tables import write_onsets
from birdhmm.io.annotations.textgrid import write_textgrid
from birdhmm.io.annotations.writers import ExportedBox, write_plain_labels
from birdhmm.io.archives.annotators import read_annotator
from birdhmm.io.archives.common import is_archive
from birdhmm.io.audio import measure
from birdhmm.io.inputs.transcripts import Transcript, read_transcripts
from birdhmm.io.output.names import is_folder
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import write_table
from birdhmm.stages.exporting import names_in, write_boxes

_ENDINGS = {"audacity": ".txt", "textgrid": ".TextGrid", "csv": ".csv", "htk": ".lab"}


def marked_recordings(sources: Sequence[Path], selection: Selection) -> list[Transcript]:
    """The transcripts in tables of syllables or annotation files. Raises InputError if there are none."""
    if not (transcripts := read_transcripts(sources, selection)[0]):
        raise selection.nothing_chosen() if selection.conditions else InputError(f"{sources[0]}: no syllables in it")
    return transcripts


def read_repertoire(sources: Sequence[Path], selection: Selection) -> Repertoire:
    """The repertoire of an annotator's training songs, or of transcriptions."""
    if is_archive(sources[0]):
        if len(sources) > 1 or selection.conditions:
            raise UsageError("give one annotator, and no --where")
        return read_annotator(sources[0]).repertoire
    if not (repertoire := Repertoire.of([own.syllables for own in marked_recordings(sources, selection)])).labels:
        raise InputError(f"{sources[0]}: no syllables in it")
    return repertoire


def write_transitions(path: Path | None, repertoire: Repertoire) -> None:
    """Write how often each row's type is followed by each column's."""
    names = [*repertoire.labels, PAUSE]
    rows = zip(names, repertoire.transitions.tolist(), strict=True)
    write_table(path, ("label", *names), ((name, *counts) for name, counts in rows))


def write_repertoire(path: Path | None, repertoire: Repertoire) -> None:
    """Write a row for each type."""
    names, counts = [*repertoire.labels, PAUSE], repertoire.counts
    rows = (
        (
            *(label, int(counts[k]), round(counts[k] / counts.sum(), 4), *repertoire.durations_s[k].round(4)),
            *(names[shares.argmax()], round(shares.max(), 4), round(repertoire.entropies_bits[k], 3)),
        )
        for k, (label, shares) in enumerate(zip(repertoire.labels, repertoire.shares, strict=False))
    )
    columns = ("label", "count", "share", "duration_s", "duration_sd_s", "next", "next_share", "entropy_bits")
    write_table(path, columns, rows)


def write_transcripts(output: Path | None, transcripts: Sequence[Transcript], form: str) -> None:
    """Write one file, or a folder with a file for each recording. `form` is raven, or a key of _ENDINGS."""
    if form == "raven":
        write_boxes(output, ((own.recording, _boxes(own)) for own in transcripts), raven=True)
        return
    paths = [own.recording.path for own in transcripts]
    if len(set(paths)) < len(paths):
        raise UsageError(f"{form} has no channels; choose one with --where audio_channel=1, or use --format raven")
    names: Sequence[Path | None] = [output]
    if output and is_folder(output):
        names = names_in(output, paths, _ENDINGS[form])
    elif form == "htk" and not (output and output.suffix.lower() == ".lab"):
        write_master_labels(output, {own.recording.path: own.syllables for own in transcripts})
        return
    elif len(paths) > 1:
        raise UsageError(f"such a file is for one recording, and there are {len(paths)}; give -o a folder")
    for name, own in zip(names, transcripts, strict=True):
        intervals = [(syllable.start_s, syllable.end_s, syllable.label) for syllable in own.syllables]
        if form == "textgrid":
            write_textgrid(name, intervals, measure(own.recording.path)[0])
        elif form == "audacity":
            write_plain_labels(name, intervals)
        else:
            (write_labels if form == "htk" else write_onsets)(name, own.syllables)


def _boxes(transcript: Transcript) -> list[ExportedBox]:
    boxes, channel = [], transcript.recording.channel
    for own in transcript.syllables:
        details = () if own.score is None else (("Score", own.score),)
        boxes.append(ExportedBox(own.start_s, own.end_s, 0, ANY_HZ, own.label, own.label, "", channel, details))
    return boxes
