"""The history command: detections by site and day, with the effort recorded."""

from pathlib import Path

import click

from birdhmm.cli.options import (
    Shared,
    clock_shift,
    masking_sources,
    output_option,
    paths,
    shared_options,
    verdicts_files,
)
from birdhmm.core.errors import UsageError


@click.command("history")
@paths("tables", "EVENTS...")
@output_option("A .csv or .xlsx file; or a folder, for a matrix of each species.  [default: standard output]")
@click.option(
    "--by",
    type=click.Choice(["day", "hour", "week"]),
    default="day",
    show_default=True,
    help="The period of a row. Weeks begin on Monday.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["long", "unmarked"]),
    default="long",
    show_default=True,
    help="A row for each site, period and species; or the wide matrix of R's unmarked.",
)
@verdicts_files
@click.option("--verified-only", is_flag=True, help="Count only the detections that a verdict confirms.")
@click.option("--species", multiple=True, metavar="NAME", help="List this species alone; repeat for more.")
@masking_sources
@clock_shift
@shared_options("where", "jobs")
def history_command(
    tables: tuple[Path, ...],
    output: Path | None,
    by: str,
    form: str,
    verdicts: tuple[Path, ...],
    verified_only: bool,
    species: tuple[str, ...],
    masked_by: str,
    shift_hours: float,
    shared: Shared,
) -> None:
    """Count detections by site and day, with the effort recorded.

    EVENTS are tables from decode --events, made with one model. Add tables from enumerate for the time
    masked by rain or wind. present is 1, 0, or empty where nothing was recorded. The site is the
    manifest's, or else the recording's folder. --where 'confidence>0.2' takes the place of the model's
    threshold.

    \b
    Example:
      birdhmm history events.csv -o history.csv
      birdhmm history events.csv --verdicts verdicts.csv --verified-only -o checked.csv
      birdhmm history events.csv --by week --species wren --format unmarked -o wren.csv
    """
    from birdhmm.io.output.names import is_folder
    from birdhmm.io.tables.verdict_index import read_all_verdicts
    from birdhmm.io.tables.workbook import is_workbook
    from birdhmm.stages.history import make_history, write_history, write_unmarked

    if verified_only and not verdicts:
        raise UsageError("--verified-only needs --verdicts FILE")
    if form == "unmarked" and output and is_workbook(output):
        raise UsageError(f"{output}: unmarked reads CSV; end the name in .csv")
    if not (folder := form == "unmarked" and is_folder(output)):
        shared.check_output(output, [*tables, *verdicts])
    history = make_history(
        tables,
        shared.selection,
        read_all_verdicts(verdicts),
        by=by,
        verified_only=verified_only,
        species=species,
        masking=masked_by.split(","),
        shift_hours=shift_hours,
        jobs=shared.jobs,
    )
    if form == "unmarked":
        write_unmarked(output, history, folder=folder)
    else:
        write_history(output, history)
