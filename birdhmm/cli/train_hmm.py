from dataclasses import replace
from pathlib import Path

import click

from birdhmm.cli.options import (
    BATCH,
    PATH,
    SELECTION,
    SETTINGS,
    Shared,
    engine_name,
    output_file,
    paths,
    shared_options,
)


@click.command("train-hmm")
@paths("archives", "TRACKS...")
@click.option(
    "--clusters",
    "cluster_archives",
    type=PATH,
    multiple=True,
    help="An archive from cluster; repeat for shards.",
)
@output_file("model", kind="hmms")
@engine_name
@shared_options(*SETTINGS, *SELECTION, "segments", *BATCH)
def command(
    archives: tuple[Path, ...], cluster_archives: tuple[Path, ...], output: Path, engine: str, shared: Shared
) -> None:
    """Train HMMs on tracks.

    With --clusters, each large cluster gets an HMM, and one more takes the remaining tracks.
    Without, each species gets a single HMM.

    \b
    Example:
      birdhmm train-hmm tracks.h5 --where fold=1,2 --clusters clusters.h5 -o hmms.h5
    """
    from birdhmm.hmm.baum_welch import load_engine
    from birdhmm.io.archives.common import KINDS, read_front_end, require_same_front_end
    from birdhmm.io.archives.models import write_model
    from birdhmm.io.archives.species import read_clusters
    from birdhmm.stages.training import train_all

    shared.check_output(output, [*archives, *cluster_archives])
    expectations = load_engine(engine)
    front_end = shared.continued(archives, "tracks")
    if cluster_archives:
        made = read_front_end(cluster_archives, "clusters")
        require_same_front_end(made, front_end, KINDS["tracks"].fixed, ours=cluster_archives[0], theirs=archives[0])
        front_end = front_end.with_sections(cluster=made.settings.cluster)
        clusters = read_clusters(cluster_archives)
    else:
        front_end = replace(front_end, settings=front_end.settings.with_values("syllables", count=0))
        clusters = None
    segments = shared.stored(archives)
    model = train_all(segments, clusters, front_end.settings, engine=expectations, jobs=shared.jobs, shard=shared.shard)
    write_model(output, front_end, model)
