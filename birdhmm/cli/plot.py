"""The plot command, which chooses a figure by --kind or by the files given."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from birdhmm.cli.options import SETTINGS, Number, Shared, output_file, paths, shared_options, verdicts_files
from birdhmm.core.errors import InputError, UsageError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KINDS = (
    "tracks",
    "events",
    "dtw",
    "occupancy",
    "states",
    "matcher",
    "match",
    "confusions",
    "precision-recall",
    "curve",
    "sources",
    "transcription",
    "transitions",
)
_KIND_BY_ARCHIVE = {"tracks": "tracks", "clusters": "occupancy", "model": "states", "annotator": "transitions"}


@click.command("plot")
@paths("sources", "FILE...")
@output_file("picture (.png, .pdf, .svg or .jpg)", kind="plot")
@click.option("--kind", type=click.Choice(_KINDS), help="[default: what suits the file]")
@click.option("--recording", "name", metavar="TEXT", help="Draw the first recording whose path or id holds TEXT.")
@click.option("--species", help="The species for dtw, states, matcher and match  [default: the first], or of events.")
@click.option("--start", "start_s", type=Number(0), help="Seconds into the file.  [default: the busiest or best part]")
@click.option("--end", "end_s", type=Number(0), help="Seconds into the file.")
@verdicts_files
@shared_options(*SETTINGS, "where", "channel", "detector")
def plot_command(
    sources: tuple[Path, ...],
    output: Path,
    kind: str | None,
    name: str | None,
    species: str | None,
    start_s: float | None,
    end_s: float | None,
    verdicts: tuple[Path, ...],
    shared: Shared,
) -> None:
    """Draw a spectrogram with its tracks, events or syllables, or another figure.

    \b
    tracks            of audio or a tracks archive
    events            of events, notes or verdicts, and perhaps their audio file: boxes on its spectrogram
    dtw               partial matches of two tracks, from a tracks archive
    occupancy         cluster sizes, from a clusters archive
    states            a species' track HMMs, from a model
    matcher           the HMMs that the matcher has for a species, from a model
    match             of a model and its events: the HMM that matched the most confident one.
                      --species, --recording, --start and --end narrow the choice
    confusions        of a reference and results
    precision-recall  of a reference and results
    curve             of a recipe's curve.csv
    sources           of an audio file, then tables from enumerate or of the truth
    transcription     of tables from annotate or of marks, and perhaps their audio file: a row for each
    transitions       between syllable types, from an annotator or from such tables

    \b
    Example:
      birdhmm plot wren.wav --start 10 --end 14 -o wren.png
      birdhmm plot events.csv --recording 20240501_053000 -o dawn.png
      birdhmm plot model.h5 --species "Turdus merula" -o blackbird.png
      birdhmm plot model.h5 events.csv -o why.png
      birdhmm plot songs.csv results.csv --kind confusions -o confusions.png
      birdhmm plot syllables.csv marks.csv --recording song-07 -o song-07.png
    """
    from birdhmm.io.annotations.syllable_tables import holds_syllables
    from birdhmm.io.archives.common import is_archive, kind_of
    from birdhmm.io.output.files import picture_format, save_figure
    from birdhmm.stages.event_plotting import holds_events

    picture_format(output)
    shared.check_output(output, [*sources, *verdicts])
    if kind == "events" or (kind is None and not is_archive(sources[0]) and any(map(holds_events, sources))):
        save_figure(_events(sources, verdicts, species, name, start_s, end_s, shared), output)
        return
    if verdicts:
        raise UsageError("--verdicts goes with --kind events")
    if kind == "sources":
        from birdhmm.stages.plotting import plot_sources

        save_figure(plot_sources(sources[0], sources[1:], shared.settings().audio, start_s, end_s), output)
        return
    if kind is None and is_archive(sources[0]):
        held = kind_of(sources[0], *_KIND_BY_ARCHIVE)
        kind = _KIND_BY_ARCHIVE[held]
        kind = "match" if held == "model" and not is_archive(sources[-1]) else kind
    kind = kind or ("transcription" if any(map(holds_syllables, sources)) else "tracks")
    if kind in ("transcription", "transitions") or (kind == "confusions" and holds_syllables(sources[-1])):
        save_figure(_syllables(kind, sources, name, start_s, end_s, shared), output)
    elif kind == "tracks":
        save_figure(_tracks(sources, name, start_s, end_s, shared), output)
    elif kind == "match":
        save_figure(_match(sources, species, name, start_s, end_s, shared), output)
    else:
        save_figure(_other(kind, sources, species, shared), output)


def _events(
    sources: tuple[Path, ...],
    verdicts: tuple[Path, ...],
    species: str | None,
    name: str | None,
    start_s: float | None,
    end_s: float | None,
    shared: Shared,
) -> Figure:
    """The events of one recording, on its spectrogram."""
    from birdhmm.io.paths import AUDIO_SUFFIXES
    from birdhmm.io.tables.findings import read_findings
    from birdhmm.io.tables.verdict_index import read_all_verdicts
    from birdhmm.stages.event_plotting import plot_events

    audio = [path for path in sources if path.suffix.lower() in AUDIO_SUFFIXES]
    tables = [path for path in sources if path not in audio]
    if len(audio) > 1 or not tables or any(map(Path.is_dir, tables)):
        raise UsageError(
            "--kind events takes tables of results, and one audio file at most; --kind names other figures"
        )
    findings = read_findings(tables, shared.selection, read_all_verdicts(verdicts), notes=True)
    recording, settings = audio[0] if audio else None, shared.settings().audio
    return plot_events(findings, settings, audio=recording, name=name, species=species, start_s=start_s, end_s=end_s)


def _syllables(
    kind: str, sources: tuple[Path, ...], name: str | None, start_s: float | None, end_s: float | None, shared: Shared
) -> Figure:
    """The figures of transcribed song."""
    from birdhmm.report.plots.results import confusion_figure
    from birdhmm.report.plots.transcription import transitions_figure
    from birdhmm.stages.syllable_exporting import read_repertoire
    from birdhmm.stages.syllable_plotting import plot_transcription
    from birdhmm.stages.syllable_scoring import compare_transcripts, trials_of

    if kind == "transitions":
        return transitions_figure(read_repertoire(sources, shared.selection))
    if kind == "transcription":
        return plot_transcription(sources, shared.selection, shared.settings(), name=name, start_s=start_s, end_s=end_s)
    if len(sources) != 2:
        raise UsageError("--kind confusions takes a reference and a table of results")
    return confusion_figure(trials_of(compare_transcripts(sources[0], sources[1], shared.selection)[0]))


def _match(
    sources: tuple[Path, ...],
    species: str | None,
    name: str | None,
    start_s: float | None,
    end_s: float | None,
    shared: Shared,
) -> Figure:
    """The matcher's HMM over the most confident of the events that the options choose."""
    from birdhmm.core.labels import label_key
    from birdhmm.io.archives.models import read_whole_model
    from birdhmm.io.tables.results import read_detections
    from birdhmm.stages.match_plotting import plot_match

    if len(sources) != 2:
        raise UsageError("--kind match takes a model and a table of its events")
    chosen = (
        found
        for found in read_detections(sources[1], shared.selection)
        if label_key(species or found.species) == label_key(found.species) and (name or "") in found.path
        if found.end_s > (start_s or 0) and (end_s is None or found.start_s < end_s)
    )
    return plot_match(read_whole_model(sources[0]), shared.front_end_of(sources[:1], "model"), chosen)


def _tracks(
    sources: tuple[Path, ...], name: str | None, start_s: float | None, end_s: float | None, shared: Shared
) -> Figure:
    """A spectrogram with its frequency tracks, from audio or from a tracks archive."""
    from birdhmm.io.archives.common import is_archive
    from birdhmm.io.archives.tracks import list_stored, read_tracks
    from birdhmm.io.inputs.listing import list_inputs, present
    from birdhmm.stages.front_end import track_audio
    from birdhmm.stages.plotting import choose_recording, plot_tracks

    if is_archive(sources[0]):
        front_end = shared.front_end_of(sources, "tracks")
        stored = list_stored(sources, "tracks", shared.selection)
        tracked = read_tracks(stored[choose_recording([item.recording for item in stored], name)])
    else:
        front_end = shared.new_front_end()
        recordings = present(list_inputs(sources, shared.selection))
        tracked = track_audio(front_end, recordings[choose_recording(recordings, name)])
    return plot_tracks(tracked, front_end, start_s, end_s)


def _other(kind: str, sources: tuple[Path, ...], species: str | None, shared: Shared) -> Figure:
    """The kinds of figure that need no choice of recording or time."""
    from birdhmm.io.archives.models import read_model
    from birdhmm.io.archives.species import read_clusters
    from birdhmm.io.tables.results import read_decisions
    from birdhmm.report.plots.matches import matcher_figure
    from birdhmm.report.plots.results import confusion_figure
    from birdhmm.report.plots.syllables import occupancy_figure, states_figure
    from birdhmm.stages.match_plotting import matcher_of
    from birdhmm.stages.plotting import choose_species, plot_curve, plot_dtw, plot_precision_recall
    from birdhmm.stages.scoring import compare, read_references

    if kind == "dtw":
        front_end = shared.front_end_of(sources, "tracks")
        return plot_dtw(shared.tracks(sources, front_end), front_end.settings, species)
    if kind == "occupancy":
        if not (clusters := [entry for entry in read_clusters(sources) if len(entry.sizes)]):
            raise InputError(f"{sources[0]}: no clusters to draw")
        return occupancy_figure(clusters)
    if kind == "states":
        models = read_model(sources).species
        return states_figure(models[choose_species([model.species for model in models], species)])
    if kind == "matcher":
        model = read_model(sources)
        number = choose_species([entry.species for entry in model.species], species)
        settings = shared.front_end_of(sources, "model").settings.detect
        return matcher_figure(model.species[number].species, matcher_of(model).species[number], settings)
    if kind == "precision-recall" and len(sources) == 2:
        return plot_precision_recall(sources[0], sources[1], shared.selection)
    if kind == "confusions" and len(sources) == 2:
        references = read_references(sources[0], shared.selection)
        return confusion_figure(compare(references, read_decisions(sources[1]), count_missing=False).trials)
    if kind == "curve" and len(sources) == 1:
        return plot_curve(sources[0])
    raise UsageError(f"--kind {kind} takes {'one table' if kind == 'curve' else 'a reference and a table of results'}")
