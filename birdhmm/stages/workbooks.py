"""Export results as an Excel workbook: their rows, and a summary of each species."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

from birdhmm.core.errors import InputError
from birdhmm.core.labels import label_key, names_a_species
from birdhmm.io.tables.comparisons import readings
from birdhmm.io.tables.findings import VERDICT, Finding
from birdhmm.io.tables.selection import CONFIDENCE
from birdhmm.io.tables.text import stream_table
from birdhmm.io.tables.verdicts import YES
from birdhmm.io.tables.workbook import Sheet, write_workbook

# Any other column is text, so that a site named 007 or 1E5 keeps its name.
_NUMERIC = re.compile(
    r".*_(s|hz|db)|score(_.*)?|confidence|notes|top|tracks|audio_channel|hmm|match_z|weight|syllable|sample_(band|weight)"
)
_SUMMARY = ("species", "detections", "recordings", "verified", "best_confidence")


def export_workbook(path: Path, tables: Sequence[Path], findings: Iterable[Finding]) -> None:
    """Write the findings with every column of the `tables` that they come from."""
    findings = iter(findings)
    if (first := next(findings, None)) is None:
        raise InputError("nothing to export")
    columns = [*dict.fromkeys(chain(*(stream_table(table)[0] for table in tables), first.row.cells))]
    numeric = [bool(_NUMERIC.fullmatch(name)) and name != "gaps_s" for name in columns]
    counts, verified, best = Counter[str](), Counter[str](), dict[str, float]()
    recordings, spellings = defaultdict[str, set[str]](set), dict[str, str]()

    @cache
    def name_of(label: str) -> str:
        return spellings.setdefault(label_key(label), label) if names_a_species(label) else ""

    def rows() -> Iterator[Sequence[object]]:
        for finding in chain([first], findings):
            cells, mark = finding.row.cells, finding.row.decimal_mark
            typed = {
                name: _number(cell, mark) if is_number and cell else cell
                for name, is_number, cell in zip(columns, numeric, map(cells.get, columns), strict=True)
            }
            if typed.get("datetime"):
                with suppress(ValueError):
                    typed["datetime"] = datetime.fromisoformat(cells["datetime"])
            if name := name_of(cells["species"]):
                counts[name] += 1
                verified[name] += cells.get(VERDICT) == YES
                recordings[name].add(finding.path)
                if isinstance(confidence := typed.get(CONFIDENCE), float):
                    best[name] = max(confidence, best.get(name, 0.0))
            yield [*typed.values()]

    def summary() -> Iterator[Sequence[object]]:  # a generator, so that it runs after the rows
        for name, count in counts.most_common():
            yield name, count, len(recordings[name]), verified[name], best.get(name)

    write_workbook(path, [Sheet("Results", columns, rows()), Sheet("Species", _SUMMARY, summary())])


@lru_cache(maxsize=2**16)  # most of a table's numbers recur
def _number(cell: str, decimal_mark: str) -> object:
    """A cell's number, or its text if that is no number or is ambiguous."""
    return numbers[0] if len(numbers := readings(cell, decimal_mark)) == 1 else cell
