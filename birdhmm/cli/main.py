"""The birdhmm command: its subcommands, its messages and its exit status."""

import gc
import io
import logging
import os
import signal
import sys
from typing import NoReturn

import click

from birdhmm import __version__
from birdhmm.cli import annotate, birds, data, discover, history, plot, results, review, score, sources, steps
from birdhmm.core.errors import InputError, UsageError

# Every command, under its heading in --help.
GROUPS: dict[str, tuple[click.Command, ...]] = {
    "Find birds": (birds.train_command, birds.decode_command, discover.discover_command),
    "Look at and check results": (
        review.review_command,
        history.history_command,
        results.report_command,
        plot.plot_command,
        score.score_command,
        results.export_command,
        results.info_command,
    ),
    "Transcribe song": (annotate.train_annotator_command, annotate.annotate_command),
    "Count sources": (sources.train_sources_command, sources.enumerate_command),
    "Train step by step (for batch jobs on a cluster)": (
        steps.detect_command,
        steps.track_command,
        steps.cluster_command,
        steps.train_hmm_command,
        steps.calibrate_command,
        steps.merge_command,
    ),
    "Prepare data and experiments": (
        data.list_command,
        data.fetch_command,
        data.simulate_command,
        data.subset_command,
        data.config_command,
        data.train_detector_command,
    ),
}
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_HELP_WIDTH = 100  # characters, at most
_GC_THRESHOLD = 200_000  # imports make many lasting objects, and arrays are freed without the collector
_LARGE_BYTES = 30_000_000
log = logging.getLogger("birdhmm")


class _GroupedHelp(click.Group):
    """Lists the commands under the headings of GROUPS, in place of one alphabetical list."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for heading, commands in GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl([(str(c.name).ljust(width), c.get_short_help_str(_HELP_WIDTH)) for c in commands])


def _print_code_digest(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from birdhmm.io.output.code_digest import code_digest

        click.echo(code_digest())
        context.exit()


@click.group(
    cls=_GroupedHelp,
    commands=[command for commands in GROUPS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": _HELP_WIDTH},
)
@click.version_option(__version__, prog_name="birdhmm")
@click.option(
    "--code-digest",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_code_digest,
    help="Show a digest of the installed code, by which recipes notice changes, and exit.",
)
def cli() -> None:
    """Name bird species in field recordings, with models trained on your own.

    \b
    Example, with a folder for each species inside songs/:
      birdhmm train songs/ -o model.h5
      birdhmm decode model.h5 new-recordings/ -o results.csv
    """


class _Messages(logging.Handler):
    """Prints each log record as one line on standard error, clear of any progress bar, and notes any error."""

    failed = False

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        self.failed |= record.levelno >= logging.ERROR
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in record.getMessage())
        tqdm.write(prefix + text, file=sys.stderr)


def run(arguments: list[str]) -> int:
    """Run one command in this process, and return its exit status.

    That is 0 if all was done, 1 if some or all inputs failed, 2 for wrong usage and 130 if it was interrupted.
    """
    messages = _Messages()
    log.addHandler(messages)
    log.setLevel(logging.INFO)
    try:
        cli.main(arguments, prog_name="birdhmm", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        log.error("%s", error.format_message())
        return 2
    except click.Abort:
        log.error("interrupted")
        return 130
    except InputError as error:
        if str(error):  # without a text, each cause has been named already
            log.error("%s", error)
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        log.error("%s%s", f"{error.filename}: " if error.filename else "", error.strerror or error)
    except MemoryError:
        log.error("out of memory; try fewer --jobs")
    finally:
        log.removeHandler(messages)
    return int(messages.failed)


def main() -> NoReturn:
    """The entry point of the birdhmm program."""
    # Work is shared out by --jobs alone. One thread each also keeps sums in one order, whatever the machine's size.
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a cancelled job tidies up too
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    gc.set_threshold(_GC_THRESHOLD)
    bytes(_LARGE_BYTES)  # once glibc has freed a block so large, it reuses smaller ones, and does not map each afresh
    status = run(sys.argv[1:])
    gc.freeze()  # spares a last, long collection
    sys.exit(status)
