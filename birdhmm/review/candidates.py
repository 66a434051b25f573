"""A table of results or of types, held as columns so that a season's worth opens at once."""

import math
import os
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from birdhmm.core.arrays import FloatArray, IntArray
from birdhmm.core.errors import InputError
from birdhmm.core.labels import label_key, names_a_species, usual_spellings
from birdhmm.core.recording import ANY_HZ, CHANNEL, Detection, Recording
from birdhmm.eval.effort import Span
from birdhmm.eval.history import mostly_overlap
from birdhmm.io.audio.clock import time_in
from birdhmm.io.paths import locate
from birdhmm.io.tables.best import TOP
from birdhmm.io.tables.findings import SEARCHED
from birdhmm.io.tables.places import OWN_TIMES, band_of
from birdhmm.io.tables.sites import SITE, folder_sites
from birdhmm.io.tables.text import channel_in, number_in, read_text, stream_table
from birdhmm.io.tables.verdicts import Verdict, results_id

NO_LABEL = -1
_TEXTS = ("path", "species", "best_guess", "type", SITE, "datetime", "example_path")
_NUMBERS = (
    *("start_s", "end_s", "duration_s", "confidence", "low_hz", "high_hz"),
    *(CHANNEL, "hmm", "example_start_s", *SEARCHED, TOP),
)
_SAME_S = 0.0006  # times that differ by less are one time, since results have three decimals

Columns = tuple[dict[str, Sequence[str]], dict[str, FloatArray]]  # an empty number is NaN


class Candidates:
    """The rows of a table from decode or discover, which are known by their number in it.

    `label` indexes `labels`: the species, or the best guess where that is unknown; or the type. A row with neither,
    such as that of a recording in which nothing was heard, has NO_LABEL and is no candidate.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.id = path, results_id(path)
        texts, numbers = _plain_columns(path) or _checked_columns(path)
        self.is_types = "type" in texts and "species" not in texts
        if "verdict" in texts:
            raise InputError(f"{path}: a table of verdicts; give the results of decode, and name verdicts with -o")
        if not (self.is_types or ("species" in texts and "confidence" in numbers)):
            raise InputError(
                f"{path}: neither results of decode, which have species and confidence, nor types from discover"
            )
        count = len(texts["path"])
        self._texts = {name: texts.get(name, [""] * count) for name in _TEXTS}
        self._numbers = value = {name: np.nan_to_num(numbers.get(name, np.zeros(count))) for name in _NUMBERS}
        self.start_s, self.confidence = value["start_s"], value["confidence"]
        length_s = np.where(value["duration_s"], value["duration_s"], np.inf)
        self.end_s = np.where(value["end_s"], value["end_s"], self.start_s + length_s)
        if self.confidence.max(initial=0) > 1:
            raise InputError(f"{path}: confidence must be from 0 to 1, not {self.confidence.max():g}")
        self.top = int(value[TOP].max(initial=0))  # the N of decode --top, or 0
        self._written, self.file = _coded(texts["path"])
        self.labels, self.label = self._labels()
        self._matches: dict[object, list[int]] = {}

    def __getitem__(self, row: int) -> Detection:
        low_hz, high_hz, channel, hmm = (float(self._numbers[n][row]) for n in ("low_hz", "high_hz", CHANNEL, "hmm"))
        box = float(self.start_s[row]), float(self.end_s[row]), low_hz, high_hz or ANY_HZ
        path, label = locate(self._written[self.file[row]], Path())[0], self.labels[self.label[row]]
        return Detection(*box, path, label, float(self.confidence[row]), None, int(channel), int(hmm))

    def holds(self, row: int) -> bool:
        """Whether this row is a candidate."""
        return 0 <= row < len(self.label) and self.label[row] != NO_LABEL

    def clock(self, row: int) -> str:
        """The date and time of a row as the table writes them, or as the file's name gives them, or empty."""
        if _day(written := self._texts["datetime"][row][:19]):
            return written.replace("T", " ")
        return str(time_in(self._written[self.file[row]], self.start_s[row]) or "")

    def example(self, row: int) -> tuple[str, float] | None:
        """The file and time of the training example that the table names for a row, or else for its species."""
        paths = self._texts["example_path"]
        for named in (row, *([] if paths[row] else np.flatnonzero(self.label == self.label[row]).tolist())):
            if paths[named]:
                return locate(paths[named], Path())[0], float(self._numbers["example_start_s"][named])
        return None

    def highest_hz(self, row: int) -> float:
        """How high nearly all the boxes with this row's label reach."""
        return float(np.quantile(self._numbers["high_hz"][self.label == self.label[row]], 0.9))

    def recordings(self) -> list[Recording]:
        """What was searched, with or without a candidate: each file or stretch, with its channel and stated site."""
        numbers = (self._numbers[name].tolist() for name in (*SEARCHED, CHANNEL))
        searched = dict.fromkeys(zip(self._texts["path"], self._texts[SITE], *numbers, strict=True))
        return [
            Recording(
                locate(path, Path())[0], "", "", start_s, end_s or None, {SITE: site, CHANNEL: f"{n:g}" * bool(n)}
            )
            for path, site, start_s, end_s, n in searched
        ]

    @cached_property
    def sites(self) -> tuple[list[str], IntArray]:
        """The names, and each row's. A site is the `site` column, or else the name of the recording's folder."""
        stated, paths = self._texts[SITE], self._texts["path"]
        folders = folder_sites({path for site, path in zip(stated, paths, strict=True) if not site})
        return _coded(site or folders[path] for site, path in zip(stated, paths, strict=True))

    @cached_property
    def days(self) -> IntArray:
        """Each row's date as an ordinal, or 0 if it has none."""
        written, code = _coded([text[:10] for text in self._texts["datetime"]])
        days = np.array([_day(text) for text in written], np.int64)[code]
        if not days.all():
            starts = [time_in(path, 0) for path in self._written]
            first_s = np.array(
                [(s.toordinal() * 24 + s.hour) * 3600 + s.minute * 60 + s.second if s else np.nan for s in starts]
            )
            days = np.where(days, days, np.nan_to_num((first_s[self.file] + self.start_s) // 86_400)).astype(np.int64)
        return days

    def rows_of(self, verdict: Verdict) -> list[int]:
        """The candidates that a verdict answers.

        One given on this table answers the row that it was given on. Any other answers the rows of its species that
        it mostly overlaps, since another model draws its boxes a little differently.
        """
        own = verdict.results_id == self.id
        key = own, verdict.path, verdict.channel, verdict.candidate_species or verdict.species, verdict.spans
        if key not in self._matches:
            self._matches[key] = self._find(*key)
        return self._matches[key]

    def _find(self, own: bool, path: str, channel: int, species: str, spans: tuple[Span, Span]) -> list[int]:
        rows = self._rows_by_path.get(unicodedata.normalize("NFC", path), np.empty(0, np.int64))
        if not self.is_types:
            rows = rows[self.label[rows] == self._label_numbers.get(label_key(species), len(self.labels))]
        if channel:
            rows = rows[np.isin(self._numbers[CHANNEL][rows], (0, channel))]
        start_s, end_s = self.start_s[rows], self.end_s[rows]
        if own:
            same = np.isclose(start_s, spans[0][0], 0, _SAME_S) & np.isclose(end_s, spans[0][1], 0, _SAME_S)
            return rows[same].tolist()
        near = rows[(start_s < np.max(spans)) & (end_s > np.min(spans))].tolist()
        return [r for r in near if any(mostly_overlap((self.start_s[r], self.end_s[r]), span) for span in spans)]

    @cached_property
    def _label_numbers(self) -> dict[str, int]:
        return {label_key(label): number for number, label in enumerate(self.labels)}

    @cached_property
    def _rows_by_path(self) -> dict[str, IntArray]:
        """Keyed as `locate` would name each file, but with one look at the disk for each folder."""
        real = cache(lambda folder: os.path.realpath(locate(folder, Path())[0]))
        parts = (os.path.split(path.replace("\\", "/")) for path in self._written)
        paths, code = _coded([unicodedata.normalize("NFC", os.path.join(real(a), b)) for a, b in parts])
        order = np.argsort(code[self.file], kind="stable")
        edges = np.searchsorted(code[self.file][order], np.arange(len(paths) + 1)).tolist()
        return {path: order[edges[n] : edges[n + 1]] for n, path in enumerate(paths)}

    def _labels(self) -> tuple[list[str], IntArray]:
        if self.is_types:
            written, code = _coded(self._texts["type"])
            names = [text.removesuffix(".0") for text in written]  # as pandas writes a column with gaps
        else:
            named = cache(names_a_species)
            pairs = zip(self._texts["species"], self._texts["best_guess"], strict=True)
            names, code = _coded([species if named(species) else guess for species, guess in pairs])
        spellings = usual_spellings(filter(names_a_species, names))
        keys = sorted(spellings, key=lambda key: (int(key) if key.isdecimal() else math.inf, key))
        numbers = {key: number for number, key in enumerate(keys)}
        label = np.array([numbers.get(label_key(name), NO_LABEL) for name in names], np.int64)
        return [spellings[key] for key in keys], label[code]


def _coded(values: Iterable[str]) -> tuple[list[str], IntArray]:
    """The distinct values in the order of their first use, and the number of each value among them."""
    numbers: dict[str, int] = {}
    code = np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int64)
    return list(numbers), code


def _day(text: str) -> int:
    with suppress(ValueError):
        return date.fromisoformat(text[:10]).toordinal()
    return 0


def _plain_columns(path: Path) -> Columns | None:
    """A quicker `_checked_columns` for a table that is as birdhmm writes them. None for any other."""
    lines = read_text(path).removesuffix("\n").split("\n")
    if not lines[0].startswith("path,start_s,end_s,") or not (header := lines[0]).islower() or " " in header:
        return None
    try:
        cells = np.loadtxt(lines, object, delimiter=",", quotechar='"', comments=None, ndmin=2)
        columns = {name: cells[1:, number] for number, name in enumerate(cells[0])}
        numbers = {n: np.where(columns[n] == "", np.nan, columns[n]).astype(float) for n in _NUMBERS if n in columns}
    except ValueError:
        return None
    texts: dict[str, Sequence[str]] = {n: columns[n].tolist() for n in (*_TEXTS, "verdict") if n in columns}
    plain = (
        len(cells) == len(lines)
        and len(columns) == cells.shape[1]
        and all(texts["path"])
        and all(text == text.strip(" \t'") for column in texts.values() for text in set(column))
        and not any(((values < 0) | np.isinf(values)).any() for values in numbers.values())
        and (numbers["end_s"] > numbers["start_s"]).all()
        and not np.any(numbers.get("high_hz", np.inf) < numbers.get("low_hz", 0))
    )
    return (texts, numbers) if plain else None


def _checked_columns(path: Path) -> Columns:
    """The columns of a table in any form that a spreadsheet saves. Raises InputError, naming the line of a fault."""
    columns, rows = stream_table(path)
    texts: dict[str, list[str]] = {name: [] for name in (*_TEXTS, "verdict") if name in columns}
    numbers: dict[str, list[float | None]] = {name: [] for name in _NUMBERS if name in columns}
    for row in rows:
        if not row.cells["path"] or "\0" in row.cells["path"]:
            raise InputError(f"{row.where}: no path of a recording")
        OWN_TIMES.stretch(row), band_of(row, "low_hz", "high_hz"), channel_in(row, CHANNEL)  # each raises on a fault
        for name, cells in texts.items():
            cells.append(row.cells[name])
        for name, values in numbers.items():
            values.append(number_in(row, name))
    return {**texts}, {name: np.array(values, float) for name, values in numbers.items()}
