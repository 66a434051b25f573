"""What `score` makes of each kind of reference."""

import json

import pytest

from tests.conftest import birdhmm
from tests.io.annotation_files import EVENTS, raven, write

DECISIONS = "path,species,confidence,best_guess,start_s,end_s\n"
REFERENCES = {
    ".": {"a.txt": "1\t4\tWren\n", "notes.txt": "Début à 5 h\n".encode("cp1252"), "todo.txt": ""},
    "labels": {"labels/a.Table.1.selections.txt": raven((1, 4, "Wren"))},
    "all.txt": {"all.txt": raven((1, 4, "a.wav", "Wren"), columns="Begin File\tSpecies")},
    "boxes.csv": {"boxes.csv": "path,start,end,low_hz,high_hz,species\na.wav,1,4,2000,4000,Wren\n"},
}


def score(*arguments):
    return json.loads(birdhmm("score", *arguments, "--json").out)


@pytest.fixture
def events(tmp_path):
    """Three seconds of a wren in a.wav, and four more in a file that has none."""
    found = f"{tmp_path}/a.wav,1,4,Wren,0.9,1,2\n{tmp_path}/b.wav,0,4,Wren,0.9,1,2\n"
    write(tmp_path, {"a.wav": None, "b.wav": None, "e.csv": EVENTS + found})
    return tmp_path / "e.csv"


@pytest.mark.parametrize("name", REFERENCES)
def test_detections_in_files_without_the_bird_are_false(events, tmp_path, name):
    write(tmp_path, REFERENCES[name])
    report = score(tmp_path / name, events)
    assert (report["segments"]["precision"]["value"], report["references"]) == (pytest.approx(300 / 7), 2)
    assert "counted as without the birds" in birdhmm("score", tmp_path / name, events).out
    assert score(tmp_path / name, events, "--only-marked")["segments"]["precision"]["value"] == 100


def test_one_recordings_annotations_say_nothing_of_the_others(events, tmp_path):
    write(tmp_path, {"a.Table.1.selections.txt": REFERENCES["all.txt"]["all.txt"]})
    assert score(tmp_path / "a.Table.1.selections.txt", events)["no_reference"] == 1


def test_choosing_a_species_keeps_the_files_that_hold_only_others(events, tmp_path):
    write(tmp_path, {"m.csv": "path,start_s,end_s,species\na.wav,1,4,Wren\nb.wav,0,4,Owl\n"})
    scores = score(tmp_path / "m.csv", events, "--where", "species=Wren")["segments"]
    assert (scores["precision"]["value"], scores["recall"]["value"]) == (pytest.approx(300 / 7), 100)


def test_an_unmarked_recording_in_a_species_folder_is_not_without_its_bird(tmp_path):
    names = ("Wren/a.wav", "Wren/b.wav", "Noise/a.wav")
    events = "".join(f"{tmp_path}/songs/{name},1,2,Wren,0.9,2000,3000\n" for name in names)
    write(tmp_path / "songs", dict.fromkeys(names) | {"Wren/a.txt": "1\t2\tWren\n"})
    write(tmp_path, {"e.csv": EVENTS + events})
    report = score(tmp_path / "songs", tmp_path / "e.csv")
    assert (report["unmarked"], report["no_reference"]) == (1, 1)


@pytest.mark.parametrize("label", ["", "background", "None"])
def test_a_row_for_a_file_without_the_bird_needs_no_times(tmp_path, label):
    events = "".join(f"{tmp_path}/{name}.wav,1,2,Wren,0.9,2000,3000\n" for name in "ab")
    write(tmp_path, {"m.csv": f"path,species,start,end\na.wav,Wren,1,2\nb.wav,{label},,\n", "e.csv": EVENTS + events})
    lines = [line.split() for line in birdhmm("score", tmp_path / "m.csv", tmp_path / "e.csv").out.splitlines()]
    assert lines.count(["Wren", "1", "2", "100.0", "50.0", "66.7"]) == 2


def test_a_mark_that_names_two_species_counts_for_both(tmp_path):
    events = "".join(f"{tmp_path}/a.wav,1,2,{name},0.9,2000,3000\n" for name in ("Wren", "Owl"))
    write(tmp_path, {"a.wav": None, "a.txt": "1\t2\tWren,Owl\n", "e.csv": EVENTS + events})
    lines = [line.split() for line in birdhmm("score", tmp_path / "a.txt", tmp_path / "e.csv").out.splitlines()]
    assert lines.count(["all", "species", "2", "2", "100.0", "100.0", "100.0"]) == 2


def test_selections_that_list_wrote_score_without_their_context(events, tmp_path):
    write(tmp_path, {"a.txt": "1\t4\tWren\n"})
    birdhmm("list", tmp_path / "a.txt", "-o", tmp_path / "m.csv")
    assert score(tmp_path / "m.csv", events)["segments"]["recall"]["value"] == 100


def test_decoded_selections_are_told_apart_by_their_bands(corpus, model, tmp_path):
    audio = corpus / "synthetic-01/bird-03.wav"
    boxes = f"{audio},0.5,3.5,1000,15000,synthetic-01\n{audio},0.5,3.5,20000,21000,Noise\n"
    write(tmp_path, {"boxes.csv": "path,start_s,end_s,low_hz,high_hz,species\n" + boxes})
    birdhmm("list", tmp_path / "boxes.csv", "-o", tmp_path / "m.csv")
    birdhmm("decode", model, tmp_path / "m.csv", "-j1", "-o", tmp_path / "r.csv")
    for name in ("boxes.csv", "m.csv"):
        assert score(tmp_path / name, tmp_path / "r.csv")["accuracy"]["correct"] == 2


@pytest.mark.parametrize(
    ("folder", "species", "correct"),
    [
        ("Wren,Owl", "Wren", 1),
        ("Wren,Owl", "Owl", 1),
        ("Wren,Owl", "Tit", 0),
        ("Noise", "unknown", 1),
        ("Noise", "Tit", 0),
        ("-Wren", "Tit", 1),
        ("-Wren", "Wren", 0),
    ],
)
def test_a_decision_is_right_if_it_agrees_with_the_folders_name(tmp_path, folder, species, correct):
    row = f'"{tmp_path}/truth/{folder}/a.wav",{species},0.9,{species.replace("unknown", "Tit")}\n'
    write(tmp_path, {f"truth/{folder}/a.wav": "", "truth/notes.txt": "", "r.csv": DECISIONS + row})
    accuracy = score(tmp_path / "truth", tmp_path / "r.csv")["accuracy"]
    assert (accuracy["correct"], accuracy["n"]) == (correct, 1)
