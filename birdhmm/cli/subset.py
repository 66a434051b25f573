import re
from pathlib import Path

import click

from birdhmm.cli.options import SELECTION, Number, Shared, output_table, paths, shared_options
from birdhmm.core.errors import UsageError


@click.command("subset")
@paths("archives", "TRACKS...")
@output_table
@click.option("--per-species", type=click.IntRange(1), help="Keep each species' first recordings, by path.")
@click.option("--parts", metavar="A,B/N", help="Keep these of N equal parts of each recording's time.")
@click.option("--share", type=Number(0, 1, min_open=True), help="Keep this share of each one's detected signal.")
@click.option("--utterance", "utterance_s", type=Number(0.01), help="Cut utterances of so many seconds of tracks.")
@click.option(
    "--pauses", "pauses_db", type=Number(1, 200), help="Or cut out the tracks within so many dB of the loudest."
)
@shared_options(*SELECTION, "segments")
def command(
    archives: tuple[Path, ...],
    output: Path | None,
    per_species: int | None,
    parts: str | None,
    share: float | None,
    utterance_s: float | None,
    pauses_db: float | None,
    shared: Shared,
) -> None:
    """Write time splits or utterances as a manifest.

    Later stages take it as --segments. The options apply in the order shown.

    \b
    Example:
      birdhmm subset tracks.h5 --parts 1,2/3 -o train.csv
      birdhmm subset tracks.h5 --parts 3/3 --utterance 1 -o test.csv
    """
    from birdhmm.io.archives.common import read_front_end
    from birdhmm.io.tables.manifest import write_manifest
    from birdhmm.stages.subsets import SubsetPlan, make_subset

    if utterance_s and pauses_db:
        raise UsageError("choose --utterance or --pauses")
    plan = SubsetPlan(per_species, _parse_parts(parts) if parts else None, share, utterance_s, pauses_db)
    shared.check_output(output, archives)
    front_end = read_front_end(archives, "tracks")
    write_manifest(output, make_subset(shared.tracks(archives, front_end), plan, front_end.settings.detect))


def _parse_parts(text: str) -> tuple[tuple[int, ...], int]:
    if re.fullmatch(r"[1-9]\d{0,3}(,[1-9]\d{0,3})*/[1-9]\d{0,3}", text):
        *chosen, count = map(int, re.split("[,/]", text))
        if max(chosen) <= count:
            return tuple(sorted(set(chosen))), count
    raise UsageError(f"--parts {text}: write numbers from 1 to N, then /N, such as 1,2/3")
