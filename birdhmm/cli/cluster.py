from pathlib import Path

import click

from birdhmm.cli.options import BATCH, SELECTION, SETTINGS, Shared, output_file, paths, shared_options


@click.command("cluster")
@paths("archives", "TRACKS...")
@output_file("clusters archive")
@shared_options(*SETTINGS, *SELECTION, "segments", *BATCH)
def command(archives: tuple[Path, ...], output: Path, shared: Shared) -> None:
    """Discover each species' syllable types.

    \b
    Example:
      birdhmm cluster tracks.h5 --where fold=1,2 -o clusters.h5
    """
    from birdhmm.io.archives.species import write_clusters
    from birdhmm.stages.training import cluster_all

    shared.check_output(output, archives)
    front_end = shared.continued(archives, "tracks")
    clusters = cluster_all(shared.stored(archives), front_end.settings, jobs=shared.jobs, shard=shared.shard)
    write_clusters(output, front_end, clusters)
