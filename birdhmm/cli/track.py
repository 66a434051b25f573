from pathlib import Path

import click

from birdhmm.cli.options import BATCH, SELECTION, SETTINGS, Shared, output_file, paths, shared_options


@click.command("track")
@paths("archives", "PEAKS...")
@output_file("tracks archive")
@shared_options(*SETTINGS, *SELECTION, *BATCH)
def command(archives: tuple[Path, ...], output: Path, shared: Shared) -> None:
    """Link peaks into frequency tracks.

    \b
    Example:
      birdhmm track peaks.h5 --set track.max_drop_db=25 -o tracks.h5
    """
    from birdhmm.io.archives.tracks import list_stored
    from birdhmm.io.output.ownership import claim_from, claiming
    from birdhmm.stages.front_end import link_all

    shared.check_output(output, archives)
    front_end = shared.continued(archives, "peaks")
    stored = shared.shard.of(list_stored(archives, "peaks", shared.selection))
    with claiming(claim_from(archives)):
        link_all(stored, front_end, output, jobs=shared.jobs)
