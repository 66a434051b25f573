"""Commands that prepare data and experiments: list, fetch, simulate, subset, config and train-detector."""

import logging
import os
import re
from pathlib import Path
from typing import Any

import click

from birdhmm.cli.options import (
    PATH,
    SELECTION,
    SETTINGS,
    Number,
    Shared,
    output_file,
    output_table,
    paths,
    shared_options,
)
from birdhmm.core.errors import UsageError

log = logging.getLogger(__name__)
# The options of simulate that belong to synthetic song, and to mixing.
_SONG_OPTIONS = ("species", "recordings", "syllables", "pitch", "variation", "echo", "snr_db")
_MIXING_OPTIONS = (
    "mixtures",
    "sources",
    "parts",
    "sequence",
    "level_db",
    "spread_db",
    "range_db",
    "where",
    "label_column",
)
_SONG_S, _SOUND_S = 8, 5  # the defaults of simulate --seconds


@click.command("list")
@paths("inputs", "INPUT...")
@output_table
@click.option(
    "--folds", type=click.IntRange(2), help="If no fold column exists, split each species into so many folds."
)
@shared_options(*SELECTION, "labels_from")
def list_command(inputs: tuple[Path, ...], output: Path | None, folds: int | None, shared: Shared) -> None:
    """Write the recordings of any input as one manifest.

    Paths are absolute. Each file's size and time of change are listed too, so the manifest
    changes whenever the audio does. With --folds, a recordist's recordings of a species stay together.

    \b
    Example:
      birdhmm list songs/ --folds 3 -o songs.csv
    """
    from birdhmm.eval.folds import in_one_fold, with_folds
    from birdhmm.io.inputs.listing import list_to_store, present
    from birdhmm.io.tables.manifest import with_file_stamp, write_manifest

    recordings = present(list_to_store(inputs, shared.selection))
    shared.check_output(output, inputs, recordings)
    if folds and (names := in_one_fold(recordings := with_folds(recordings, folds))):
        log.warning("all in one fold, and so cannot be both trained and tested: %s", ", ".join(names))
    write_manifest(output, [with_file_stamp(item) for item in recordings])


@click.command("fetch", context_settings={"show_default": True})
@click.argument("listing", type=PATH, metavar="LIST")
@output_file("corpus folder", kind="fetch")
@click.option("--seconds", type=Number(1), default=60.0, help="How much of each recording to keep.")
@click.option("--pause", type=Number(0, 3600), default=1.0, envvar="XENO_CANTO_PAUSE", help="Seconds between requests.")
@click.option("--server", default="https://xeno-canto.org", envvar="XENO_CANTO_SERVER", help="Where the API is.")
def fetch_command(listing: Path, output: Path, seconds: float, pause: float, server: str) -> None:
    """Download recordings from xeno-canto, with their credits.

    LIST is a CSV table with recording_id and species columns. Put your key, from
    xeno-canto.org/account, in XENO_CANTO_API_KEY. Running the command again resumes it.

    \b
    Example:
      birdhmm fetch recipes/species30/recordings.csv -o species30/
    """
    from birdhmm.io.xeno_canto import KEY_VARIABLE, XenoCanto
    from birdhmm.stages.fetching import fetch_corpus

    client = XenoCanto(server, os.environ.get(KEY_VARIABLE, "").strip(), pause_s=pause)
    fetch_corpus(listing, output, client, max_s=seconds)


@click.command("simulate", context_settings={"show_default": True})
@click.argument("inputs", nargs=-1, type=PATH, metavar="[INPUT...]")
@output_file("folder", kind="simulate")
@click.option(
    "--seconds",
    type=Number(1, 600),
    help=f"Length of a file, or of each part.  [default: song {_SONG_S}, others {_SOUND_S}]",
)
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
def simulate_command(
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

    _refuse_options_of_other_modes("mixing" if inputs else "--sounds" if sounds else "song")
    if not inputs:
        with replacing_folder(output) as folder:
            if sounds:
                write_sounds(folder, recordings=given["recordings"], duration_s=seconds or _SOUND_S, seed=seed)
            else:
                write_song(
                    folder,
                    SongPlan(duration_s=seconds or _SONG_S, seed=seed, **{key: given[key] for key in _SONG_OPTIONS}),
                )
        return
    sizes = [click.IntRange(1).convert(size, None, None) for size in given["sources"].split(",")]
    sequence = given["sequence"].split(",") if given["sequence"] else []
    levels = Levels(given["level_db"], given["spread_db"], given["range_db"])
    plan = MixPlan(given["mixtures"], sizes, given["parts"], sequence, seconds or _SOUND_S, levels, seed)
    recordings = present(list_inputs(inputs, shared.selection, labelled=True, species=False), require_all=True)
    used = [*inputs, *(Path(recording.path) for recording in recordings)]
    if any(path.resolve().is_relative_to(output.resolve()) for path in used):
        raise UsageError(f"{output}: the output folder also holds an input; choose another")
    with replacing_folder(output) as folder:
        write_mixtures(folder, read_clips(recordings, shared.settings().audio), plan)


def _refuse_options_of_other_modes(mode: str) -> None:
    own = {"song": _SONG_OPTIONS, "--sounds": ("sounds", "recordings"), "mixing": _MIXING_OPTIONS}[mode]
    for name in ("sounds", *_SONG_OPTIONS, *_MIXING_OPTIONS):
        if (
            name not in own
            and click.get_current_context().get_parameter_source(name) != click.core.ParameterSource.DEFAULT
        ):
            raise UsageError(f"--{name.replace('_', '-')} does not apply to {mode}")


@click.command("subset")
@paths("archives", "TRACKS...")
@output_table
@click.option("--per-species", type=click.IntRange(1), help="Keep each species' first recordings, by path.")
@click.option("--parts", metavar="A,B/N", help="Keep these of N equal parts of each recording's time.")
@click.option("--share", type=Number(0, 1, min_open=True), help="Keep this share of each one's detected signal.")
@click.option("--utterance", "utterance_s", type=Number(0.01), help="Cut utterances of so many seconds of tracks.")
@click.option(
    "--pauses",
    "pauses_db",
    type=Number(1, 200),
    help="Or keep the pauses between tracks within so many dB of the loudest.",
)
@shared_options(*SELECTION, "segments")
def subset_command(
    archives: tuple[Path, ...],
    output: Path | None,
    per_species: int | None,
    parts: str | None,
    share: float | None,
    utterance_s: float | None,
    pauses_db: float | None,
    shared: Shared,
) -> None:
    """Write time splits or test utterances as a manifest.

    Later stages take it as --segments. The options apply in the order shown.

    \b
    Example:
      birdhmm subset tracks.h5 --parts 1,2/3 -o train.csv
      birdhmm subset tracks.h5 --parts 3/3 --utterance 1 -o test.csv
    """
    from birdhmm.eval.splits import SubsetPlan, make_subset
    from birdhmm.io.archives.common import read_front_end
    from birdhmm.io.tables.manifest import write_manifest

    if utterance_s and pauses_db:
        raise UsageError("choose --utterance or --pauses")
    plan = SubsetPlan(per_species, _parse_parts(parts) if parts else None, share, utterance_s, pauses_db)
    shared.check_output(output, archives)
    front_end = read_front_end(archives, "tracks")
    write_manifest(output, make_subset(shared.tracks(archives, front_end), plan, front_end.settings.detect))


def _parse_parts(text: str) -> tuple[tuple[int, ...], int]:
    """`1,2/3` as ((1, 2), 3)."""
    if re.fullmatch(r"[1-9]\d{0,3}(,[1-9]\d{0,3})*/[1-9]\d{0,3}", text):
        *chosen, count = map(int, re.split("[,/]", text))
        if max(chosen) <= count:
            return tuple(sorted(set(chosen))), count
    raise UsageError(f"--parts {text}: write numbers from 1 to N, then /N, such as 1,2/3")


@click.command("config")
@click.argument("archive", type=PATH, required=False)
@output_table
@click.option("--sections", metavar="A,B", help="Print these sections alone.")
@shared_options(*SETTINGS)
def config_command(archive: Path | None, output: Path | None, sections: str | None, shared: Shared) -> None:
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


@click.command("train-detector")
@output_file("detector archive")
@shared_options(*SETTINGS)
def train_detector_command(output: Path, shared: Shared) -> None:
    """Train the paper's sinusoid detector on simulated chirps.

    It starts from the paper's settings, and with them remakes the built-in detector. Other frame
    sizes need their own, which detect and train take as --detector.

    \b
    Example:
      birdhmm train-detector --set detect.frame_samples=512 --set detect.dft_size=1024 -o detector.h5
    """
    from birdhmm.core.config import load_settings
    from birdhmm.frontend.analysis import FrontEnd
    from birdhmm.frontend.detector_training import train_detector
    from birdhmm.io.archives.common import writing

    shared.check_output(output, [])
    settings = shared.settings(load_settings("paper"))
    with writing(output, "detector", FrontEnd(settings, train_detector(settings.detect, settings.detector_training))):
        pass  # every archive carries the detector, and this kind holds nothing else
