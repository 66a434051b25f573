"""Commands that run training one step at a time, so that each step can be a batch job in shards."""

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
    output_table,
    paths,
    shared_options,
)


@click.command("detect")
@paths("inputs", "INPUT...")
@output_file("peaks archive")
@shared_options(*SETTINGS, *SELECTION, "labels_from", "channel", "detector", *BATCH)
def detect_command(inputs: tuple[Path, ...], output: Path, shared: Shared) -> None:
    """Detect spectral peaks in each frame of the audio.

    INPUT is any mix of audio files, folders, CSV manifests and Kaldi data directories.

    \b
    Example:
      birdhmm detect songs.csv --config paper -o peaks.h5
    """
    from birdhmm.io.inputs.listing import list_to_store, present
    from birdhmm.stages.front_end import detect_all

    front_end = shared.new_front_end()
    recordings = present(shared.shard.of(list_to_store(inputs, shared.selection)))
    shared.check_output(output, inputs, recordings)
    detect_all(recordings, front_end, output, jobs=shared.jobs)


@click.command("track")
@paths("archives", "PEAKS...")
@output_file("tracks archive")
@shared_options(*SETTINGS, *SELECTION, *BATCH)
def track_command(archives: tuple[Path, ...], output: Path, shared: Shared) -> None:
    """Link peaks into frequency tracks.

    \b
    Example:
      birdhmm track peaks.h5 --set track.max_drop_db=25 -o tracks.h5
    """
    from birdhmm.io.archives.tracks import list_stored
    from birdhmm.io.output.ownership import claim_from, claiming
    from birdhmm.stages.front_end import link_all

    shared.check_output(output, archives)
    front_end = shared.front_end_of(archives, "peaks")
    stored = shared.shard.of(list_stored(archives, "peaks", shared.selection))
    with claiming(claim_from(archives)):
        link_all(stored, front_end, output, jobs=shared.jobs)


@click.command("cluster")
@paths("archives", "TRACKS...")
@output_file("clusters archive")
@shared_options(*SETTINGS, *SELECTION, "segments", *BATCH)
def cluster_command(archives: tuple[Path, ...], output: Path, shared: Shared) -> None:
    """Cluster each species' tracks into syllable types.

    \b
    Example:
      birdhmm cluster tracks.h5 --where fold=1,2 -o clusters.h5
    """
    from birdhmm.io.archives.species import write_clusters
    from birdhmm.stages.training import cluster_all

    shared.check_output(output, archives)
    front_end = shared.front_end_of(archives, "tracks")
    clusters = cluster_all(shared.segments_in(archives), front_end.settings, jobs=shared.jobs, shard=shared.shard)
    write_clusters(output, front_end, clusters)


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
def train_hmm_command(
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
    front_end = shared.front_end_of(archives, "tracks")
    if cluster_archives:
        made = read_front_end(cluster_archives, "clusters")
        require_same_front_end(made, front_end, KINDS["tracks"].fixed, ours=cluster_archives[0], theirs=archives[0])
        front_end = front_end.with_sections(cluster=made.settings.cluster)
        clusters = read_clusters(cluster_archives)
    else:
        front_end = replace(front_end, settings=front_end.settings.with_values("syllables", count=0))
        clusters = None
    segments = shared.segments_in(archives)
    model = train_all(segments, clusters, front_end.settings, engine=expectations, jobs=shared.jobs, shard=shared.shard)
    write_model(output, front_end, model)


@click.command("calibrate")
@click.argument("model", type=PATH)
@paths("archives", "TRACKS...")
@output_file("calibrated model", kind="model")
@shared_options(*SETTINGS, *SELECTION, "segments", "jobs")
def calibrate_command(model: Path, archives: tuple[Path, ...], output: Path, shared: Shared) -> None:
    """Train the matcher and note classifier, and calibrate confidence.

    MODEL comes from train-hmm, with its shards merged. Give the tracks that it was trained on;
    recordings labelled background are negative examples. The audio is read again, to simulate
    distant copies of it.

    \b
    Example:
      birdhmm calibrate hmms.h5 tracks.h5 --where fold=1,2 -o model.h5
    """
    from birdhmm.io.archives.common import KINDS, read_front_end, require_same_front_end
    from birdhmm.io.archives.models import read_whole_model, write_model
    from birdhmm.stages.calibration import calibrate

    shared.check_output(output, [model, *archives])
    front_end = shared.front_end_of([model], "model")
    made = read_front_end(archives, "tracks")
    require_same_front_end(made, front_end, KINDS["tracks"].fixed, ours=archives[0], theirs=model)
    hmms = read_whole_model(model)
    write_model(output, front_end, calibrate(hmms, shared.segments_in(archives), front_end, jobs=shared.jobs))


@click.command("merge")
@paths("parts", "PART...")
@output_table
@click.option("--partial", is_flag=True, help="Join these shards although others are missing.")
@click.option("--hmms-only", is_flag=True, help="Join calibrated models without their calibrations.")
def merge_command(parts: tuple[Path, ...], output: Path | None, partial: bool, hmms_only: bool) -> None:
    """Join shards: archives of one kind, or result tables.

    Every shard must be there, and no recording or species may be in two parts.

    \b
    Example:
      birdhmm merge hmms.1.h5 hmms.2.h5 -o hmms.h5
    """
    from birdhmm.io.output.files import check_output
    from birdhmm.io.output.ownership import archive_kind, claiming, current_claim
    from birdhmm.stages.merging import merge_parts

    kind = archive_kind(parts[0]) or "merge"
    with claiming(replace(current_claim(), kind="hmms" if kind == "model" and len(parts) > 1 else kind)):
        check_output(output, parts)
        merge_parts(parts, output, partial=partial, hmms_only=hmms_only)
