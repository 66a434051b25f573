"""Write Excel workbooks. Each cell has a type, so Excel never takes a name for a date, a number or a formula."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from birdhmm.io.output.files import replacing, scratch_beside

log = logging.getLogger(__name__)

MAX_ROWS, _MAX_CHARACTERS = 1_048_575, 32_767  # Excel's limits: under a sheet's header, and in a cell
_FIRST_YEAR = 1901  # Excel has no earlier dates that are right
_MEASURED_ROWS, _MAX_WIDTH = 200, 60  # a column is as wide as its first cells, in characters


@dataclass(frozen=True)
class Sheet:
    """A table for a workbook. A cell is text, a number, a datetime, or None if it is empty."""

    name: str
    columns: Sequence[str]
    rows: Iterable[Sequence[object]]


def is_workbook(path: Path) -> bool:
    """Whether the name is that of an Excel workbook."""
    return path.suffix.lower() == ".xlsx"


def write_workbook(path: Path, sheets: Iterable[Sheet]) -> None:
    """Write the sheets in order, a row at a time. One that is too long for Excel goes on in `NAME 2`, and so on."""
    import xlsxwriter

    with replacing(path) as temporary, scratch_beside(path) as scratch, temporary.open("wb") as file:
        options = {"constant_memory": True, "tmpdir": scratch, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
        book = xlsxwriter.Workbook(file, options | {"use_zip64": True})
        try:
            for sheet in sheets:
                rows = iter(sheet.rows)
                for number in count(1):
                    if not (head := [*islice(rows, min(_MEASURED_ROWS, MAX_ROWS))]) and number > 1:
                        break
                    name = f"{sheet.name} {number}" if number > 1 else sheet.name
                    _write_sheet(
                        book, Sheet(name, sheet.columns, chain(head, islice(rows, MAX_ROWS - len(head)))), head
                    )
        finally:
            try:
                book.close()
            except xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None  # the OSError, which `replacing` reports


def _write_sheet(book: Any, sheet: Sheet, head: Sequence[Sequence[object]]) -> None:
    page, bold = book.add_worksheet(sheet.name), book.add_format({"bold": True})
    page.freeze_panes(1, 0)
    for column, cells in enumerate(zip(sheet.columns, *head, strict=True)):
        page.set_column(column, column, min(_MAX_WIDTH, 3 + max(len(str(cell or "")) for cell in cells)))
        page.write_string(0, column, cells[0], bold)
    line = 0
    for line, row in enumerate(tqdm(sheet.rows, desc=sheet.name, unit=" rows", disable=None, delay=1), 1):
        for column, value in enumerate(row):
            if isinstance(value, int | float):
                page.write_number(line, column, value)
            elif isinstance(value, datetime) and value.year >= _FIRST_YEAR and not value.tzinfo:
                page.write_datetime(line, column, value)
            elif value:
                _write_text(page, line, column, str(value))
    page.autofilter(0, 0, line, len(sheet.columns) - 1)


def _write_text(page: Any, line: int, column: int, text: str) -> None:
    if len(text) > _MAX_CHARACTERS:
        log.warning("%s, row %d: a cell is cut to Excel's %d characters", page.name, line + 1, _MAX_CHARACTERS)
        text = text[:_MAX_CHARACTERS]
    if text.startswith("<r>") and text.endswith("</r>"):  # write_string would pass this on as XML
        page.write_rich_string(line, column, text[0], text[1], text[2:])
    else:
        page.write_string(line, column, text)
