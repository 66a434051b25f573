from pathlib import Path

import click

from birdhmm.cli.options import BATCH, SELECTION, SETTINGS, Shared, output_file, paths, shared_options


@click.command("detect")
@paths("inputs", "INPUT...")
@output_file("peaks archive")
@shared_options(*SETTINGS, *SELECTION, "labels_from", "channel", "detector", *BATCH)
def command(inputs: tuple[Path, ...], output: Path, shared: Shared) -> None:
    """Find the spectrum's peaks, frame by frame.

    INPUT is any mix of audio files, folders, CSV manifests and Kaldi data directories.

    \b
    Example:
      birdhmm detect songs.csv --config paper -o peaks.h5
    """
    from birdhmm.io.inputs.listing import list_carried, present
    from birdhmm.stages.front_end import detect_all

    front_end = shared.new_front_end()
    recordings = present(shared.shard.of(list_carried(inputs, shared.selection)))
    shared.check_output(output, inputs, recordings)
    detect_all(recordings, front_end, output, jobs=shared.jobs)
