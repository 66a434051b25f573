from dataclasses import replace
from pathlib import Path

import click

from birdhmm.cli.options import output_table, paths


@click.command("merge")
@paths("parts", "PART...")
@output_table
@click.option("--partial", is_flag=True, help="Join these shards although others are missing.")
@click.option("--hmms-only", is_flag=True, help="Join calibrated models without their calibrations.")
def command(parts: tuple[Path, ...], output: Path | None, partial: bool, hmms_only: bool) -> None:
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
