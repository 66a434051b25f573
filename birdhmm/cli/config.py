from pathlib import Path

import click

from birdhmm.cli.options import PATH, SETTINGS, Shared, output_table, shared_options


@click.command("config")
@click.argument("archive", type=PATH, required=False)
@output_table
@click.option("--sections", metavar="A,B", help="Print these sections alone.")
@shared_options(*SETTINGS)
def command(archive: Path | None, output: Path | None, sections: str | None, shared: Shared) -> None:
    """Print the settings in force, or those of an archive.

    \b
    Example:
      birdhmm config --config paper --set hmm.states=10 -o mine.yaml
      birdhmm config model.h5
    """
    from birdhmm.io.archives.common import read_settings
    from birdhmm.io.output.files import write_text

    shared.check_output(output, [archive] if archive else [])
    settings = shared.settings(read_settings(archive) if archive else None)
    write_text(output, settings.to_yaml(sections.split(",") if sections else None))
