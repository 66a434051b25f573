import json
from collections.abc import Sequence
from pathlib import Path

import click

from birdhmm.cli.options import PATH, as_json, output_table
from birdhmm.cli.text import columns


@click.command("info")
@click.argument("archive", type=PATH)
@as_json
@output_table
def command(archive: Path, as_json: bool, output: Path | None) -> None:
    """Show what an archive holds.

    \b
    Example:
      birdhmm info model.h5
    """
    from birdhmm.io.output.files import check_output, write_text
    from birdhmm.stages.summary import summarise

    check_output(output, [archive])
    facts = summarise(archive)
    write_text(output, (json.dumps(facts, indent=2) if as_json else _text(**facts)) + "\n")


def _text(species: Sequence[dict[str, object]] = (), **facts: object) -> str:
    lines = [f"{name}: {value}" for name, value in facts.items()]
    if species:
        lines += [f"species: {sum(bool(row['species']) for row in species)}", ""]
        lines.append(columns(list(species[0]), [list(row.values()) for row in species]))
    return "\n".join(lines)
