"""--where with <, >, <= and >=, and the threshold that it sets."""

import json

import pytest

from birdhmm.core.errors import InputError
from birdhmm.io.tables.results import read_detections
from birdhmm.io.tables.selection import Condition, Selection
from tests.conftest import birdhmm
from tests.helpers import rows
from tests.season import EVENTS, NIGHT, SOUTH, table


def selection(*where):
    return Selection(tuple(map(Condition.parse, where)))


@pytest.mark.parametrize(
    ("where", "cells", "kept"),
    [
        ("x>2", ["2", "10", "2,5", "", "NA", "-3", "1e1"], ["10", "2,5", "1e1"]),
        (" X >= 0,2", ["0.2", "0.1999"], ["0.2"]),
        ("x<-20", ["-20.5", "-20", "3"], ["-20.5"]),
        ("x<=5.5", ["5.500", "5.501"], ["5.500"]),
        ("x<=2024-05-01", ["2024-05-01T23:59:59", "2024-05-02T00:00:00"], ["2024-05-01T23:59:59"]),
        ("x>2024-05-01T05:00", ["2024-05-01T05:00:00", "2024-05-01 05:00:01"], ["2024-05-01 05:00:01"]),
        ("x=<5", ["<5", "4"], ["<5"]),
    ],
)
def test_comparisons(where, cells, kept):
    assert [cell for cell in cells if selection(where).keeps({"x": cell}, "t.csv")] == kept


@pytest.mark.parametrize(
    ("where", "cell", "message"),
    [
        ("confidence", "1", "in quotes so that the shell"),
        ("confidence>", "1", "write one number"),
        ("confidence>nan", "1", "write one number"),
        ("0.2<confidence<0.5", "1", "write one number"),
        ("confidence>20", "1", "runs from 0 to 1"),
        ("confidence=>0.2", "1", "write --where 'confidence>=0.2'"),
        ("confidnce>0.2", "1", "the nearest is confidence"),
        ("x>1", "high", "t.csv: --where 'x>1' compares numbers, but a row has high"),
        ("x>10", "5,500", "ambiguous for --where 'x>10'; write 5.5 or 5500"),
        ("x>2024-05-01", "01/05/2024", "compares dates written as"),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(where, cell, message):
    with pytest.raises(InputError, match=message):
        chosen = selection(where)
        chosen.keeps({"x": cell, "confidence": cell}, "t.csv")
        chosen.require_values(strict=False)


def test_a_manifest_is_filtered_by_number(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.wav").touch()
    manifest = table(tmp_path, "path;species;quality\na.wav;wren;9\nb.wav;owl;10,5\n")
    assert [row["species"] for row in rows(birdhmm("list", manifest, "--where", "quality>9").out)] == ["owl"]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ((), "wren wren unknown unknown owl"),
        (("confidence>0.2",), "wren wren wren owl"),
        (("confidence>=0",), "wren wren wren unknown owl"),
        (("confidence<0.75",), "wren unknown unknown"),
        (("confidence>0.2", "confidence<0.75", "species=wren"), "wren wren"),
        (("confidence=0.3000",), "unknown"),
    ],
)
def test_only_a_lower_bound_on_confidence_names_unknown_rows(tmp_path, where, expected):
    assert [found.species for found in read_detections(table(tmp_path, EVENTS), selection(*where))] == expected.split()


def test_score_tries_a_threshold_and_keeps_recordings_that_it_empties(tmp_path):
    marks = f"path,start_s,end_s,species\n{NIGHT},10,12,wren\n{NIGHT},2000,2002,wren\n{SOUTH},30,33,owl\n"
    given = table(tmp_path, marks, "truth.csv"), table(tmp_path, EVENTS), "--json"

    def scores(*where):
        report = json.loads(birdhmm("score", *given, *where).out)
        return [round(report["segments"][name]["value"]) for name in ("recall", "precision")], report["no_result"]

    assert scores() == ([71, 71], 0)  # 5 of the 7 marked seconds, and of the 7 said
    assert scores("--where", "confidence>0.2") == ([100, 78], 0)
    assert scores("--where", "confidence>0.85") == ([29, 100], 0)
