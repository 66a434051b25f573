import logging
from pathlib import Path

import click

from birdhmm.cli.options import SELECTION, Shared, output_table, paths, shared_options

log = logging.getLogger(__name__)


@click.command("list")
@paths("inputs", "INPUT...")
@output_table
@click.option("--folds", type=click.IntRange(2), help="If no fold column exists, deal each species into so many.")
@shared_options(*SELECTION, "labels_from")
def command(inputs: tuple[Path, ...], output: Path | None, folds: int | None, shared: Shared) -> None:
    """Write the recordings of any input as one manifest.

    Paths are absolute. Each file's size and time of change are listed too, so the manifest
    changes whenever the audio does. With --folds, a recordist's recordings of a species stay together.

    \b
    Example:
      birdhmm list songs/ --folds 3 -o songs.csv
    """
    from birdhmm.eval.folds import in_one_fold, with_folds
    from birdhmm.io.inputs.listing import list_carried, present
    from birdhmm.io.tables.manifest import with_file_stamp, write_manifest

    recordings = present(list_carried(inputs, shared.selection))
    shared.check_output(output, inputs, recordings)
    if folds and (names := in_one_fold(recordings := with_folds(recordings, folds))):
        log.warning("all in one fold, and so cannot be both trained and tested: %s", ", ".join(names))
    write_manifest(output, [with_file_stamp(item) for item in recordings])
