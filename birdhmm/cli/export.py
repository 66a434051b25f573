from pathlib import Path

import click

from birdhmm.cli.options import Shared, output_option, paths, shared_options
from birdhmm.core.errors import UsageError

_FORMATS = {
    "tracks": ("csv", "raven", "audacity", "htk"),
    "clusters": ("csv", "raven", "audacity"),
    "model": ("htk",),
    "results": ("raven", "audacity"),
}
_BY_SUFFIX = {".csv": "csv", ".txt": "raven", ".htk": "htk", ".mmf": "htk"}


@click.command("export")
@paths("sources", "FILE...")
@output_option("A file; or a folder, for Raven or Audacity files of each recording.")
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS["tracks"]),
    help="[default: by the name: .csv, .txt for raven, .htk, .mmf]",
)
@shared_options("where", "segments")
def command(sources: tuple[Path, ...], output: Path | None, form: str | None, shared: Shared) -> None:
    """Write results, tracks, syllables or HMMs for other tools.

    \b
    results of decode    raven, audacity
    a tracks archive     csv (one row a frame), raven, audacity, htk
    a clusters archive   csv (one row a track), raven, audacity
    a model              htk (its HMMs alone)

    \b
    Example:
      birdhmm export events.csv -o events.selections.txt
      birdhmm export events.csv --format audacity -o labels/
      birdhmm export tracks.h5 -o tracks.csv
    """
    from birdhmm.io.archives.common import is_archive, kind_of, read_front_end
    from birdhmm.io.archives.models import read_model
    from birdhmm.io.archives.species import read_clusters
    from birdhmm.io.htk import write_features, write_macros
    from birdhmm.io.tables.results import write_track_table
    from birdhmm.stages import exporting

    kind = kind_of(sources[0], "tracks", "clusters", "model") if is_archive(sources[0]) else "results"
    form = form or _BY_SUFFIX.get(output.suffix.lower() if output else "", _FORMATS[kind][0])
    if form not in _FORMATS[kind]:
        raise UsageError(
            f"{sources[0]}: the formats for {kind} are {', '.join(_FORMATS[kind])}; choose one with --format"
        )
    if (shared.segments and kind != "tracks") or (shared.where and kind == "model"):
        raise UsageError(f"--{'segments' if shared.segments else 'where'} does not apply to {kind}")
    if form in ("csv", "htk") or not exporting.is_folder(output):
        shared.check_output(output, sources)
    raven = form == "raven"
    if kind == "results":
        exporting.write_boxes(output, exporting.result_boxes(sources, shared.selection), raven=raven)
    elif kind == "model":
        write_macros(output, read_model(sources).species)
    elif kind == "clusters" and form == "csv":
        exporting.write_syllable_table(output, read_clusters(sources), shared.selection)
    elif kind == "clusters":
        channel = read_front_end(sources, kind).settings.audio.channel
        exporting.write_boxes(
            output, exporting.syllable_boxes(read_clusters(sources), shared.selection, channel), raven=raven
        )
    else:
        front_end = read_front_end(sources, "tracks")
        items, detect = shared.tracks(sources, front_end), front_end.settings.detect
        if form == "csv":
            write_track_table(output, items, detect)
        elif form != "htk":
            exporting.write_boxes(
                output, exporting.track_boxes(items, detect, front_end.settings.audio.channel), raven=raven
            )
        elif output:
            write_features(output, items, hop_s=detect.hop_s)
        else:
            raise UsageError("HTK features are binary, and need -o FILE")
