"""-o replaces only what birdhmm wrote, unless --force says otherwise."""

import shutil
from pathlib import Path

import pytest

from birdhmm.stages.result_tables import Events
from tests.conftest import birdhmm

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"
DECODE = "decode STAGED/model.h5 STAGED/tracks.h5 --where fold=3 -j1"
TRAIN_HMM = "train-hmm STAGED/tracks.h5 --where species=synthetic-01 --set hmm.components=1 -j1"
EVENTS = "path,start_s,end_s,species,confidence,low_hz,high_hz,best_guess,notes,datetime"


@pytest.fixture
def run(corpus, staged, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    places = {"CORPUS": corpus, "STAGED": staged, "MODEL": model, "SONG": corpus / "synthetic-01/bird-03.wav"}

    def run(line, status=0):
        words = (word.partition("/") for word in line.split())
        return birdhmm(*(f"{places.get(head, head)}{slash}{rest}" for head, slash, rest in words), status=status)

    return run


def refused(run, line, path):
    before = path.read_bytes()
    [message] = run(line, status=2).err.splitlines()
    assert path.name in message
    assert "--force" in message
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "line",
    [
        "decode MODEL SONG --all-scores -o out.csv",
        "decode MODEL SONG --events -o out.csv",
        "decode MODEL SONG --notes --all-scores -o out.csv",
        "export STAGED/tracks.h5 --where fold=3 -o out.csv",
        "export STAGED/clusters.h5 -o out.csv",
        "calibrate STAGED/model.h5 STAGED/tracks.h5 -o out.h5",
        "merge MODEL -o out.h5",
    ],
)
def test_result_tables_and_archives_are_known_by_their_content_alone(run, tmp_path, line):
    run(line)
    for receipt in tmp_path.glob(".*"):
        receipt.unlink()
    before = (output := tmp_path / line.split()[-1]).stat().st_ino
    run(line)
    assert output.stat().st_ino != before


@pytest.mark.parametrize(
    "header",
    [
        EVENTS,
        "path,species,confidence,best_guess,duration_s,tracks,detected_s,id,start_s,end_s,datetime,score a,score_b",
    ],
)
def test_the_tables_of_the_first_release_are_replaced(run, tmp_path, header):
    (tmp_path / "r.csv").write_text(f"{header}\n")
    run("decode MODEL SONG -o r.csv")
    assert "bird-03.wav" in (tmp_path / "r.csv").read_text()


def test_a_column_that_decode_gains_is_not_taken_for_a_persons(run, tmp_path, monkeypatch):
    start = Events.__init__

    def with_site(self, *arguments, **options):
        start(self, *arguments, **options)
        self.columns = (*self.columns, "site")

    monkeypatch.setattr(Events, "__init__", with_site)
    run("decode MODEL SONG --events -o r.csv")
    shutil.copy(tmp_path / "r.csv", tmp_path / "copy.csv")
    run("decode MODEL SONG --events -o copy.csv")
    run("decode MODEL SONG -o r.csv")
    assert "site" not in (tmp_path / "r.csv").read_text().splitlines()[0]


@pytest.mark.parametrize(
    "line",
    [
        "report STAGED/model.h5 -j1",
        "info MODEL",
        "info MODEL --json",
        *(f"score CORPUS/manifest.csv {name}.csv{form}" for name in ("r", "events") for form in ("", " --json")),
    ],
)
def test_a_summary_is_known_without_its_receipt_but_a_persons_page_is_not(run, tmp_path, line):
    if line.startswith("score"):
        run("decode MODEL SONG --events -o events.csv" if "events" in line else "decode MODEL SONG -o r.csv")
    run(f"{line} -o out.html")
    (tmp_path / "out.html").rename(tmp_path / "moved.html")
    run(f"{line} -o moved.html")
    (tmp_path / "mine.html").write_text('<!doctype html>\n<html lang="en">\n<title>Birds</title>\n')
    refused(run, f"{line} -o mine.html", tmp_path / "mine.html")


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("list CORPUS/synthetic-01 -o songs.csv", "songs.csv"),
        ("subset STAGED/tracks.h5 --parts 1/2 -o half.csv", "half.csv"),
        ("config -o mine.yaml", "mine.yaml"),
        ("info MODEL -o info.txt", "info.txt"),
        ("score CORPUS/manifest.csv r.csv --json -o score.json", "score.json"),
        ("plot STAGED/clusters.h5 -o sizes.svg", "sizes.svg"),
        ("report r.csv --best 1 -j1 -o page.html", "page.html"),
        ("export r.csv -o r.selections.txt", "r.selections.txt"),
        ("export r.csv --format audacity -o labels", "labels/synthetic-04/bird-06.wav.birdhmm.txt"),
        ("export STAGED/tracks.h5 -o t.htk", "t.htk.mlf"),
        ("export STAGED/model.h5 -o m.mmf", "m.mmf"),
        ("simulate --species 1 --recordings 1 --seconds 1 -o song", "song/manifest.csv"),
    ],
)
def test_a_command_runs_twice_until_a_person_edits_its_output(run, tmp_path, line, name):
    if "r.csv" in line:
        run(f"{DECODE} -o r.csv")
    run(line)
    run(line)
    path = tmp_path / name
    path.write_bytes(path.read_bytes() + b"corrected\n")
    files = {other: other.stat().st_ino for other in tmp_path.rglob("*")}
    assert "--force" in run(line, status=2).err
    assert {other: other.stat().st_ino for other in tmp_path.rglob("*")} == files
    run(f"{line} --force")
    assert not path.read_bytes().endswith(b"corrected\n")
    run(line)


@pytest.mark.parametrize(
    "text",
    [
        "path,species\nwren.wav,wren\n",
        "path,start_s,end_s,species,verdict,confidence,low_hz,high_hz\n",
        f"{EVENTS},verdict\n",
        f"\ufeff{EVENTS}\r\n",
        "1.0\t2.0\twren\n",
        "hmm:\n  states: 9\n",
    ],
)
def test_a_persons_file_needs_force(run, tmp_path, text):
    (tmp_path / "mine").write_bytes(text.encode())
    for line in (DECODE, TRAIN_HMM, "list SONG", "config", "export STAGED/clusters.h5"):
        refused(run, f"{line} -o mine", tmp_path / "mine")
    run(f"{DECODE} -o mine --force")


def test_another_commands_output_needs_force(run, tmp_path):
    run("list SONG -o songs.csv")
    refused(run, f"{DECODE} -o songs.csv", tmp_path / "songs.csv")


@pytest.mark.parametrize("version", [1, 2])
def test_an_archive_gives_way_only_to_its_own_kind(run, staged, model, tmp_path, version):
    shutil.copy(FORMAT_1 / "model.h5" if version == 1 else model, tmp_path / "m.h5")
    shutil.copy((FORMAT_1 if version == 1 else staged) / "tracks.h5", tmp_path / "t.h5")
    for line in (DECODE, TRAIN_HMM, "track STAGED/peaks.h5", "merge STAGED/model.h5", "train-detector", "info MODEL"):
        refused(run, f"{line} -o m.h5", tmp_path / "m.h5")
    refused(run, "detect SONG -o t.h5", tmp_path / "t.h5")
    run("track STAGED/peaks.h5 -j1 -o t.h5")
    run("calibrate STAGED/model.h5 STAGED/tracks.h5 -o m.h5")


def test_force_never_replaces_an_input(run, corpus, tmp_path):
    (tmp_path / "new").mkdir()
    shutil.copy(corpus / "synthetic-01/bird-01.wav", tmp_path / "new/a.wav")
    assert "also an input" in run("decode MODEL new -o new/a.wav --force", status=2).err
    assert "holds an input" in run("simulate CORPUS/manifest.csv -o CORPUS --force", status=2).err


def test_simulating_again_leaves_nothing_of_the_earlier_corpus(run, tmp_path):
    run("simulate --species 2 --recordings 2 --seconds 1 -o song")
    run("simulate --species 1 --recordings 1 --seconds 1 -o song")
    found = sorted(path.name for path in (tmp_path / "song").rglob("[!.]*"))
    assert found == ["bird-01.wav", "manifest.csv", "syllables.csv", "synthetic-01"]
