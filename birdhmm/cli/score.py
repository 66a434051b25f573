"""The score command: results against a reference, or precision from verdicts."""

import json
from pathlib import Path

import click

from birdhmm.cli.options import PATH, SELECTION, Number, Shared, as_json, output_table, shared_options
from birdhmm.cli.text import events_text, sources_text, species_text, syllables_text, verdicts_text
from birdhmm.core.errors import InputError, UsageError

DEFAULT_PRECISION = 0.9


@click.command("score")
@click.argument("reference", type=PATH, metavar="(REFERENCE | VERDICTS)")
@click.argument("results", type=PATH, required=False)
@click.option("--count-missing", is_flag=True, help="Count reference recordings that have no result as no answer.")
@click.option(
    "--only-marked", is_flag=True, help="Events and syllables: leave out recordings or songs that have no mark."
)
@click.option("--against", type=PATH, help="Species: other results for the same recordings, to compare errors with.")
@click.option(
    "--segment", type=Number(0.01), default=1.0, show_default=True, help="Events and sources: seconds in a segment."
)
@click.option(
    "--precision",
    type=Number(0, 1, min_open=True, max_open=True),
    help=f"Verdicts: the precision that each threshold must give.  [default: {DEFAULT_PRECISION}]",
)
@as_json
@output_table
@shared_options(*SELECTION, "labels_from")
def score_command(
    reference: Path,
    results: Path | None,
    count_missing: bool,
    only_marked: bool,
    against: Path | None,
    segment: float,
    precision: float | None,
    as_json: bool,
    output: Path | None,
    shared: Shared,
) -> None:
    """Score results of decode, enumerate or annotate against a reference, or verdicts.

    REFERENCE is a manifest, a folder of labelled folders or a Kaldi data directory. Species are scored
    by best_guess. Events and sources are scored by file, and by segment if the reference has times: a
    table with start_s and end_s or, for events, a Raven or Audacity file or a folder of them. In such a
    folder or table, a recording with no mark is one without the birds. Average precision ranks
    by confidence, or by the columns of decode --all-scores; --json adds each precision-recall curve.

    Syllables are scored against marks in any form that train-annotator reads: by the edit distance
    between the sequences of labels, and by boundaries, confusions and the V-measure. --where
    'label!=x,z' leaves those labels out of both sides.

    VERDICTS from review give precision against confidence, and each species' threshold, from the random
    sample on RESULTS, or else on the results sampled last. -o writes them for decode --thresholds.

    \b
    Example:
      birdhmm score songs.csv results.csv
      birdhmm score dawn.Table.1.selections.txt events.csv
      birdhmm score marked/ syllables.csv
      birdhmm score verdicts.csv --precision 0.9 -o thresholds.csv
    """
    from birdhmm.io.annotations.syllable_tables import holds_syllables
    from birdhmm.io.inputs.retraining import is_verdict_table
    from birdhmm.io.output.files import write_text
    from birdhmm.io.tables.selection import Selection
    from birdhmm.io.tables.text import stream_table

    shared.check_output(output, [reference, *filter(None, [results, against])])
    if reference.is_file() and is_verdict_table(reference):
        if count_missing or only_marked or against or shared != Shared():
            raise UsageError("verdicts are scored with --precision, --json and -o alone")
        _score_verdicts(reference, results, precision or DEFAULT_PRECISION, as_json, output)
        return
    if not reference.exists():
        raise InputError(f"{reference}: no such file or folder")
    if results is None or precision:
        raise UsageError(
            f"{reference}: not verdicts from review, which have path, start_s, end_s, species and verdict; "
            + ("--precision needs them" if results else "score other results as: score REFERENCE RESULTS")
        )
    columns = stream_table(results)[0]  # events have a band, and the tables of enumerate have sources
    transcribed = holds_syllables(results)
    if against and (transcribed or "sources" in columns or "low_hz" in columns):
        raise UsageError("--against compares decisions for whole recordings, not events, sources or syllables")
    if transcribed:
        from birdhmm.stages.syllable_scoring import compare_transcripts, score_syllables

        compared, coverage = compare_transcripts(
            reference, results, shared.selection, count_missing=count_missing, only_marked=only_marked
        )
        report, text = score_syllables(compared) | coverage, syllables_text
    elif "low_hz" in columns:
        from birdhmm.stages.event_scoring import score_events

        report = score_events(
            reference,
            results,
            shared.selection,
            segment_s=segment,
            count_missing=count_missing,
            only_marked=only_marked,
        )
        text = events_text
    elif "sources" in columns:
        from birdhmm.io.tables.stretches import read_stretches
        from birdhmm.stages.source_scoring import read_source_reference, score_sources

        truth, found = read_source_reference(reference, shared.selection), read_stretches(results, Path(), Selection())
        report, text = score_sources(truth, found, segment_s=segment, count_missing=count_missing), sources_text
    else:
        from birdhmm.stages.scoring import score_species

        report = score_species(reference, results, shared.selection, against=against, count_missing=count_missing)
        text = species_text
    write_text(output, (json.dumps(report, indent=2) if as_json else text(report, count_missing)) + "\n")


def _score_verdicts(path: Path, results: Path | None, precision: float, as_json: bool, output: Path | None) -> None:
    from birdhmm.stages.verdict_scoring import score_verdicts, write_thresholds

    report = score_verdicts(path, results, precision=precision)
    if output:
        write_thresholds(output, report)
    click.echo(json.dumps(report, indent=2) if as_json else verdicts_text(report))
