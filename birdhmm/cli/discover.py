"""The command that starts from no labels at all."""

import logging
from pathlib import Path

import click

from birdhmm.cli.options import SETTINGS, Shared, output_file, paths, shared_options

log = logging.getLogger(__name__)


@click.command("discover")
@paths("inputs", "INPUT...")
@output_file("table of types", kind="discover")
@shared_options(*SETTINGS, "where", "channel", "jobs")
def discover_command(inputs: tuple[Path, ...], output: Path, shared: Shared) -> None:
    """Group the songs and calls of unlabelled audio into types.

    Writes a row for each song or call. Types are numbered by rank, with the most often and most
    closely repeated first. Name them with review, and train on its verdicts.

    \b
    Example:
      birdhmm discover season/ -o types.csv
      birdhmm review types.csv -o verdicts.csv
    """
    from birdhmm.core.recording import distinct_audio
    from birdhmm.io.inputs.listing import list_inputs, present
    from birdhmm.stages.discovering import discover_types

    front_end = shared.new_front_end()
    recordings = present(distinct_audio(list_inputs(inputs, shared.selection)))
    shared.check_output(output, inputs, recordings)
    sounds, types = discover_types(recordings, front_end, output, jobs=shared.jobs)
    log.info("%s: %d songs and calls, and %d types", output, sounds, types)
