"""Training folders: their names, their annotation files and what cannot be read in them."""

import json
import shutil
from pathlib import Path

import pytest

from birdhmm.core.errors import InputError
from birdhmm.io.inputs.listing import list_inputs, list_training
from birdhmm.io.tables.selection import Selection
from tests.conftest import birdhmm
from tests.helpers import rows
from tests.io.annotation_files import marked, raven, recordings, write

SITES = {"north/a.wav": None, "north/a.txt": "1\t2\tWren\n", "south/a.wav": None, "south/b.wav": None}


def test_folders_named_as_for_birdnet_survive_a_manifest(tmp_path):
    names = ["-Wren", "-Wren,-Owl", "Background", "Noise", "Owl,-Wren", "SILENCE", "Wren, Robin", "other"]
    write(tmp_path / "songs", {f"{name}/a.wav": "" for name in names})
    birdhmm("list", tmp_path / "songs", "-o", tmp_path / "m.csv")
    for given in ("songs", "m.csv"):
        assert [(Path(item.path).parent.name, item.label, item.absent) for item in recordings(tmp_path / given)] == [
            ("-Wren", "background", ("Wren",)),
            ("-Wren,-Owl", "background", ("Wren", "Owl")),
            ("Background", "background", ()),
            ("Noise", "background", ()),
            ("Owl,-Wren", "Owl", ()),
            ("SILENCE", "background", ()),
            ("Wren, Robin", "Wren", ()),
            ("Wren, Robin", "Robin", ()),
            ("other", "background", ()),
        ]
    classes = list_inputs([tmp_path / "songs"], Selection(), labelled=True, species=False)
    assert [entry.recording.label for entry in classes] == names


@pytest.mark.parametrize(
    ("names", "labels", "warning"),
    [
        (["Wren,Robin"], ["Wren", "Robin"], ""),
        (["Robin", "Wren", "Wren, Robin"], ["Robin", "Wren", "Wren", "Robin"], ""),
        (["Wren", "Wren, Robin"], ["Wren", "Wren", "Robin"], "taken for Wren and Robin"),
        (["Owl, Barn", "Owl, Tawny"], ["Owl, Barn", "Owl, Tawny"], "taken for one species"),
    ],
)
def test_a_comma_in_a_folders_name_parts_species_unless_it_reads_as_one_name(tmp_path, caplog, names, labels, warning):
    write(tmp_path, {f"{name}/a.wav": "" for name in names})
    assert [item.label for item in recordings(tmp_path)] == labels
    assert warning in caplog.text if warning else not caplog.text


def test_two_species_in_a_window_are_both_present_and_noise_beside_them_is_not(tmp_path):
    write(tmp_path, {"a.wav": None, "a.txt": "0\t3\tNoise\n0\t3\tWren\n0\t3\tOwl\n0\t3\twren\n3\t6\tNoise\n"})
    assert marked(tmp_path, "a.txt") == [("a.wav", 0, "Wren"), ("a.wav", 0, "Owl"), ("a.wav", 3, "background")]


def test_audio_of_two_species_goes_through_every_stage_and_gets_one_decision(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, source in (("Wren", "01/bird-01"), ("Owl", "02/bird-01"), ("Wren,Owl", "02/bird-02")):
        Path("songs", name).mkdir(parents=True)
        shutil.copy(corpus / f"synthetic-{source}.wav", f"songs/{name}")
    for shard in (1, 2):
        birdhmm("detect", "songs", "--shard", f"{shard}/2", "-j1", "-o", f"p{shard}.h5")
    birdhmm("merge", "p1.h5", "p2.h5", "-o", "p.h5")
    birdhmm("track", "p.h5", "-j1", "-o", "t.h5")
    birdhmm("cluster", "t.h5", "-j1", "-o", "c.h5")
    birdhmm("train-hmm", "t.h5", "--clusters", "c.h5", "-j1", "-o", "h.h5")
    birdhmm("calibrate", "h.h5", "t.h5", "--set", "classifier.examples=300", "-j1", "-o", "m.h5")
    learnt = {(Path(row["path"]).parent.name, row["species"]) for row in rows(birdhmm("export", "c.h5").out)}
    assert learnt == {("Wren", "Wren"), ("Owl", "Owl"), ("Wren,Owl", "Wren"), ("Wren,Owl", "Owl")}
    for given in ("songs", "t.h5"):
        birdhmm("decode", "m.h5", given, "-j1", "-o", "r.csv")
        assert len(rows(Path("r.csv").read_text())) == 3
        assert json.loads(birdhmm("score", "songs", "r.csv", "--json").out)["accuracy"]["n"] == 3


def test_sites_with_annotations_are_never_taken_for_species_in_silence(tmp_path):
    write(tmp_path, SITES)
    assert "such as Wren in" in birdhmm("train", tmp_path, "-o", tmp_path / "m.h5", status=1).err
    assert "--labels annotations" in birdhmm("list", tmp_path).err
    listed = birdhmm("list", tmp_path, "--labels", "annotations")
    assert [(row["species"], row["selection_start_s"]) for row in rows(listed.out)] == [("Wren", "1.0")]
    assert "no annotation file are left out: 2" in listed.err
    assert [label for *_, label in marked(tmp_path, ".", labels_from="folders")] == ["north", "south", "south"]


def test_annotations_in_a_folder_of_their_own_are_noticed(tmp_path):
    write(tmp_path, {"audio/a.wav": None, "labels/a.Table.1.selections.txt": raven((1, 2, "Wren"))})
    with pytest.raises(InputError, match="choose with --labels"):
        marked(tmp_path, ".")
    assert marked(tmp_path, ".", labels_from="annotations") == [("audio/a.wav", 1, "Wren")]


def test_species_folders_keep_their_names_beside_agreeing_annotations_and_strays(tmp_path):
    strays = {"notes.txt": "", "Owl/鳥.txt": "鳥", "visits.csv": "site,start,end\nnorth,2024-05-01,2024-05-09\n"}
    boxes = {"Wren/a.txt": "1\t2\twren\n", "Owl/a.txt": raven((1, 2))}
    write(tmp_path, {"Wren/a.wav": None, "Owl/a.wav": None, **boxes, **strays})
    assert marked(tmp_path, ".") == [("Owl/a.wav", 0, "Owl"), ("Wren/a.wav", 0, "Wren")]


def test_background_inside_the_training_folder_is_no_species(tmp_path):
    write(tmp_path, {"songs/Wren/a.wav": "", "songs/wind/a.wav": "", "m.csv": "path,species\nsongs/wind/a.wav,Owl\n"})
    listed = list_training([tmp_path / "songs"], [tmp_path / "songs/wind"], Selection())
    assert [entry.recording.label for entry in listed] == ["Wren", "background"]
    with pytest.raises(InputError, match=r"is --background, but is labelled Owl in .* line 2"):
        list_training([tmp_path / "m.csv"], [tmp_path / "songs/wind"], Selection())


def test_what_cannot_be_read_is_counted_and_a_lost_species_is_named(tmp_path):
    write(tmp_path, dict.fromkeys(["Wren/a.wav", "Wren/a.wac", "Owl/a.WAC", "Owl/b.wac", "Tit/a.xyz"], ""))
    messages = birdhmm("train", tmp_path, "-j1", "-o", tmp_path / "m.h5", status=1).err
    assert "Owl: 2 .wac files cannot be read" in messages
    assert [f"so {name} is left out" in messages for name in ("Owl", "Tit", "Wren")] == [True, True, False]
    listed = birdhmm("list", tmp_path, status=1)
    assert len(rows(listed.out)) == 1
    assert "so Tit is left out" in listed.err
    assert not birdhmm("list", tmp_path, "--where", "species=Wren").err


def test_a_folder_is_listed_once_however_many_annotation_files_it_holds(tmp_path, monkeypatch):
    write(tmp_path, {f"{n}.{ending}": "1\t2\tWren\n" for n in range(20) for ending in ("wav", "txt")})
    paths, listings, iterdir = list(tmp_path.glob("*.txt")), [], Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda path: listings.append(path) or iterdir(path))
    assert len(recordings(*paths)) == 20
    assert listings == [tmp_path]
