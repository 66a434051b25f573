"""Read and write Praat's TextGrids.

Both of Praat's text forms are the same series of numbers and quoted texts. The long one only has words between them.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from birdhmm.core.errors import InputError, UsageError
from birdhmm.io.annotations.marks import Annotations, Author, Mark, is_unedited_export, mark_of
from birdhmm.io.output.files import write_text
from birdhmm.io.tables.places import TimeColumns
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import MAX_TABLE_BYTES, Row, column_key

_TOKEN = re.compile(r'"(?P<text>(?:[^"]|"")*)"|![^\n]*|\[[^\]\n]*\]|(?<![^\s=])(?P<number>[-+]?\.?\d[^\s!"]*)')
_TIER = "syllables"  # the one that is written, and that is read where there are several
_TIMES = TimeColumns("start", "end")


class _Token(NamedTuple):
    kind: str  # "text" or "number"
    value: str
    where: str


def is_textgrid(path: Path) -> bool:
    """Whether a path is a file that is named as a TextGrid."""
    return path.suffix.lower() == ".textgrid" and path.is_file()


def read_textgrid(path: Path, selection: Selection) -> Annotations:
    """The intervals of one tier that have a text. --label-column names the tier. Point tiers are passed over."""
    tiers = [(name, marks) for name, marks in _interval_tiers(path) if marks or selection.label_column]
    if len(tiers) > 1 or selection.label_column:
        wanted = {column_key(selection.label_column)} if selection.label_column else {_TIER, _TIER[:-1]}
        names = ", ".join(name for name, _ in tiers)
        if len(tiers := [tier for tier in tiers if column_key(tier[0]) in wanted]) != 1:
            raise UsageError(f"{path}: its interval tiers are {names or 'none'}; name one with --label-column")
    return Annotations(
        path, tiers[0][1] if tiers else [], Author.BIRDHMM if is_unedited_export(path) else Author.PERSON
    )


def _interval_tiers(path: Path) -> Iterator[tuple[str, list[Mark]]]:
    tokens = _tokens(path)

    def take(*kinds: str) -> list[_Token]:
        taken = [next(tokens, _Token("", "", f"{path}, at its end")) for _ in kinds]
        for token, kind in zip(taken, kinds, strict=True):
            if token.kind != kind:
                raise InputError(f"{token.where}: expected a {kind}; the TextGrid is damaged or cut short")
        return taken

    def count() -> range:
        if not (token := take("number", "number", "number")[-1]).value.isdecimal():  # after a start and an end
            raise InputError(f"{token.where}: expected a count, not {token.value}")
        return range(int(token.value))

    header = [next(tokens, _Token("", "", "")).value for _ in range(2)]
    if not (header[0].startswith("ooTextFile") and header[1] == "TextGrid"):
        raise InputError(f"{path}: not a TextGrid in text form; in Praat, use Save as text file")
    for _ in count():
        kind, name = (token.value for token in take("text", "text"))
        fields = ("number", "number", "text") if kind == "IntervalTier" else ("number", "text")
        entries = [take(*fields) for _ in count()]
        if kind == "IntervalTier":
            rows = (Row(a.where, {"start": a.value, "end": b.value, "label": text.value}) for a, b, text in entries)
            yield name, [mark_of(row, _TIMES, ("", ""), label) for row in rows if (label := row.cells["label"].strip())]
    if extra := next(tokens, None):
        raise InputError(f"{extra.where}: more follows than the TextGrid's sizes say; save it again from Praat")


def _tokens(path: Path) -> Iterator[_Token]:
    """Praat saves UTF-16 with a byte-order mark as soon as a label is not ASCII."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: too large for a TextGrid (the limit is {MAX_TABLE_BYTES // 10**6} MB)")
    try:
        data = path.read_bytes()
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)) else "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: neither UTF-8 nor UTF-16 text; in Praat, use Save as text file") from None
    except OSError as error:
        raise InputError(f"{path}: {str(error.strerror).lower()}") from None
    text, line, reached = re.sub(r"\r\n?", "\n", text), 1, 0
    for match in _TOKEN.finditer(text):
        line, reached = line + text.count("\n", reached, match.start()), match.start()
        if kind := match.lastgroup:
            yield _Token(kind, match[kind].replace('""', '"'), f"{path}, line {line}")


def write_textgrid(path: Path | None, intervals: Iterable[tuple[float, float, str]], duration_s: float) -> None:
    """Write a tier in the long form, from (start_s, end_s, text) in order. One that overlaps another begins later."""
    tier: list[tuple[float, float, str]] = []
    reached_s = 0.0
    for start_s, end_s, text in intervals:
        if start_s > reached_s:
            tier.append((reached_s, start_s, ""))
        tier.append((max(start_s, reached_s), end_s, text))
        reached_s = end_s
    if duration_s > reached_s:
        tier.append((reached_s, duration_s, ""))
    limits = ["xmin = 0", f"xmax = {tier[-1][1]}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *limits, "tiers? <exists>", "size = 1"]
    lines += ["item []:", "    item [1]:"]
    body = ['class = "IntervalTier"', f'name = "{_TIER}"', *limits, f"intervals: size = {len(tier)}"]
    for number, (start_s, end_s, text) in enumerate(tier, 1):
        quoted = text.replace('"', '""')
        body += [f"intervals [{number}]:", f"    xmin = {start_s}", f"    xmax = {end_s}", f'    text = "{quoted}"']
    write_text(path, "\n".join([*lines, *(f"        {line}" for line in body), ""]))
