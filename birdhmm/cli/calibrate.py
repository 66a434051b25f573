from pathlib import Path

import click

from birdhmm.cli.options import PATH, SELECTION, SETTINGS, Shared, output_file, paths, shared_options


@click.command("calibrate")
@click.argument("model", type=PATH)
@paths("archives", "TRACKS...")
@output_file("calibrated model", kind="model")
@shared_options(*SETTINGS, *SELECTION, "segments", "jobs")
def command(model: Path, archives: tuple[Path, ...], output: Path, shared: Shared) -> None:
    """Train the matcher and the network, and learn how far to trust each.

    MODEL comes from train-hmm, with its shards merged. Choose the tracks that it was trained on.
    Any labelled background teach it what is none of its species. Their audio is read again, to make
    distant copies.

    \b
    Example:
      birdhmm calibrate hmms.h5 tracks.h5 --where fold=1,2 -o model.h5
    """
    from birdhmm.io.archives.common import KINDS, read_front_end, require_same_front_end
    from birdhmm.io.archives.models import read_whole_model, write_model
    from birdhmm.stages.calibration import calibrate

    shared.check_output(output, [model, *archives])
    front_end = shared.continued([model], "model")
    made = read_front_end(archives, "tracks")
    require_same_front_end(made, front_end, KINDS["tracks"].fixed, ours=archives[0], theirs=model)
    hmms = read_whole_model(model)
    write_model(output, front_end, calibrate(hmms, shared.stored(archives), front_end, jobs=shared.jobs))
