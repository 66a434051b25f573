"""Commands that look at and check results: report, export and info. plot and score have their own modules."""

import json
from pathlib import Path

import click

from birdhmm.cli.options import (
    PATH,
    Number,
    Shared,
    as_json,
    clock_shift,
    masking_sources,
    output_file,
    output_option,
    output_table,
    paths,
    shared_options,
    verdicts_files,
)
from birdhmm.cli.text import info_text
from birdhmm.core.errors import UsageError

# The formats that each kind of input can be exported in. The first is the default.
_EXPORT_FORMATS = {
    "tracks": ("csv", "raven", "audacity", "htk"),
    "clusters": ("csv", "raven", "audacity"),
    "model": ("htk",),
    "results": ("raven", "audacity", "xlsx", "clips"),
    "syllables": ("raven", "audacity", "textgrid", "csv", "htk", "transitions", "repertoire"),
    "annotator": ("transitions", "repertoire"),
}
_FORMAT_BY_SUFFIX = {
    ".csv": "csv",
    ".txt": "raven",
    ".xlsx": "xlsx",
    ".textgrid": "textgrid",
    **dict.fromkeys((".htk", ".mmf", ".lab", ".mlf"), "htk"),
}
_PAD_S = 1.0


@click.command("report")
@paths("sources", "[MODEL] [RESULTS...]")
@output_file("HTML page", kind="report")
@click.option(
    "--best", type=click.IntRange(1, 40), default=3, show_default=True, help="Detections to show of each species."
)
@verdicts_files
@masking_sources
@clock_shift
@shared_options("where", "channel", "jobs")
def report_command(
    sources: tuple[Path, ...],
    output: Path,
    best: int,
    verdicts: tuple[Path, ...],
    masked_by: str,
    shift_hours: float,
    shared: Shared,
) -> None:
    """Write an HTML page of spectrograms and audio excerpts.

    A model alone gives its catalogue of syllables. Results of decode give the species, a calendar of
    each site, activity by time of day, and the best detections; with the model too, each is shown beside
    the syllable that it resembles. Results of enumerate add the time masked by rain or wind. The page
    holds excerpts of the audio.

    \b
    Example:
      birdhmm report model.h5 -o syllables.html
      birdhmm report model.h5 events.csv -o season.html
    """
    from birdhmm.io.archives.common import is_archive
    from birdhmm.io.archives.models import read_whole_model
    from birdhmm.io.output.files import write_text
    from birdhmm.io.tables.verdict_index import read_all_verdicts
    from birdhmm.stages.report_summary import ReportedResults
    from birdhmm.stages.reporting import model_report, results_report

    shared.check_output(output, [*sources, *verdicts])
    models = [path for path in sources if is_archive(path)]
    tables = [path for path in sources if path not in models]
    if len(models) > 1:
        raise UsageError("give one model at most")
    if (shared.where or verdicts) and not tables:
        raise UsageError("--where chooses rows of results" if shared.where else "--verdicts go with results")
    front_end = shared.front_end_of(models, "model") if models else shared.new_front_end()
    model = read_whole_model(models[0]) if models else None
    if model and not tables:
        page = model_report(f"Syllables of {models[0].name}", model, front_end.settings, jobs=shared.jobs)
    else:
        results = ReportedResults(
            tables, shared.selection, read_all_verdicts(verdicts), masked_by.split(","), shift_hours
        )
        page = results_report(results, model, front_end, best=best, jobs=shared.jobs)
    write_text(output, page)


@click.command("export")
@paths("sources", "FILE...")
@output_option("A file; or a folder, for clips, or for an annotation file of each recording.")
@click.option(
    "--format",
    "form",
    type=click.Choice([*dict.fromkeys(name for names in _EXPORT_FORMATS.values() for name in names)]),
    help="[default: by the name: .csv, .txt for raven, .TextGrid, .htk, .mmf, .lab, .mlf, .xlsx]",
)
@click.option(
    "--pad", "pad_s", type=Number(0, 60), help=f"Seconds of audio on each side of a clip.  [default: {_PAD_S:g}]"
)
@verdicts_files
@shared_options("where", "segments", "jobs")
def export_command(
    sources: tuple[Path, ...],
    output: Path | None,
    form: str | None,
    pad_s: float | None,
    verdicts: tuple[Path, ...],
    shared: Shared,
) -> None:
    """Convert results, tracks or HMMs for Raven, Audacity, Praat, Excel or HTK, or cut clips.

    \b
    results or verdicts  raven, audacity, xlsx, clips (WAV files, in a folder for each species)
    a tracks archive     csv (one row a frame), raven, audacity, htk
    a clusters archive   csv (one row a track), raven, audacity
    a model              htk (its HMMs alone)
    syllables            raven, audacity, textgrid, csv (onset_s,offset_s,label), htk, transitions, repertoire
    an annotator         transitions, repertoire (of its training songs)

    \b
    Example:
      birdhmm export events.csv -o events.selections.txt
      birdhmm export events.csv --format audacity -o labels/
      birdhmm export events.csv --verdicts verdicts.csv -o events.xlsx
      birdhmm export events.csv --where 'confidence>0.8' --format clips -o clips/
      birdhmm export tracks.h5 -o tracks.csv
      birdhmm export syllables.csv --format textgrid -o textgrids/
      birdhmm export syllables.csv --format transitions -o transitions.csv
    """
    from birdhmm.io.annotations.syllable_tables import holds_syllables
    from birdhmm.io.archives.common import is_archive, kind_of, read_front_end
    from birdhmm.io.archives.models import read_model
    from birdhmm.io.archives.species import read_clusters
    from birdhmm.io.htk import write_features, write_macros
    from birdhmm.io.output.names import is_folder
    from birdhmm.io.tables.results import write_track_table
    from birdhmm.stages import exporting

    if is_archive(sources[0]):
        kind = kind_of(sources[0], "tracks", "clusters", "model", "annotator")
    else:
        kind = "syllables" if holds_syllables(sources[0]) else "results"
    suffix = output.suffix.lower() if output and kind != "annotator" else ""
    form = form or _FORMAT_BY_SUFFIX.get(suffix, _EXPORT_FORMATS[kind][0])
    if form not in _EXPORT_FORMATS[kind]:
        raise UsageError(
            f"{sources[0]}: the formats for {kind} are {', '.join(_EXPORT_FORMATS[kind])}; choose one with --format"
        )
    if (shared.segments and kind != "tracks") or (shared.where and kind == "model"):
        raise UsageError(f"--{'segments' if shared.segments else 'where'} does not apply to {kind}")
    if verdicts and kind != "results":
        raise UsageError(f"--verdicts does not apply to {kind}")
    if pad_s is not None and form != "clips":
        raise UsageError("--pad goes with --format clips")
    one_file = form in ("xlsx", "transitions", "repertoire") or (form in ("csv", "htk") and kind != "syllables")
    if one_file or not (form == "clips" or is_folder(output)):
        shared.check_output(output, [*sources, *verdicts])
    raven = form == "raven"
    if kind == "results":
        _export_results(sources, verdicts, output, form, _PAD_S if pad_s is None else pad_s, shared)
    elif kind in ("syllables", "annotator"):
        _export_syllables(sources, output, form, shared)
    elif kind == "model":
        write_macros(output, read_model(sources).species)
    elif kind == "clusters" and form == "csv":
        exporting.write_syllable_table(output, read_clusters(sources), shared.selection)
    elif kind == "clusters":
        channel = read_front_end(sources, kind).settings.audio.channel
        exporting.write_boxes(
            output, exporting.syllable_boxes(read_clusters(sources), shared.selection, channel), raven=raven
        )
    else:
        front_end = read_front_end(sources, "tracks")
        items, detect = shared.tracks(sources, front_end), front_end.settings.detect
        if form == "csv":
            write_track_table(output, items, detect)
        elif form != "htk":
            exporting.write_boxes(
                output, exporting.track_boxes(items, detect, front_end.settings.audio.channel), raven=raven
            )
        elif output:
            write_features(output, items, hop_s=detect.hop_s)
        else:
            raise UsageError("HTK features are binary, and need -o FILE")


def _export_results(
    tables: tuple[Path, ...], verdicts: tuple[Path, ...], output: Path | None, form: str, pad_s: float, shared: Shared
) -> None:
    """Export the rows that --where keeps, from tables of events, decisions, notes or verdicts."""
    from birdhmm.core.labels import UNKNOWN
    from birdhmm.io.tables.findings import read_findings
    from birdhmm.io.tables.verdict_index import read_all_verdicts
    from birdhmm.stages.clips import export_clips
    from birdhmm.stages.exporting import result_boxes, write_boxes
    from birdhmm.stages.workbooks import export_workbook

    selection = shared.selection
    kept = (row for row in read_findings(tables, selection, read_all_verdicts(verdicts), notes=True) if row.kept)
    if form in ("raven", "audacity"):
        write_boxes(output, result_boxes(kept), raven=form == "raven")
    elif output is None:
        raise UsageError("clips need -o FOLDER" if form == "clips" else "a workbook is binary, and needs -o FILE")
    elif form == "xlsx":
        export_workbook(output, tables, kept)
    else:  # a season has many unknown rows, so they get clips only if a condition asks for them
        asked = any(c.holds(UNKNOWN) and not c.negated for c in shared.selection.conditions if c.column == "species")
        export_clips(output, kept, pad_s=pad_s, unknown=asked, jobs=shared.jobs)


def _export_syllables(sources: tuple[Path, ...], output: Path | None, form: str, shared: Shared) -> None:
    """Export transcriptions, or the repertoire of those or of an annotator."""
    from birdhmm.stages import syllable_exporting as exporting

    if write := {"transitions": exporting.write_transitions, "repertoire": exporting.write_repertoire}.get(form):
        write(output, exporting.read_repertoire(sources, shared.selection))
    else:
        exporting.write_transcripts(output, exporting.marked_recordings(sources, shared.selection), form)


@click.command("info")
@click.argument("archive", type=PATH)
@as_json
@output_table
def info_command(archive: Path, as_json: bool, output: Path | None) -> None:
    """Show what an archive holds.

    \b
    Example:
      birdhmm info model.h5
    """
    from birdhmm.io.output.files import check_output, write_text
    from birdhmm.stages.summary import summarise

    check_output(output, [archive])
    facts = summarise(archive)
    write_text(output, (json.dumps(facts, indent=2) if as_json else info_text(**facts)) + "\n")
