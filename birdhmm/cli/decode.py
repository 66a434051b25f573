import logging
from dataclasses import replace
from pathlib import Path

import click

from birdhmm.cli.options import BATCH, PATH, SETTINGS, Number, Shared, output_table, paths, shared_options
from birdhmm.core.errors import UsageError

log = logging.getLogger(__name__)


@click.command("decode")
@click.argument("model_path", type=PATH, metavar="MODEL")
@paths("inputs", "(INPUT... | TRACKS...)")
@output_table
@click.option("--events", is_flag=True, help="One row for each song: who sings when.")
@click.option("--notes", is_flag=True, help="One row for each note, with the network's verdict.")
@click.option("--threshold", type=Number(0, 1), help="The confidence that a name needs.  [default: the model's]")
@click.option("--species", multiple=True, metavar="A,B", help="Name these alone.")
@click.option("--species-file", type=PATH, help="The same, from a text file with one name a line.")
@click.option("--all-scores", is_flag=True, help="Add a column for each species.")
@shared_options(*SETTINGS, "where", "segments", "channel", *BATCH)
def command(
    model_path: Path,
    inputs: tuple[Path, ...],
    output: Path | None,
    events: bool,
    notes: bool,
    threshold: float | None,
    species: tuple[str, ...],
    species_file: Path | None,
    all_scores: bool,
    shared: Shared,
) -> None:
    """Name the species of each recording, or find who sings when.

    INPUT is any mix of audio files, folders, CSV manifests and Kaldi data directories. They are heard
    with the settings that the model was trained with. With -o, a stopped run resumes.

    \b
    Example:
      birdhmm decode model.h5 new-recordings/ -o results.csv
      birdhmm decode model.h5 season/ --events -o events.csv
    """
    from birdhmm.core.config import CALIBRATE_SECTIONS
    from birdhmm.core.recording import Recording
    from birdhmm.io.archives.common import read_settings
    from birdhmm.io.archives.models import read_whole_model
    from birdhmm.io.output.ownership import claim_from, claiming
    from birdhmm.io.tables.text import read_names
    from birdhmm.species.decoding.decoder import Decoder
    from birdhmm.stages.answers import Answers, Decisions, Events, NoteVerdicts
    from birdhmm.stages.decoding import decode_all, list_utterances

    if events and (notes or all_scores):
        raise UsageError(f"--events does not go with {'--notes' if notes else '--all-scores'}")
    if threshold is not None:
        shared = replace(shared, overrides=(*shared.overrides, f"decode.threshold={threshold}"))
    front_end, model = shared.continued([model_path], "model"), read_whole_model(model_path)
    settings = front_end.settings
    if model.calibration:
        trained = read_settings(model_path)
        trained = trained.with_values("classifier", hmm_weight=settings.classifier.hmm_weight)
        trained.require_same(settings, CALIBRATE_SECTIONS, ours=str(model_path), theirs="this command")
    elif events or notes:
        raise UsageError(f"{model_path}: --events and --notes need a calibrated model with the default settings")
    elif settings.classifier.epochs:
        log.warning("%s has only HMMs, which are much less accurate alone; run birdhmm calibrate on it", model_path)
    known = [entry.species for entry in model.species]
    names = [name for text in species for name in ([text] if text in known else text.split(","))]
    decoder = Decoder(model, settings, [*names, *(read_names(species_file) if species_file else [])])
    answers: Answers = (
        Events(decoder) if events else (NoteVerdicts if notes else Decisions)(decoder, all_scores=all_scores)
    )
    items = list_utterances(inputs, shared.selection, shared.segments, shared.shard, front_end, model_path)
    audio = [piece for item in items for piece in item if isinstance(piece, Recording)]
    with claiming(replace(claim_from(inputs), columns=answers.columns)):
        shared.check_output(output, [model_path, *inputs, *filter(None, [species_file])], audio)
        decode_all(items, answers, front_end, model_path, output, jobs=shared.jobs)
