"""Clips, workbooks, Raven tables and pictures of results that were written by hand."""

from datetime import datetime

import numpy as np
import openpyxl
import pytest
import soundfile

from birdhmm.core.config import AudioSettings
from birdhmm.core.recording import Recording
from birdhmm.io.audio import read_excerpts
from birdhmm.io.output.names import safe_names
from birdhmm.io.tables import workbook
from birdhmm.io.tables.findings import read_findings
from birdhmm.io.tables.selection import Selection
from birdhmm.io.tables.text import write_table
from birdhmm.stages.event_plotting import plot_events
from tests.conftest import birdhmm
from tests.helpers import encode, rows
from tests.season import HEADER, VERDICTS, table

RATE = 8000
SAMPLES = np.random.default_rng(0).integers(-(2**15), 2**15, (10 * RATE, 2), np.int16)


@pytest.fixture
def audio(tmp_path):
    (tmp_path / "pond").mkdir()
    soundfile.write(tmp_path / "pond/a.wav", SAMPLES, RATE)
    return tmp_path / "pond/a.wav"


@pytest.fixture
def events(audio, tmp_path):
    found = [(0.5, "Mésange/bleue", 0.9, "Mésange/bleue"), (4, "unknown", 0.3, "owl"), (8.5, "owl", 0.8, "owl")]
    return table(
        tmp_path, HEADER + "".join(f"{audio},{s},{s + 1},{a},{c},1000,2000,{b},,,0,10,\n" for s, a, c, b in found)
    )


@pytest.fixture
def verdicts(audio, tmp_path):
    text = "pond/a.wav,3.5,5,owl,yes,0.3,500,900,owl,4,5\npond/a.wav,8.5,9.5,owl,no,0.8,1000,2000,,,\n"
    return table(tmp_path, VERDICTS + text, "verdicts.csv")


def clips(folder, *arguments, status=0):
    birdhmm("export", *arguments, "--format", "clips", "-j1", "-o", folder, status=status)
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.wav"))


def raven(*arguments, columns=("Begin Time (s)", "Annotation", "Best Guess", "Verdict")):
    lines = rows(birdhmm("export", *arguments).out.replace("\t", ","))
    return [" ".join(row.get(name) or "." for name in columns) for row in lines]


def test_clips_hold_the_very_samples_with_padding_as_far_as_the_file_goes(events, tmp_path):
    names = clips(folder := tmp_path / "clips", events)
    assert names == ["Mésange_bleue/0.900_pond_a_0.50s.wav", "owl/0.800_pond_a_8.50s.wav"]
    for name, expected in zip(names, (SAMPLES[: int(2.5 * RATE)], SAMPLES[int(7.5 * RATE) :]), strict=True):
        samples, rate = soundfile.read(folder / name, dtype="int16")
        assert (rate, soundfile.info(folder / name).subtype) == (RATE, "PCM_16")
        assert np.array_equal(samples, expected)
    index = rows((folder / "clips.csv").read_text())
    assert [(row["clip"], row["clip_start_s"]) for row in index] == [(names[0], "0.0"), (names[1], "7.5")]
    assert [row["species"] for row in rows(birdhmm("list", folder).out)] == ["Mésange_bleue", "owl"]

    assert clips(folder, events, "--where", "species=unknown", "--pad", 0) == ["unknown/0.300_pond_a_4.00s.wav"]
    assert soundfile.info(next(folder.rglob("*.wav"))).duration == 1
    (folder / "mine.txt").touch()
    assert clips(folder, events, status=2) == ["unknown/0.300_pond_a_4.00s.wav"]


def test_clips_of_a_file_that_cannot_seek_are_cut_in_one_pass(tmp_path):
    encode(path := tmp_path / "a.mp3", np.tile(SAMPLES[:, 0], 2) / 2**17, RATE, "libmp3lame")
    spans_s = [(1, 12), (2, 3), (4.5, 5.5), (18, 19)]
    text = "".join(f"{path},{a},{b},owl,0.{n},1,2,owl,,,0,20,\n" for n, (a, b) in enumerate(spans_s))
    names = clips(tmp_path / "clips", table(tmp_path, HEADER + text), "--pad", 0)
    expected = read_excerpts(Recording(str(path)), [(0, 20)], AudioSettings(channel=0, block_s=5), RATE)[0][:, 0]
    for name, (a, b) in zip(names, spans_s, strict=True):
        found = soundfile.read(tmp_path / "clips" / name)[0]
        assert np.allclose(found, expected[round(a * RATE) : round(b * RATE)], rtol=0, atol=1e-6)


def test_missing_audio_is_named_and_the_other_clips_are_cut(events, audio, tmp_path):
    events.write_text(events.read_text().replace(str(audio), "/gone.wav", 1))
    assert clips(tmp_path / "clips", events, status=1) == ["owl/0.800_pond_a_8.50s.wav"]


def test_folder_names_stay_inside_and_apart():
    names = safe_names(["../x", "a/b", "a_b", "A:b", "CON", "..", ".hidden", "é" * 200])
    expected = {"../x": "_x", "a_b": "a_b", "A:b": "A_b (2)", "a/b": "a_b (3)", "CON": "_CON", "..": "_"}
    assert names == expected | {".hidden": "hidden", "é" * 200: "é" * 50}


def test_exports_keep_the_best_guess_and_follow_verdicts(events, verdicts, tmp_path):
    assert raven(events)[1:] == ["4.0 unknown owl .", "8.5 owl owl ."]
    assert raven(events, "--where", "confidence>0.2")[1] == "4.0 owl owl ."
    judged = ["3.5 owl owl yes", "8.5 '-owl owl no"]  # the apostrophe keeps it text
    assert raven(events, "--verdicts", verdicts)[1:] == raven(verdicts) == judged
    assert raven(events, "--verdicts", verdicts, "--where", "verdict=yes") == judged[:1]
    assert clips(tmp_path / "clips", verdicts) == ["-owl/0.800_pond_a_8.50s.wav", "owl/0.300_pond_a_3.50s.wav"]


def test_notes_are_exported_with_their_scores(audio, tmp_path):
    text = (
        f"path,start_s,end_s,species,score,low_hz,high_hz\n{audio},1,1.2,owl,-0.5,400,900\n{audio},2,2.2,owl,-3,1,9\n"
    )
    notes = table(tmp_path, text)
    assert raven(notes, "--where", "score>-1", columns=("Annotation", "Confidence", "Score")) == ["owl . -0.5"]
    assert clips(tmp_path / "clips", notes) == ["owl/pond_a_1.00s.wav", "owl/pond_a_2.00s.wav"]


def test_text_stays_text_in_a_workbook_and_numbers_are_numbers(tmp_path, monkeypatch):
    labels = ["=1+1", "MAR1", "Mésange 山雀", "007", "<r>&</r>", "https://a.invalid", "=1+1"]
    columns = "path", "start_s", "species", "confidence", "site", "datetime"
    write_table(tmp_path / "e.csv", columns, [("/a.wav", "1.500", n, "0.25", n, "2024-05-01T05:30:00") for n in labels])
    monkeypatch.setattr(workbook, "MAX_ROWS", 6)
    birdhmm("export", tmp_path / "e.csv", "-o", tmp_path / "e.xlsx")
    book = openpyxl.load_workbook(tmp_path / "e.xlsx")
    assert book.sheetnames == ["Results", "Results 2", "Species"]
    found = [row for name in book.sheetnames[:2] for row in [*book[name].values][1:]]
    assert found == [("/a.wav", 1.5, name, 0.25, name, datetime(2024, 5, 1, 5, 30)) for name in labels]
    assert {cell.data_type for cell in book["Results"]["C"]} == {"s"}
    assert [*book["Species"].values][1] == ("=1+1", 2, 1, 0, 0.25)


def test_events_are_drawn_where_they_are_even_on_audio_that_has_moved(events, audio, tmp_path):
    moved = audio.rename(tmp_path / "a.wav")
    [axes] = plot_events(
        read_findings([events], Selection()), AudioSettings(channel=0, block_s=5), audio=moved, start_s=3
    ).axes
    assert [(*box.get_xy(), box.get_width(), box.get_height()) for box in axes.patches] == [
        (8.5, 1, 1, 1),
        (4, 1, 1, 1),
    ]
    assert [text.get_text() for text in axes.texts] == ["owl 0.80", "owl? 0.30"]
    assert (axes.get_xlim(), axes.get_title()) == ((3, 10), "pond/a.wav: 2 of its 3 events")
    birdhmm("plot", moved, events, "-o", tmp_path / "a.svg")
    assert "no such file" in birdhmm("plot", events, "-o", tmp_path / "a.svg", status=1).err
