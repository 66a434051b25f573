"""The review command, which serves the browser app until it is stopped."""

import logging
import os
import sys
from pathlib import Path

import click

from birdhmm.cli.options import PATH, Shared, paths, shared_options
from birdhmm.core.errors import UsageError

log = logging.getLogger(__name__)


@click.command("review")
@paths("sources", "[MODEL] RESULTS")
@click.option("--output", "-o", type=PATH, required=True, help="The table of verdicts. One that exists is continued.")
@click.option("--port", type=click.IntRange(0, 65535), help="On this computer.  [default: 8765, or any that is free]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option(
    "--audio",
    type=PATH,
    multiple=True,
    metavar="INPUT",
    help="Retrain: what to decode again.  [default: the recordings in RESULTS]",
)
@shared_options("overrides", "jobs")
def review_command(
    sources: tuple[Path, ...],
    output: Path,
    port: int | None,
    no_browser: bool,
    audio: tuple[Path, ...],
    shared: Shared,
) -> None:
    """Check candidates by ear, in a browser.

    RESULTS is a table from decode --events, or types from discover. With the MODEL that made it, the app
    shows what matched, and can retrain; --set and --jobs are for that. Each verdict is saved at once.
    Stop with Ctrl-C, and run the same command to carry on.

    \b
    Example:
      birdhmm review model.h5 events.csv -o verdicts.csv
      birdhmm review types.csv -o verdicts.csv
    """
    from birdhmm.io.output.files import check_output
    from birdhmm.io.output.ownership import archive_kind
    from birdhmm.io.paths import ARCHIVE_SUFFIXES, AUDIO_SUFFIXES
    from birdhmm.review.candidates import Candidates
    from birdhmm.review.retraining import Plan
    from birdhmm.review.server import listen
    from birdhmm.review.session import Session

    models = [path for path in sources if path.suffix.lower() in ARCHIVE_SUFFIXES or archive_kind(path)]
    if len(models) > 1 or len(sources) != len(models) + 1:
        raise UsageError("give one table of results, and one model at most: review [MODEL] RESULTS")
    model, results = next(iter(models), None), next(path for path in sources if path not in models)
    if model and archive_kind(model) not in ("model", "hmms"):
        shared.front_end_of([model], "model")  # raises the error that says what the file is
    if shared.overrides:
        shared.settings()  # a misspelt setting is named now, and not after an hour's work
    if absent := [path for path in audio if not path.exists()]:
        raise UsageError(f"{absent[0]}: no such file or folder")
    if output.suffix.lower() in AUDIO_SUFFIXES | ARCHIVE_SUFFIXES:
        raise UsageError(f"{output}: verdicts are a table; name it as in verdicts.csv")
    check_output(output, [*sources, *audio])
    jobs = [f"--jobs={shared.jobs}"] if shared.jobs else []
    settings = [f"--set={text}" for text in shared.overrides]
    session = Session(Plan(model, output, Candidates(results), audio, [*jobs, *settings], jobs))
    server, address = listen(session, port)
    try:
        if session.judging and session.judging.table.path != results:
            log.info("carrying on with %s, from retraining", session.judging.table.path)
        if session.store.verdicts:
            log.info("%s has %d verdicts so far", output, len(session.store.verdicts))
        log.info("open this address in a browser, and stop with Ctrl-C:")
        click.echo(address)
        _open_browser(address, server.port, wanted=not no_browser)
        server.serve_forever()
    finally:
        server.server_close()
        session.stop_retraining()
    with session.lock:  # so that a verdict on its way to the disk gets there
        log.info("%s: %d verdicts; the same command carries on", output, len(session.store.verdicts))
        if session.judging and session.judging.table.path != results:
            log.info("the retrained model's events are in %s; give that to history", session.judging.table.path)


def _open_browser(address: str, port: int, *, wanted: bool) -> None:
    """Open the address on a desktop, or say how to reach it from another computer."""
    import socket
    import threading
    import webbrowser

    if os.environ.get("SSH_CONNECTION") or os.environ.get("SLURM_JOB_ID"):
        log.info("first, on your own computer: ssh -N -L %d:127.0.0.1:%d %s", port, port, socket.gethostname())
    elif wanted and (sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
