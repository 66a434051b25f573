"""Batches of annotate, and score, export, plot and info on its results."""

import json
import shutil

import numpy as np
import pytest
import soundfile

from tests.annotation.songs import RATE, sing, write_marks
from tests.conftest import birdhmm
from tests.helpers import contents, rows

MARKED = "path,start_s,end_s,label\n" + "".join(
    f"{path},{start},{start + 0.1},{label}\n"
    for path, start, label in [*zip("xxxxx", (1, 1.2, 1.4, 1.6, 1.8), "aAbbz", strict=True), ("y", 1, "a")]
)
FOUND = """path,start_s,end_s,label,score
x,1.004,1.1,a,9
x,1.22,1.3,a,9
x,1.4,1.53,b,9
x,1.8,1.9,z,9
x,5,5.1,A,9
"""


def test_jobs_shards_and_the_order_of_the_marks_change_nothing(songs, annotator, results, tmp_path):
    birdhmm("train-annotator", *sorted(songs.glob("train/*.csv"))[::-1], "-j2", "-o", tmp_path / "a.h5")
    assert contents(tmp_path / "a.h5") == contents(annotator)
    assert birdhmm("annotate", annotator, *sorted(songs.glob("test/*.csv")), "-j2").out == results.read_text()
    for number in (1, 2):
        birdhmm("annotate", annotator, songs / "test", "--shard", f"{number}/2", "-o", tmp_path / f"{number}.csv")
    assert birdhmm("merge", tmp_path / "1.csv", tmp_path / "2.csv").out == results.read_text()
    assert "missing shard 2" in birdhmm("merge", tmp_path / "1.csv", status=1).err


def test_a_bad_file_is_named_and_a_silent_one_gets_a_row(songs, annotator, tmp_path):
    (tmp_path / "bad.wav").write_text("not audio")
    soundfile.write(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    done = birdhmm("annotate", annotator, tmp_path, songs / "test/song-3.wav", "-j1", status=1)
    assert done.err.count("bad.wav") == 1
    assert [(row["end_s"], row["label"]) for row in rows(done.out) if "silent" in row["path"]] == [("1.0000", "")]
    assert len(rows(done.out)) == 1 + len(sing(3)[1])


def test_corrected_results_are_kept_and_only_the_grammar_may_change(songs, annotator, tmp_path):
    command = "annotate", annotator, songs / "test/song-3.wav", "-o", (table := tmp_path / "s.csv")
    birdhmm(*command)
    birdhmm(*command, "--set", "annotator.grammar_weight=0")
    assert "made with annotator.min_hz=400" in birdhmm(*command, "--set", "annotator.min_hz=9", status=1).err
    table.write_text(table.read_text().replace(",NA,", ",b,"))
    assert "has been changed" in birdhmm(*command, status=2).err


@pytest.mark.parametrize(
    ("marks", "message"),
    [([(500, 600, "a")], "times must be in seconds"), ([(0, 9, "a")], "no silence"), ([], "no syllable is marked")],
)
def test_marks_that_cannot_be_trained_on_are_refused(songs, tmp_path, marks, message):
    shutil.copy(songs / "train/song-0.wav", tmp_path)
    write_marks(tmp_path / "song-0.csv", marks)
    assert message in birdhmm("train-annotator", tmp_path, "-o", tmp_path / "a.h5", status=1).err


def test_scores_that_were_worked_out_by_hand(tmp_path):
    (tmp_path / "marked.csv").write_text(MARKED)
    (tmp_path / "found.csv").write_text(FOUND)

    def scored(*options):
        return json.loads(birdhmm("score", tmp_path / "marked.csv", tmp_path / "found.csv", "--json", *options).out)

    report = scored("--where", "label!=z")  # aAbb against aabA
    assert (report["syllable_error"]["value"], report["missed"], report["extra"], report["no_result"]) == (50, 1, 1, 1)
    assert (report["onsets"]["value"], report["offsets"]["value"]) == (50, 50)
    assert report["onsets"]["median_error_ms"] == pytest.approx(4)
    assert [(row["truth"], row["guess"]) for row in report["confusions"]] == [("A", "a"), ("b", "")]
    assert [scored(*more)["syllable_error"]["errors"] for more in ([], ["--only-marked"], ["--count-missing"])] == [
        3,
        2,
        4,
    ]
    assert "syllable error 60.0%" in birdhmm("score", tmp_path / "marked.csv", tmp_path / "found.csv").out


def test_the_transitions_and_the_repertoire_count_what_was_sung(annotator, results):
    matrix = {row.pop("label"): row for row in rows(birdhmm("export", annotator).out)}
    assert {name: n for name, n in matrix["0"].items() if n != "0"} == {"0": "9", "-": "9"}
    assert (matrix["(pause)"]["a"], matrix["NA"]["a"], matrix["NA"]["(pause)"]) == ("3", "6", "3")
    types = {row["label"]: row for row in rows(birdhmm("export", results, "--format", "repertoire").out)}
    assert [types["a"][name] for name in ("count", "next", "entropy_bits")] == ["6", "A", "0.0"]
    assert (types["0"]["entropy_bits"], float(types["NA"]["duration_s"])) == ("1.0", pytest.approx(0.12, abs=0.01))
    assert "labels: - (9), 0 (18), A (9), NA (9), a (9)" in birdhmm("info", annotator).out


def test_plots_show_the_labels(songs, annotator, results, tmp_path):
    for number, (words, text) in enumerate(
        [
            ([results, songs / "test/song-4.csv"], "song-4.wav"),
            ([annotator], "Transitions of 54 syllables"),
            ([songs / "test", results, "--kind", "confusions"], "Accuracy 100.0%, n = 36"),
        ]
    ):
        birdhmm("plot", *words, "-o", picture := tmp_path / f"{number}.svg")
        assert text in picture.read_text() and "<!-- NA -->" in picture.read_text()
