"""Commands that find birds: train and decode."""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from birdhmm.cli.options import (
    BATCH,
    PATH,
    SELECTION,
    SETTINGS,
    Number,
    Shared,
    engine_name,
    output_file,
    output_table,
    paths,
    shared_options,
)
from birdhmm.core.errors import UsageError

if TYPE_CHECKING:
    from birdhmm.frontend.analysis import FrontEnd

log = logging.getLogger(__name__)


@click.command("train")
@click.argument("inputs", nargs=-1, type=PATH, metavar="INPUT...")
@output_file("model")
@click.option("--from", "earlier", type=PATH, metavar="MODEL", help="Also use this model's recordings and settings.")
@click.option("--moved", nargs=2, multiple=True, metavar="OLD NEW", help="A folder of that model's audio has moved.")
@click.option("--background", type=PATH, multiple=True, help="Audio that holds none of the species; may be repeated.")
@engine_name
@shared_options(*SETTINGS, *SELECTION, "labels_from", "channel", "detector", "jobs")
def train_command(
    inputs: tuple[Path, ...],
    output: Path,
    earlier: Path | None,
    moved: tuple[tuple[str, str], ...],
    background: tuple[Path, ...],
    engine: str,
    shared: Shared,
) -> None:
    """Train a model on recordings labelled by species.

    Runs detect, track, cluster, train-hmm and calibrate. INPUT is a folder that holds a folder for each
    species, a CSV manifest with path and species columns, a Raven or Audacity file beside its audio, or a
    Kaldi data directory. The labels background, noise, other and silence mark sound that is none of the
    species. A folder named Wren,Robin holds both, and one named -Wren holds sound that is not a wren.
    The verdicts from review are an INPUT too.

    \b
    Example:
      birdhmm train songs/ -o model.h5
      birdhmm train songs.csv --where fold=1,2 --config paper -o model.h5
      birdhmm train --from model.h5 verdicts.csv -o better.h5
    """
    from birdhmm.hmm.baum_welch import load_engine
    from birdhmm.io.archives.models import read_whole_model, write_model
    from birdhmm.io.inputs.listing import list_training, present
    from birdhmm.io.inputs.retraining import list_earlier
    from birdhmm.stages.training import train_from_audio

    if not (inputs or earlier):
        raise UsageError("Missing argument 'INPUT...'.")
    if moved and not earlier:
        raise UsageError("--moved goes with --from")
    expectations = load_engine(engine)
    front_end = _front_end_from(earlier, shared) if earlier else shared.new_front_end()
    listed = list_training(inputs, background, shared.selection)
    if earlier:
        old = read_whole_model(earlier)
        if old.calibration and old.background is None:
            log.warning("%s does not list its background recordings; give any again with --background", earlier)
        listed += list_earlier(old.trained_on, earlier, inputs, listed, moved)
    recordings = present(listed, require_all=True)
    shared.check_output(output, [*inputs, *background, *filter(None, [earlier])], recordings)
    model = train_from_audio(recordings, front_end, output, engine=expectations, jobs=shared.jobs)
    write_model(output, front_end, model)
    syllables = sum(len(entry.syllables) for entry in model.species)
    used = sum(len(entry.recordings) for entry in model.species)
    learnt = f"{len(model.matcher.hmms)} matcher HMMs and " if model.matcher else ""
    log.info(
        "%s: %d species, with %s%d syllable HMMs, from %d examples", output, len(model.species), learnt, syllables, used
    )


def _front_end_from(model: Path, shared: Shared) -> FrontEnd:
    """The model's own settings and detector, with this command's changes."""
    from birdhmm.io.archives.common import read_front_end
    from birdhmm.stages.front_end import load_front_end

    made = read_front_end([model], "model")
    settings = shared.settings(made.settings)
    if shared.detector or settings.detect != made.settings.detect:
        return load_front_end(settings, shared.detector)
    return replace(made, settings=settings)


@click.command("decode")
@click.argument("model_path", type=PATH, metavar="MODEL")
@paths("inputs", "(INPUT... | TRACKS...)")
@output_table
@click.option("--events", is_flag=True, help="One row for each song, with its times, band and species.")
@click.option("--notes", is_flag=True, help="One row for each note, with the note classifier's scores.")
@click.option("--threshold", type=Number(0, 1), help="A lower confidence gives unknown.  [default: the model's]")
@click.option("--thresholds", "thresholds_file", type=PATH, help="A table of each species' threshold, from score.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="With --events: each species' N best, however unsure.")
@click.option("--species", multiple=True, metavar="A,B", help="Report only these species.")
@click.option("--species-file", type=PATH, help="The same, from a text file with one name a line.")
@click.option("--all-scores", is_flag=True, help="Add a column of scores for each species.")
@shared_options(*SETTINGS, "where", "segments", "channel", *BATCH)
def decode_command(
    model_path: Path,
    inputs: tuple[Path, ...],
    output: Path | None,
    events: bool,
    notes: bool,
    threshold: float | None,
    thresholds_file: Path | None,
    top: int | None,
    species: tuple[str, ...],
    species_file: Path | None,
    all_scores: bool,
    shared: Shared,
) -> None:
    """Name the species of each recording, or detect each song.

    INPUT is any mix of audio files, folders, CSV manifests and Kaldi data directories. They are analysed
    with the settings that the model was trained with. With -o, a stopped run resumes.

    \b
    Example:
      birdhmm decode model.h5 new-recordings/ -o results.csv
      birdhmm decode model.h5 season/ --events -o events.csv
      birdhmm decode model.h5 season/ --events --top 100 -o best.csv
    """
    from birdhmm.core.config import CALIBRATE_SECTIONS
    from birdhmm.core.recording import Recording
    from birdhmm.io.archives.common import read_settings
    from birdhmm.io.archives.models import read_whole_model
    from birdhmm.io.output.ownership import claim_from, claiming
    from birdhmm.io.tables.text import read_names
    from birdhmm.io.tables.thresholds import read_thresholds
    from birdhmm.species.decoding.decoder import Decoder, with_event_thresholds
    from birdhmm.stages.decoding import decode_all, list_utterances
    from birdhmm.stages.result_tables import BestEvents, Decisions, Events, NoteScores, ResultTable

    if events and (notes or all_scores):
        raise UsageError(f"--events does not go with {'--notes' if notes else '--all-scores'}")
    if (top or thresholds_file) and not events:
        raise UsageError(f"{'--top' if top else '--thresholds'} needs --events")
    if thresholds_file and (top or threshold is not None):
        raise UsageError(f"--thresholds does not go with {'--top' if top else '--threshold'}")
    shared = shared.overriding(
        "decode.threshold", "null" if thresholds_file else (threshold or 0) if top else threshold
    )
    front_end, model = shared.front_end_of([model_path], "model"), read_whole_model(model_path)
    settings = front_end.settings
    if model.calibration:  # of the settings that calibrate used, only hmm_weight may change at decoding
        trained = read_settings(model_path)
        trained = trained.with_values("classifier", hmm_weight=settings.classifier.hmm_weight)
        trained.require_same(settings, CALIBRATE_SECTIONS, ours=str(model_path), theirs="this command")
    elif events or notes:
        raise UsageError(f"{model_path}: --events and --notes need a calibrated model with the default settings")
    elif settings.classifier.epochs:
        log.warning("%s has only HMMs, which are much less accurate alone; run birdhmm calibrate on it", model_path)
    given = read_thresholds(thresholds_file) if thresholds_file else {}
    model = with_event_thresholds(model, given)
    known = [entry.species for entry in model.species]
    names = [name for text in species for name in ([text] if text in known else text.split(","))]
    decoder = Decoder(model, settings, [*names, *(read_names(species_file) if species_file else [])])
    if events and not decoder.scorer.gives_events:
        raise UsageError(f"decode.scorer={settings.decode.scorer} gives no events")
    answers: ResultTable
    if events:
        answers = BestEvents(decoder, top) if top else Events(decoder)
    else:
        answers = (NoteScores if notes else Decisions)(decoder, all_scores=all_scores)
    items = list_utterances(inputs, shared.selection, shared.segments, shared.shard, front_end, model_path)
    audio = [piece for item in items for piece in item if isinstance(piece, Recording)]
    with claiming(replace(claim_from(inputs), columns=answers.columns)):
        shared.check_output(output, [model_path, *inputs, *filter(None, [species_file, thresholds_file])], audio)
        decode_all(items, answers, front_end, model_path, output, options=(top, given), jobs=shared.jobs)
