"""Commands that transcribe song: train-annotator and annotate."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

from birdhmm.cli.options import (
    BATCH,
    PATH,
    SELECTION,
    SETTINGS,
    Shared,
    output_file,
    output_table,
    paths,
    shared_options,
)
from birdhmm.core.errors import UsageError

if TYPE_CHECKING:
    from birdhmm.stages.annotator_training import Trained

log = logging.getLogger(__name__)


@click.command("train-annotator")
@paths("inputs", "INPUT...")
@output_file("annotator")
@click.option("--no-labels", is_flag=True, help="Learn the types from the audio alone, even if it has marks.")
@shared_options(*SETTINGS, *SELECTION, "channel", "jobs")
def train_annotator_command(inputs: tuple[Path, ...], output: Path, no_labels: bool, shared: Shared) -> None:
    """Learn one bird's syllables, for annotate.

    INPUT is a few songs with every syllable marked: a manifest of path, start_s, end_s and label; Raven,
    Audacity, Praat TextGrid or onset_s,offset_s,label files beside their audio; or a folder of those.
    Given audio with no marks, or an archive from cluster, it finds the types itself and numbers them.

    \b
    Example:
      birdhmm train-annotator marked/ -o annotator.h5
      birdhmm train-annotator marks.csv --where 'label!=x' -o annotator.h5
      birdhmm train-annotator songs/ --no-labels -o annotator.h5
    """
    from birdhmm.io.archives.annotators import write_annotator
    from birdhmm.io.archives.common import is_archive

    if any(map(is_archive, inputs)):
        settings, annotator, recordings = _from_clusters(inputs, output, shared)
    else:
        settings, annotator, recordings = _from_audio(inputs, output, no_labels, shared)
    write_annotator(output, settings, annotator, recordings)
    counts = annotator.repertoire.counts
    log.info("%s: %d types, from %d syllables in %d recordings", output, len(counts), counts.sum(), len(recordings))


def _from_audio(inputs: tuple[Path, ...], output: Path, no_labels: bool, shared: Shared) -> Trained:
    from birdhmm.io.inputs.listing import present
    from birdhmm.io.inputs.transcripts import list_songs, read_transcripts
    from birdhmm.stages.annotator_training import train_on_marks, train_without_marks

    settings = shared.settings()
    marked, unmarked = (
        ([], list_songs(inputs, shared.selection)) if no_labels else read_transcripts(inputs, shared.selection)
    )
    recordings = present([own.listed for own in marked] or unmarked, require_all=True)
    shared.check_output(output, inputs, recordings)
    if marked or not unmarked:
        if unmarked:
            log.warning(
                "left out, as they have no marks: %d recordings, such as %s", len(unmarked), unmarked[0].recording
            )
        return train_on_marks(marked, settings, jobs=shared.jobs)
    if not no_labels:
        log.info("no marks were given, so the types are learnt from the audio alone")
    return train_without_marks(recordings, settings, None, jobs=shared.jobs)


def _from_clusters(inputs: tuple[Path, ...], output: Path, shared: Shared) -> Trained:
    from birdhmm.io.archives.species import read_clusters
    from birdhmm.stages.annotator_training import train_without_marks

    settings, selection = shared.settings(), shared.selection
    chosen = [
        (
            entry,
            [own for own in entry.recordings if selection.keeps({**own.columns, "species": entry.species}, inputs[0])],
        )
        for entry in read_clusters(inputs)
    ]
    selection.require_values()
    if len(chosen := [pair for pair in chosen if pair[1]]) != 1:
        names = ", ".join(entry.species for entry, _ in chosen) or "nobody"
        raise UsageError(f"{inputs[0]}: clusters of {names}; choose one bird with --where species=NAME")
    [(clusters, recordings)] = chosen
    shared.check_output(output, inputs, recordings)
    return train_without_marks(recordings, settings, clusters, jobs=shared.jobs)


@click.command("annotate")
@click.argument("annotator", type=PATH)
@paths("inputs", "INPUT...")
@output_table
@shared_options(*SETTINGS, "where", "channel", *BATCH)
def annotate_command(annotator: Path, inputs: tuple[Path, ...], output: Path | None, shared: Shared) -> None:
    """Transcribe song: the onset, offset and type of every syllable.

    ANNOTATOR comes from train-annotator. Calls and noise that fit no type get no row. Use export for
    Raven, Audacity, Praat or HTK, and for the repertoire and its transitions.

    \b
    Example:
      birdhmm annotate annotator.h5 songs/ -o syllables.csv
    """
    from birdhmm.io.archives.annotators import read_annotator
    from birdhmm.io.archives.common import read_settings
    from birdhmm.io.inputs.listing import present
    from birdhmm.io.inputs.transcripts import list_songs
    from birdhmm.stages.annotating import annotate_all

    made = read_settings(annotator, "annotator")
    weight = shared.settings(made).annotator.grammar_weight  # the one key of its section that may still change
    settings = shared.settings_after(made.with_values("annotator", grammar_weight=weight), annotator, "annotator")
    recordings = present(shared.shard.of(list_songs(inputs, shared.selection)))
    shared.check_output(output, [annotator, *inputs], recordings)
    annotate_all(recordings, read_annotator(annotator), settings, output, jobs=shared.jobs)
