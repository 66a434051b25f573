"""Reading and writing verdicts, and scoring them on the command line."""

import json
from dataclasses import replace

import pytest

from birdhmm.core.errors import InputError
from birdhmm.core.intervals import Interval
from birdhmm.core.recording import ANY_HZ
from birdhmm.io.tables.thresholds import read_thresholds
from birdhmm.io.tables.verdicts import Verdict, read_verdicts, results_id, write_verdicts
from tests.conftest import birdhmm


def test_verdicts_come_back_as_they_were_written_and_names_stay_text(tmp_path):
    plain = Verdict(0, float("inf"), 0, ANY_HZ, str(tmp_path / 'é, "a".wav'), "=1+1", "no", others={"My note": "@x"})
    full = Verdict(
        *(36000.125, 36001.5, 2000, 4000, plain.path, "Wren", "yes", 0.5, 2, "Robin", Interval(36000, 36002)),
        *("e.csv", "r1", "random", 2.5, True, {"My note": ""}),
    )
    write_verdicts(tmp_path / "v.csv", [plain, full])
    assert read_verdicts(tmp_path / "v.csv") == [plain, full]
    text = (tmp_path / "v.csv").read_text()
    assert text.startswith("path,start_s,end_s,species,verdict,confidence,low_hz,high_hz,")
    assert ",'=1+1," in text


def test_a_spreadsheets_table_with_typed_verdicts_is_read(tmp_path):
    lines = [f"a.wav;{n},5;{n + 1};Wren;{word}" for n, word in enumerate([" Y ", "FALSE", "?", "", "1", "Not sure"])]
    (tmp_path / "v.csv").write_text("\r\n".join(["\ufeffMay", "Path;Start;End;Species;Verdict", *lines]))
    verdicts = read_verdicts(tmp_path / "v.csv")
    assert [(v.start_s, v.verdict) for v in verdicts] == [
        *((0.5, "yes"), (1.5, "no"), (2.5, "unsure"), (4.5, "yes"), (5.5, "unsure")),
    ]
    assert verdicts[0].path == str(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.wav,1,2,Wren,yse,", "line 2: verdict must be yes, no or unsure, not yse"),
        ("a.wav,1,2,,yes,", "line 2: a verdict, but no species"),
        ("a.wav,2,1,Wren,yes,", "line 2: end_s"),
        ("a.wav,,2,Wren,yes,", "line 2: an end, but no start_s"),
        (",1,2,Wren,yes,", "line 2: no path"),
        ("a.wav,1,2,Wren,yes,90", "line 2: confidence must be from 0 to 1"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, row, message):
    (tmp_path / "v.csv").write_text(f"path,start_s,end_s,species,verdict,confidence\n{row}\n")
    with pytest.raises(InputError, match=message):
        read_verdicts(tmp_path / "v.csv")


@pytest.fixture
def judged(tmp_path):
    """On the new results, wrens are right from 0.6 up. On the old, and outside the sample, all are wrong."""
    (tmp_path / "old.csv").write_text("the old results")
    first = Verdict(0, 1, 0, ANY_HZ, "/a.wav", "Wren", "no", 0.99, results="new.csv", results_id="r2")
    old = replace(first, results="old.csv", results_id=results_id(tmp_path / "old.csv"), sample_weight=1)
    sample = [
        replace(first, verdict="yes" if n >= 60 else "no", confidence=n / 100, sample_weight=2 if n >= 60 else 50)
        for n in range(40, 100)
    ]
    write_verdicts(tmp_path / "v.csv", [*[old] * 20, *[first] * 20, *sample, replace(first, species="Robin")])
    return tmp_path / "v.csv"


def test_score_takes_thresholds_from_the_newest_random_sample_alone(judged, tmp_path):
    for _ in range(2):  # its own table of thresholds is replaced
        text = birdhmm("score", judged, "-o", tmp_path / "t.csv").out
    assert read_thresholds(tmp_path / "t.csv") == {"Wren": 0.6}
    assert "Robin: needs at least 16 more" in text
    assert "verdicts on other results, not counted: 20" in text
    [wren] = json.loads(birdhmm("score", judged, tmp_path / "old.csv", "--json").out)["species"]
    assert (wren["sampled"], wren["chosen"]) == (20, None)


def test_no_command_replaces_verdicts_and_wrong_usage_is_explained(judged, tmp_path):
    before, other = judged.read_text(), tmp_path / "other.csv"
    other.write_text(before)
    assert "birdhmm did not write it" in birdhmm("score", other, "-o", judged, status=2).err
    assert judged.read_text() == before
    assert "score REFERENCE RESULTS" in birdhmm("score", tmp_path / "old.csv", status=2).err
    assert "none of these verdicts was given on" in birdhmm("score", judged, other, status=1).err
    birdhmm("score", judged, "--precision", "90", status=2)
