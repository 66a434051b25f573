import logging
from pathlib import Path

import click

from birdhmm.cli.options import PATH, SELECTION, SETTINGS, Shared, engine_name, output_file, paths, shared_options

log = logging.getLogger(__name__)


@click.command("train")
@paths("inputs", "INPUT...")
@output_file("model")
@click.option("--background", type=PATH, multiple=True, help="Audio that holds none of the species; may be repeated.")
@engine_name
@shared_options(*SETTINGS, *SELECTION, "labels_from", "channel", "detector", "jobs")
def command(inputs: tuple[Path, ...], output: Path, background: tuple[Path, ...], engine: str, shared: Shared) -> None:
    """Train a model on recordings labelled by species.

    Runs detect, track, cluster, train-hmm and calibrate. INPUT is a folder that holds a folder for each
    species, a CSV manifest with path and species columns, a Raven or Audacity file beside its audio, or a
    Kaldi data directory. The labels background, noise, other and silence mark sound that is none of the
    species. A folder named Wren,Robin holds both, and one named -Wren holds sound that is not a wren.

    \b
    Example:
      birdhmm train songs/ -o model.h5
      birdhmm train songs.csv --where fold=1,2 --config paper -o model.h5
    """
    from birdhmm.hmm.baum_welch import load_engine
    from birdhmm.io.archives.models import write_model
    from birdhmm.io.inputs.listing import list_training, present
    from birdhmm.stages.training import train_from_audio

    expectations = load_engine(engine)
    front_end = shared.new_front_end()
    recordings = present(list_training(inputs, background, shared.selection), require_all=True)
    shared.check_output(output, [*inputs, *background], recordings)
    model = train_from_audio(recordings, front_end, output, engine=expectations, jobs=shared.jobs)
    write_model(output, front_end, model)
    syllables = sum(len(entry.syllables) for entry in model.species)
    used = sum(len(entry.recordings) for entry in model.species)
    log.info("%s: %d species and %d syllables, from %d recordings", output, len(model.species), syllables, used)
