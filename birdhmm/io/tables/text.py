"""Read and write CSV as spreadsheets use it: any usual delimiter, decimal commas, titles above the header."""

import csv
import math
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TextIO

from birdhmm.core.errors import InputError
from birdhmm.io.output.files import replacing

MAX_TABLE_BYTES = 200_000_000  # a table's text is held in memory
csv.field_size_limit(MAX_TABLE_BYTES)  # one cell lists all the gaps of a triggered recording
_HEADER_LINES, _HEADER_BYTES = 50, 20_000  # how far into a file its header is looked for
_FORMULA = re.compile(r"""['"]*[=+\-@\t\r]""")  # how a cell begins that a spreadsheet would run
# A number that is passed on as text, as by merge, stays a number unless its column holds names.
_NEGATIVE = re.compile(r"-\d+\.\d+")
_NAME_COLUMNS = frozenset(
    {"path", "species", "class", "label", "best_guess", "sources", "id", "utterance", "annotation", "exported_as"}
)
_BREAK = re.compile(r"[\t\r\n]")
_MAX_NUMBER = 1e9  # beyond any time in seconds or frequency in Hz
_ONE_MARK = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")  # such as 5,500: decimals or thousands?
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' \u00a0\u202f])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")  # as 1.234.567,8


@dataclass(frozen=True)
class Row:
    """One line of a table, with its place for messages."""

    where: str  # "songs.csv, line 14"
    cells: dict[str, str]  # by column_key
    decimal_mark: str = "."  # of its table


@dataclass(frozen=True)
class Table:
    """A table that has been read whole."""

    columns: list[str]  # by column_key
    rows: list[Row]
    headings: list[str]  # the columns as the file spells them


@lru_cache(maxsize=256)
def column_key(name: str) -> str:
    """The normal form of a column's name: `Path`, ` Species ` and `Start s` become path, species and start_s."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().split())


def read_text(path: Path) -> str:
    """A UTF-8 file's text. Raises InputError if it is too large, unreadable or in another encoding."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path}: too large for a table (the limit is {MAX_TABLE_BYTES // 10**6} MB)")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        advice = "open it in a text editor, such as Notepad, and save it with the encoding UTF-8"
        if path.suffix.lower() == ".csv":
            advice = "save the table as 'CSV UTF-8'"
        raise InputError(f"{path}: not UTF-8 text; {advice}") from None
    except OSError as error:
        raise _cannot_read(path, error) from None


def first_lines(path: Path) -> list[str]:
    """The start of a file, enough to tell its kind.

    Bad bytes are tolerated, so that a table in another encoding is recognised and then refused with advice.
    """
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_HEADER_BYTES).replace("\0", "").lstrip("\ufffd").split("\n")[:_HEADER_LINES]
    except OSError as error:
        raise _cannot_read(path, error) from None


def _cannot_read(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: {str(error.strerror).lower()}")


def decimal_mark(text: str, delimiter: str) -> str:
    """A table's decimal mark, which decides how a number such as 5,500 is read.

    It is inferred from the table's unambiguous numbers. Failing those, semicolons between cells imply a comma.
    """
    if delimiter == ",":
        return "."
    comma, point = (
        bool(
            re.search(rf'(^|[;\t"]) *(0{mark}\d+|\d+{mark}(\d\d?|\d{{4,}})|\d{{4,}}{mark}\d+) *([;\t"]|$)', text, re.M)
        )
        for mark in (",", r"\.")
    )
    return "," if (comma or delimiter == ";") and not point else "."


def read_names(path: Path) -> list[str]:
    """The names in a text file, one a line. Raises InputError if there are none."""
    if not (names := [_from_cell(name) for line in read_text(path).split("\n") if (name := line.strip(' \t",;'))]):
        raise InputError(f"{path}: no names in this file")
    return names


def read_table(path: Path, *, key_column: str = "path", plain_tabs: bool = False) -> Table:
    """Read a table whose header is the first line that has `key_column`.

    With `plain_tabs`, quotes between tabs are ordinary text, as Raven writes them, unless the header is quoted too.
    """
    headings, rows = _open_table(path, key_column, plain_tabs=plain_tabs)
    return Table(list(map(column_key, headings)), list(rows), headings)


def stream_table(path: Path, *, key_column: str = "path", plain_tabs: bool = False) -> tuple[list[str], Iterator[Row]]:
    """As `read_table`, but returns the column keys and an iterator that parses rows as they are needed."""
    headings, rows = _open_table(path, key_column, plain_tabs=plain_tabs)
    return list(map(column_key, headings)), rows


def _open_table(path: Path, key_column: str, *, plain_tabs: bool) -> tuple[list[str], Iterator[Row]]:
    lines = (text := read_text(path)).split("\n")
    start, delimiter = _find_header(path, lines, key_column)
    decimal = decimal_mark(text, delimiter)
    plain = plain_tabs and delimiter == "\t" and not lines[start].startswith('"')
    reader = csv.reader(
        (f"{line}\n" for line in lines[start:]),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )

    def records() -> Iterator[tuple[str, list[str]]]:
        while True:
            where = f"{path}, line {start + reader.line_num + 1}"
            try:
                if (raw := next(reader, None)) is None:
                    return
            except csv.Error as error:
                raise InputError(f"{where}: not valid CSV; check the quotes ({error})") from None
            cells = [*map(str.strip, raw)]
            yield where, [*map(_from_cell, cells)] if "'" in "".join(cells) else cells

    def rows() -> Iterator[Row]:
        for where, cells in remaining:
            if any(cells[len(header) :]):
                advice = "remove the extra tab" if plain else f"put quotes round text with {delimiter!r}"
                raise InputError(f"{where}: more cells than the header; {advice}")
            if any(cells) and (column_key(cells[0]) != header[0] or list(map(column_key, cells)) != header):
                named = blank.copy()
                named.update(zip(header, cells, strict=False))
                named.pop("", None)
                yield Row(where, named, decimal)

    remaining = records()
    first, names = next(remaining)
    header = list(map(column_key, names))
    columns = [name for name in header if name]
    blank = dict.fromkeys(columns, "")
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        raise InputError(f"{first}: two columns are named {twice[0]}")
    if key_column not in columns:
        raise InputError(f"{first}: no '{key_column}' column; check the quotes")
    return [name for name in names if column_key(name)], rows()


def possible_headers(lines: Sequence[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each of the first lines split at each delimiter, as (line number from 0, delimiter, column keys)."""
    for number, line in enumerate(lines[:_HEADER_LINES]):
        for delimiter in ",;\t":
            yield number, delimiter, [column_key(cell.strip().strip('"')) for cell in line.split(delimiter)]


def _find_header(path: Path, lines: Sequence[str], key_column: str) -> tuple[int, str]:
    for number, delimiter, names in possible_headers(lines):
        if key_column in names:
            return number, delimiter
    raise InputError(f"{path}: no header line with a '{key_column}' column")


def write_table(
    path: Path | None, columns: Sequence[str], rows: Iterable[Sequence[object]], *, delimiter: str = ","
) -> None:
    """Write CSV to a file, or to standard output. Text that would run as a formula gets a leading apostrophe.

    A table with tabs is for Raven, which knows no quoting.
    """
    if path is None:
        _write_rows(sys.stdout, columns, rows, delimiter)
        return
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        _write_rows(file, columns, rows, delimiter)


def _write_rows(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]], delimiter: str) -> None:
    named = {number for number, name in enumerate(columns) if column_key(name) in _NAME_COLUMNS}
    lines = (
        [_to_cell(value, is_name=number in named) for number, value in enumerate(row)] for row in chain([columns], rows)
    )
    if delimiter == "\t":
        file.writelines("\t".join(_BREAK.sub(" ", str(cell)) for cell in line) + "\n" for line in lines)
    else:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(lines)


def _to_cell(value: object, *, is_name: bool) -> object:
    """A lone dash is no formula, and is a common label for a stray syllable."""
    if (
        isinstance(value, str)
        and value != "-"
        and _FORMULA.match(value)
        and (is_name or not _NEGATIVE.fullmatch(value))
    ):
        return f"'{value}"
    return value


def _from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def number_in(row: Row, column: str) -> float | None:
    """A cell's number, 0 or more, with a decimal point or comma; None if the cell is empty or absent.

    Raises InputError, naming the line, for anything else and for a number that could be read two ways.
    """
    if not (text := row.cells.get(column, "")):
        return None
    digits = text
    if mark := _ONE_MARK.fullmatch(text):
        if mark[1] != row.decimal_mark:
            readings = f"{text.replace(mark[1], row.decimal_mark)} or {text.replace(mark[1], '')}"
            raise InputError(f"{row.where}: {column} {text} is ambiguous; write {readings}")
    elif grouped := _GROUPED.fullmatch(text):
        digits = text.replace(grouped[1], "")
    try:
        value = float(digits.replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < _MAX_NUMBER:
        raise InputError(f"{row.where}: {column} must be a number, 0 or more, not {text}")
    return value


def channel_in(row: Row, column: str, *, first: int = 1) -> int:
    """A cell's channel counted from 1, where the table counts from `first`; 0 if the cell is empty."""
    if (number := number_in(row, column)) is None:
        return 0
    if number < first or not number.is_integer():
        raise InputError(f"{row.where}: {column} must be a whole number from {first}, not {row.cells[column]}")
    return int(number) - first + 1
