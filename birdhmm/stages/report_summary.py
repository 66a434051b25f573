"""Sum up results for the report: each species' totals, the calendar, and what the page leaves out."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from birdhmm.core.errors import UsageError
from birdhmm.core.labels import UNKNOWN, label_key
from birdhmm.io.tables.best import TOP
from birdhmm.io.tables.findings import is_verdict_table, read_findings
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import stream_table
from birdhmm.io.tables.verdicts import NO, YES, Verdict
from birdhmm.report.activity import Activity
from birdhmm.report.calendar import Calendar, calendar_of
from birdhmm.stages.masking import MASKING, split_tables
from birdhmm.stages.survey import SurveyBuilder, Surveyed


@dataclass(frozen=True)
class ReportedResults:
    """The results to report, and how to read them. The options are those of a history."""

    tables: Sequence[Path]  # from decode, and perhaps from enumerate
    selection: Selection
    verdicts: Sequence[Verdict] | None = None
    masking: Collection[str] = MASKING
    shift_hours: float = 0.0


@dataclass(frozen=True)
class Summary:
    """What the page says of results, apart from the detections that it plays."""

    activities: dict[str, Activity]  # the commonest species first
    calendar: Calendar | None
    files: set[str]
    unknown: int  # rows
    rejected: int
    omissions: list[str]


def summarise(results: ReportedResults, *, jobs: int | None = 1) -> Summary:
    """Read the tables once, for both the totals and the history."""
    tables, masking_tables = split_tables(results.tables)
    if not tables:
        raise UsageError("give results of decode too; those of enumerate only show what masked the birds")
    columns = {table: stream_table(table)[0] for table in tables}
    if given := [table for table in tables if is_verdict_table(columns[table])]:
        raise UsageError(f"{given[0]}: a table of verdicts; give it with --verdicts, beside the events")
    only_best = [table for table in tables if TOP in columns[table]]
    builder, activities = SurveyBuilder(results.selection), defaultdict[str, Activity](Activity)
    files, rows, kept, unknown, rejected = set(), 0, 0, 0, 0
    spellings: dict[str, str] = {}
    key_of = cache(label_key)
    for finding in read_findings(tables, results.selection, results.verdicts):
        if not only_best:
            builder.add(finding)
        rows, kept = rows + 1, kept + finding.kept
        if not finding.kept:
            continue
        files.add(finding.path)
        if finding.verdict == NO:
            rejected += 1
        elif (key := key_of(finding.row.cells["species"] or UNKNOWN)) == UNKNOWN:
            unknown += 1
        else:
            found = finding.detection()
            if (name := spellings.setdefault(key, found.species)) != found.species:
                found = replace(found, species=name)
            activities[name].add(found, verified=finding.verdict == YES)
    ranked = dict(sorted(activities.items(), key=lambda item: (-item[1].count, item[0])))
    surveyed = builder.build(
        spellings=spellings,
        masking_tables=masking_tables,
        masking=results.masking,
        shift_hours=results.shift_hours,
        jobs=jobs,
    )
    calendar = calendar_of(surveyed.survey, [name for name in ranked if name in surveyed.survey.species])
    omissions = [*_calendar_omissions(surveyed, calendar)]
    if only_best:
        omissions.append(f"{only_best[0].name} has only the best candidates (decode --top), so there is no calendar.")
    if kept < rows:
        conditions = " ".join(map(str, results.selection.conditions))
        omissions.insert(0, f"It counts {kept:,} of {rows:,} rows: those chosen by {conditions}.")
    return Summary(ranked, calendar, files, unknown, rejected, omissions)


def _calendar_omissions(surveyed: Surveyed, calendar: Calendar | None) -> Iterator[str]:
    if surveyed.undated and calendar:
        example = Path(surveyed.undated[0].path).name
        yield f"The calendar leaves out recordings that have no date: {len(surveyed.undated):,}, such as {example}."
    if surveyed.unmeasured:
        yield (
            f"The calendar leaves out {len(surveyed.unmeasured):,} recordings with detections, "
            "as the table does not give their length and their audio cannot be read."
        )
    if calendar and calendar.sites > 1:
        drawn, possible = sum(map(len, calendar.by_site.values())), calendar.sites * len(calendar.overall)
        if drawn < possible:
            yield f"It draws {drawn:,} of the {possible:,} calendars of a species at a site; birdhmm history has all."
