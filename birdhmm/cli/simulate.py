from pathlib import Path
from typing import Any

import click

from birdhmm.cli.options import PATH, SELECTION, Number, Shared, output_file, shared_options
from birdhmm.core.errors import UsageError

_SONG = ("species", "recordings", "syllables", "pitch", "variation", "echo", "snr_db")
_MIXING = ("mixtures", "sources", "parts", "sequence", "level_db", "spread_db", "range_db", "where", "label_column")


@click.command("simulate", context_settings={"show_default": True})
@click.argument("inputs", nargs=-1, type=PATH, metavar="[INPUT...]")
@output_file("folder", kind="simulate")
@click.option("--seconds", type=Number(1, 600), help="Length of a file, or of each part.  [default: song 8, others 5]")
@click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same files.")
@click.option("--sounds", is_flag=True, help="Make clips of bird, cricket, dog, wind and rain.")
@click.option("--recordings", type=click.IntRange(1, 1000), default=6, help="Files of each species or class.")
@click.option("--species", type=click.IntRange(1, 1000), default=6, help="Song: how many species.")
@click.option("--syllables", type=click.IntRange(1, 100), default=4, help="Song: syllable types of each species.")
@click.option(
    "--pitch", type=Number(0.05, 1.5), default=1.0, help="Song: 0.1 gives voices as low as doves', and slower."
)
@click.option("--variation", type=Number(0, 0.1), default=0.03, help="Song: spread of pitch between birds.")
@click.option("--echo", type=Number(0, 2), default=0.15, help="Song: amplitude of the echo beside the direct sound.")
@click.option("--snr-db", type=Number(-30, 100), default=15.0, help="Song: the loudest syllables over the noise.")
@click.option("--mixtures", type=click.IntRange(1, 100_000), default=30, help="Mixing: how many files.")
@click.option("--sources", default="1,2,3", help="Mixing: numbers of sources, taken in turn.")
@click.option("--parts", type=click.IntRange(1, 100), default=1, help="Mixing: each part adds or removes a source.")
@click.option("--sequence", metavar="A,B,C", help="Mixing: these classes enter one after another.")
@click.option("--level-db", type=Number(-120, 0), default=-26.0, help="Mixing: RMS level of each source.")
@click.option("--spread-db", type=Number(0, 60), default=0.0, help="Mixing: sources differ in level by up to this.")
@click.option("--range-db", type=Number(0, 100), default=0.0, help="Mixing: each file is quieter by up to this.")
@shared_options(*SELECTION)
def command(
    inputs: tuple[Path, ...], output: Path, seconds: float | None, seed: int, sounds: bool, shared: Shared, **given: Any
) -> None:
    """Make synthetic song or sounds, or mix clips.

    Without INPUT, writes a folder of WAV files for each species or class. With clips labelled by
    class as INPUT, writes mixtures of them. manifest.csv holds the truth for each file, and
    syllables.csv or activity.csv the truth over time.

    \b
    Example:
      birdhmm simulate --species 10 -o song/
      birdhmm simulate --sounds -o sounds/
      birdhmm simulate sounds/manifest.csv --where split=test --mixtures 300 -o mixtures/
    """
    from birdhmm.io.inputs.listing import list_inputs, present
    from birdhmm.io.output.files import replacing_folder
    from birdhmm.sources.mixtures import Levels
    from birdhmm.stages.simulation import MixPlan, SongPlan, write_mixtures, write_song, write_sounds
    from birdhmm.stages.sources import read_clips

    _refuse_others("mixing" if inputs else "--sounds" if sounds else "song")
    if not inputs:
        with replacing_folder(output) as folder:
            if sounds:
                write_sounds(folder, recordings=given["recordings"], duration_s=seconds or 5, seed=seed)
            else:
                write_song(folder, SongPlan(duration_s=seconds or 8, seed=seed, **{key: given[key] for key in _SONG}))
        return
    sizes = [click.IntRange(1).convert(size, None, None) for size in given["sources"].split(",")]
    sequence = given["sequence"].split(",") if given["sequence"] else []
    levels = Levels(given["level_db"], given["spread_db"], given["range_db"])
    plan = MixPlan(given["mixtures"], sizes, given["parts"], sequence, seconds or 5, levels, seed)
    recordings = present(list_inputs(inputs, shared.selection, labelled=True, species=False), require_all=True)
    used = [*inputs, *(Path(recording.path) for recording in recordings)]
    if any(path.resolve().is_relative_to(output.resolve()) for path in used):
        raise UsageError(f"{output}: the output folder also holds an input; choose another")
    with replacing_folder(output) as folder:
        write_mixtures(folder, read_clips(recordings, shared.settings().audio), plan)


def _refuse_others(mode: str) -> None:
    own = {"song": _SONG, "--sounds": ("sounds", "recordings"), "mixing": _MIXING}[mode]
    for name in ("sounds", *_SONG, *_MIXING):
        if (
            name not in own
            and click.get_current_context().get_parameter_source(name) != click.core.ParameterSource.DEFAULT
        ):
            raise UsageError(f"--{name.replace('_', '-')} does not apply to {mode}")
