"""Make a detection history from events, and write it as a long table or as the wide matrix of R's unmarked."""

import logging
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, product
from pathlib import Path

from birdhmm.core.errors import InputError, UsageError
from birdhmm.eval.effort import DAY_S, HOUR_S, WEEK_S, clock_datetime
from birdhmm.eval.history import History
from birdhmm.io.output.files import replacing_folder
from birdhmm.io.output.names import safe_names
from birdhmm.io.tables.best import TOP
from birdhmm.io.tables.findings import Finding, is_verdict_table, read_findings
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import stream_table, write_table
from birdhmm.io.tables.verdicts import Verdict
from birdhmm.io.tables.workbook import Sheet, is_workbook, write_workbook
from birdhmm.stages.masking import MASKING, split_tables
from birdhmm.stages.survey import CLOCK_TIMES, FILE_TIMES, SurveyBuilder

log = logging.getLogger(__name__)

PERIODS_S = {"day": DAY_S, "hour": HOUR_S, "week": WEEK_S}
HISTORY_COLUMNS = (
    *("site", "date", "species", "present", "recorded_s", "detections", "best_confidence", "verified"),
    *("unchecked", "masked_s"),
)
_MISSING = "NA"  # as R writes it


def make_history(
    tables: Sequence[Path],
    selection: Selection,
    verdicts: Sequence[Verdict] | None = None,
    *,
    by: str = "day",
    verified_only: bool = False,
    species: Sequence[str] = (),
    masking: Collection[str] = MASKING,
    shift_hours: float = 0.0,
    jobs: int | None = 1,
) -> History:
    """The history of tables from `decode --events`, with the masked time from any that are from `enumerate`.

    Recordings with no date are left out, with a logged error. Raises InputError if none has one.
    """
    events, masking_tables = split_tables(tables)
    _check(events, selection)
    builder = SurveyBuilder(selection)
    for finding in read_findings(events, selection, verdicts):
        builder.add(finding)
    surveyed = builder.build(
        species=species, masking_tables=masking_tables, masking=masking, shift_hours=shift_hours, jobs=jobs
    )
    if faults := surveyed.unmeasured:  # leaving them out would drop just the recordings that have detections
        raise InputError(
            f"{faults[0]}; the events have no recording_end_s, so the lengths of {len(faults)} such recordings are "
            "unknown: put the audio back or beside the table, or decode it again"
        )
    if surveyed.undated and not surveyed.survey.recorded:
        raise InputError(_no_date(surveyed.undated))
    if surveyed.undated:
        log.error("%s. The history leaves them out", _no_date(surveyed.undated))
    history = History(surveyed.survey, PERIODS_S[by], verified_only=verified_only)
    if not history.periods:
        raise selection.nothing_chosen() if selection.conditions else InputError(f"{events[0]}: no recordings")
    if not history.species:
        raise InputError("no row that was chosen names or guesses a species; name the one to list with --species")
    _warn(history, verified_only=verified_only, masked=bool(masking_tables))
    return history


def write_history(path: Path | None, history: History) -> None:
    """Write a row for each site, period and species, as CSV or, if the name says so, as an Excel workbook."""

    def rows() -> Iterator[Sequence[object]]:
        dates = {period: _date(history, period) for period in history.periods}
        for site, period in product(history.sites, history.periods):
            recorded_s, masked_s = _plain(history.recorded_s(site, period)), _plain(history.masked_s(site, period))
            for species in history.species:
                present, own = history.present(site, period, species), history.tally(site, period, species)
                counts = own.detections, own.best_confidence, own.verified, own.unchecked
                found = [None] * len(counts) if present is None else counts
                yield site, dates[period], species, present, recorded_s, *found, masked_s

    if path and is_workbook(path):
        write_workbook(path, [Sheet("History", HISTORY_COLUMNS, rows())])
    else:
        write_table(path, HISTORY_COLUMNS, rows())


def write_unmarked(path: Path | None, history: History, *, folder: bool) -> None:
    """Write the wide matrix of one species, or with `folder` a file of that kind for each species."""
    if path and folder:
        with replacing_folder(path) as new:
            for species, name in safe_names(history.species).items():
                write_table(new / f"{name}.csv", *_wide(history, species))
    elif len(history.species) > 1:
        raise UsageError(
            f"a matrix for unmarked is of one species, and there are {len(history.species)}; "
            "choose one with --species, or give -o a folder"
        )
    else:
        write_table(path, *_wide(history, history.species[0]))


def _wide(history: History, species: str) -> tuple[list[str], list[list[object]]]:
    """The columns and rows that csvToUMF reads: site, y.1 to y.J, and J columns for each observation covariate."""
    periods = history.periods
    starts = [clock_datetime(period * history.period_s) for period in periods]
    calendar: dict[str, Sequence[object]] = {
        "date": [_date(history, period) for period in periods],
        "day_of_year": [start.timetuple().tm_yday for start in starts],
    }
    if history.period_s < DAY_S:
        calendar["hour"] = [start.hour for start in starts]
    masked = any(history.masked_s(site, period) is not None for site, period in product(history.sites, periods))
    rows: list[list[object]] = []
    for site in history.sites:
        groups: list[Sequence[object]] = [
            [history.present(site, period, species) for period in periods],
            [_plain(history.recorded_s(site, period)) for period in periods],
            *calendar.values(),
            *([[_plain(history.masked_s(site, period)) for period in periods]] if masked else []),
        ]
        rows.append([site, *(_MISSING if value is None else value for group in groups for value in group)])
    names = ["y", "recorded_s", *calendar, *["masked_s"] * masked]
    return ["site", *(f"{name}.{number}" for name in names for number in range(1, len(periods) + 1))], rows


def _check(events: Sequence[Path], selection: Selection) -> None:
    if not events:
        raise UsageError("give a table from decode --events too; those from enumerate only show what masked the birds")
    for table in events:
        columns, rows = stream_table(table)
        if is_verdict_table(columns):
            raise UsageError(f"{table}: a table of verdicts; give it with --verdicts, beside the events")
        if TOP in columns:
            raise InputError(f"{table}: made with --top, so it cannot show an absence; decode again without --top")
        if "duration_s" in columns or not {"start_s", "end_s", "species", "confidence"} <= set(columns):
            raise InputError(f"{table}: not a table of events; make one with decode --events")
        if len(events) == 1 and next(rows, None) is None:
            raise InputError(f"{table}: a header, but no rows")
    for condition in selection.conditions:
        if condition.column in (*FILE_TIMES, *CLOCK_TIMES) and not condition.comparison:
            raise UsageError(f"{condition}: in a history, choose times with <, >, <= or >=, so that effort can follow")


def _no_date(undated: Sequence[Finding]) -> str:
    first = undated[0]
    count = f"{len(undated)} recordings have no date, such as" if len(undated) > 1 else "no date for"
    if cell := first.row.cells.get("datetime"):
        advice = f"its datetime {cell} is not in the form 2024-05-01T05:30:00; use the table as decode wrote it"
    else:
        advice = "put the time at which it began in its name, as in 20240501_053000.wav, and decode it again"
    return f"{first.row.where}: {count} {first.path}; {advice}"


def _warn(history: History, *, verified_only: bool, masked: bool) -> None:
    """Warn of whatever a reader of the table could take for an absence, or overlook."""
    for before, after in pairwise(history.periods):
        if after > before + 1:
            log.warning(
                "nothing was recorded between %s and %s, and that time has no rows; was a recorder's clock not set?",
                *(_date(history, period) for period in (before, after)),
            )
    if verified_only and (count := sum(bool(own.unchecked and not own.detections) for own in history.tallies.values())):
        log.warning("%d rows are 0 but have detections that nobody has checked; see the column unchecked", count)
    places = [place for place in product(history.sites, history.periods) if masked and history.recorded_s(*place)]
    if count := sum(history.masked_s(*place) is None for place in places):
        log.warning(
            "enumerate did not cover all the audio of %d of %d periods, which lack masked_s", count, len(places)
        )


def _date(history: History, period: int) -> str:
    start = clock_datetime(period * history.period_s)
    return start.isoformat() if history.period_s < DAY_S else start.date().isoformat()


def _plain(seconds: float | None) -> float | None:
    """Whole seconds are written without a decimal point."""
    return int(seconds) if seconds is not None and seconds.is_integer() else seconds
