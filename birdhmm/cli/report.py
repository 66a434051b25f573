from pathlib import Path

import click

from birdhmm.cli.options import Shared, output_file, paths, shared_options
from birdhmm.core.errors import UsageError


@click.command("report")
@paths("sources", "[MODEL] [RESULTS...]")
@output_file("HTML page", kind="report")
@click.option("--best", type=click.IntRange(1, 40), default=3, show_default=True, help="Detections of each species.")
@shared_options("where", "channel", "jobs")
def command(sources: tuple[Path, ...], output: Path, best: int, shared: Shared) -> None:
    """Write one HTML page to look at and listen to.

    A model alone gives its catalogue of syllables. Results of decode give the species, their activity
    and their best detections; with the model too, each is shown beside the syllable that it resembles.
    The page holds excerpts of the audio.

    \b
    Example:
      birdhmm report model.h5 -o syllables.html
      birdhmm report model.h5 events.csv -o season.html
    """
    from birdhmm.io.archives.common import is_archive
    from birdhmm.io.archives.models import read_whole_model
    from birdhmm.io.output.files import write_text
    from birdhmm.io.tables.results import read_detections
    from birdhmm.stages.reporting import model_report, results_report

    shared.check_output(output, sources)
    models = [path for path in sources if is_archive(path)]
    tables = [path for path in sources if path not in models]
    if len(models) > 1 or (shared.where and not tables):
        raise UsageError("give one model at most" if len(models) > 1 else "--where chooses rows of results")
    front_end = shared.continued(models, "model") if models else shared.new_front_end()
    model = read_whole_model(models[0]) if models else None
    if model and not tables:
        page = model_report(f"Syllables of {models[0].name}", model, front_end.settings, jobs=shared.jobs)
    else:
        rows = (found for table in tables for found in read_detections(table, shared.selection))
        title = f"Detections in {tables[0].name}{' and others' * (len(tables) > 1)}"
        page = results_report(title, rows, model, front_end, best=best, jobs=shared.jobs)
    write_text(output, page)
