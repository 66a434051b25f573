from dataclasses import replace
from pathlib import Path

import click

from birdhmm.cli.options import SELECTION, SETTINGS, Shared, output_file, paths, shared_options


@click.command("train-sources")
@paths("inputs", "INPUT...")
@output_file("source model", kind="sources")
@click.option(
    "--method",
    type=click.Choice(["network", "signature", "gmm"]),
    help="signature and gmm are the paper's methods A and B.  [default: network]",
)
@shared_options(*SETTINGS, *SELECTION, "channel", "jobs")
def command(inputs: tuple[Path, ...], output: Path, method: str | None, shared: Shared) -> None:
    """Learn classes of sound, for enumerate.

    INPUT is a folder that holds a folder for each class, or a manifest with path and class columns.
    Each clip should hold one class alone.

    \b
    Example:
      birdhmm train-sources sounds/ -o sources.h5
    """
    from birdhmm.io.archives.sources import write_sources
    from birdhmm.io.inputs.listing import list_inputs, present
    from birdhmm.stages.sources import train_sources

    settings = replace(
        shared, overrides=(*shared.overrides, *([f"sources.method={method}"] if method else []))
    ).settings()
    recordings = present(list_inputs(inputs, shared.selection, labelled=True, species=False), require_all=True)
    shared.check_output(output, inputs, recordings)
    write_sources(output, settings, train_sources(recordings, settings, jobs=shared.jobs))
