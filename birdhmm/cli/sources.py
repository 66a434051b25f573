"""Commands that count sources: train-sources and enumerate."""

from pathlib import Path

import click

from birdhmm.cli.options import (
    BATCH,
    PATH,
    SELECTION,
    SETTINGS,
    Shared,
    output_file,
    output_table,
    paths,
    shared_options,
)


@click.command("train-sources")
@paths("inputs", "INPUT...")
@output_file("source model", kind="sources")
@click.option(
    "--method",
    type=click.Choice(["network", "signature", "gmm"]),
    help="signature and gmm are the paper's methods A and B.  [default: network]",
)
@click.option("--background", type=PATH, multiple=True, help="Audio that holds none of the classes; may be repeated.")
@shared_options(*SETTINGS, *SELECTION, "channel", "jobs")
def train_sources_command(
    inputs: tuple[Path, ...], output: Path, method: str | None, background: tuple[Path, ...], shared: Shared
) -> None:
    """Train models of sound classes, for enumerate.

    INPUT is a folder that holds a folder for each class, or a manifest with path and class columns.
    Each clip should hold one class alone. With --background from your own sites, their usual noise is
    less often taken for a class.

    \b
    Example:
      birdhmm train-sources sounds/ -o sources.h5
      birdhmm train-sources sounds/ --background calm-nights/ -o sources.h5
    """
    from birdhmm.core.recording import distinct_audio
    from birdhmm.io.archives.sources import write_sources
    from birdhmm.io.inputs.listing import list_inputs, present
    from birdhmm.io.tables.selection import Selection
    from birdhmm.stages.sources import train_sources

    settings = shared.overriding("sources.method", method).settings()
    recordings = present(list_inputs(inputs, shared.selection, labelled=True, species=False), require_all=True)
    others = present(distinct_audio(list_inputs(background, Selection())), require_all=True) if background else []
    shared.check_output(output, [*inputs, *background], [*recordings, *others])
    write_sources(output, settings, train_sources(recordings, settings, background=others, jobs=shared.jobs))


@click.command("enumerate")
@click.argument("sources", type=PATH)
@paths("inputs", "INPUT...")
@output_table
@click.option("--per-file", is_flag=True, help="One row a file, in place of one for each stretch of time.")
@shared_options(*SETTINGS, "where", "channel", *BATCH)
def enumerate_command(
    sources: Path, inputs: tuple[Path, ...], output: Path | None, per_file: bool, shared: Shared
) -> None:
    """Count and name the sources that sound together, over time.

    SOURCES comes from train-sources. A sound that is none of its classes is called other. The default
    method also gives each source's confidence, in a column of its own.

    \b
    Example:
      birdhmm enumerate sources.h5 dawn.wav -o sources.csv
    """
    from birdhmm.core.recording import distinct_audio
    from birdhmm.io.archives.common import read_settings
    from birdhmm.io.archives.sources import read_sources
    from birdhmm.io.inputs.listing import list_inputs, present
    from birdhmm.io.tables.enumeration import write_enumeration
    from birdhmm.stages.sources import enumerate_all

    settings = shared.settings_after(read_settings(sources, "sources"), sources, "sources")
    recordings = present(shared.shard.of(distinct_audio(list_inputs(inputs, shared.selection))))
    shared.check_output(output, [sources, *inputs], recordings)
    model = read_sources(sources)
    found = enumerate_all(recordings, model, settings, per_file=per_file, jobs=shared.jobs)
    write_enumeration(output, model.rated, found)
