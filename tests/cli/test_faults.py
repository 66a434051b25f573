"""Bad input gets one clear line, and the rest of a batch finishes."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from birdhmm.hmm import baum_welch
from tests.conftest import QUICK, birdhmm
from tests.helpers import RATE, rows

CAUSES = {
    "empty.wav": "the file is empty",
    "header.wav": "a header, but no samples",
    "text.wav": "not readable as audio",
    "text.mp3": "not readable as audio",
    "nan.wav": "damaged samples",
    "link.wav": "no such file",
}


@pytest.fixture
def mixed(corpus, tmp_path):
    folder = tmp_path / "mixed"
    folder.mkdir()
    shutil.copy(corpus / "synthetic-01/bird-03.wav", folder / "good.wav")
    soundfile.write(folder / "silence.wav", np.zeros(RATE), RATE)
    soundfile.write(folder / "short.wav", np.full(10, 0.1), RATE)
    (folder / "empty.wav").touch()
    soundfile.write(folder / "header.wav", np.zeros(0), RATE)
    for name in ("text.wav", "text.mp3"):
        (folder / name).write_text("<html>Not found</html>")
    soundfile.write(folder / "nan.wav", np.append(np.zeros(RATE), np.nan), RATE, "FLOAT")
    (folder / "link.wav").symlink_to(folder / "nowhere")
    return folder


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_bad_file_is_named_once_and_the_others_finish(model, mixed, jobs):
    command = [sys.executable, "-m", "birdhmm", "decode", model, mixed, f"-j{jobs}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    lines = done.stderr.splitlines()
    assert len(lines) == len(CAUSES)
    for line, name in zip(lines, sorted(CAUSES), strict=True):
        assert line.startswith(f"error: {mixed / name}: {CAUSES[name]}")
    found = [(row["path"], row["species"], row["best_guess"]) for row in rows(done.stdout)]
    assert found == [
        (f"{mixed}/good.wav", "synthetic-01", "synthetic-01"),
        (f"{mixed}/short.wav", "unknown", ""),
        (f"{mixed}/silence.wav", "unknown", ""),
    ]


def test_if_every_input_fails_the_earlier_output_stays(model, mixed, tmp_path):
    birdhmm("decode", model, mixed / "good.wav", "-o", tmp_path / "r.csv")
    earlier = (tmp_path / "r.csv").read_text()
    outcome = birdhmm("decode", model, mixed / "empty.wav", "-o", tmp_path / "r.csv", status=1)
    assert outcome.err.count("\n") == 1
    assert (tmp_path / "r.csv").read_text() == earlier


def test_a_missing_file_stops_training_at_once_but_not_decoding(model, mixed):
    (mixed / "m.csv").write_text("path,species\ngood.wav,a\ngone.wav,b\n")
    message = f"error: {mixed}/m.csv, line 3: no such file: gone.wav (paths are relative to the manifest)\n"
    assert birdhmm("train", mixed / "m.csv", "-o", mixed / "m.h5", status=1).err == message
    assert not (mixed / "m.h5").exists()
    outcome = birdhmm("decode", model, mixed / "m.csv", status=1)
    assert (outcome.err, len(rows(outcome.out))) == (message, 1)


def test_a_species_that_cannot_be_trained_is_named(mixed):
    (mixed / "m.csv").write_text("path,species\ngood.wav,wren\nsilence.wav,dove\nempty.wav,owl\n")
    message = birdhmm("train", mixed / "m.csv", *QUICK, "-j1", "-o", mixed / "m.h5", status=1).err
    assert "dove is left out of the model: 0 tracks" in message
    assert "owl is left out of the model" in message
    assert "species: 1" in birdhmm("info", mixed / "m.h5").out


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train manifest.csv -o manifest.csv", 2, "also an input"),
        ("decode MODEL -o good.wav silence.wav", 2, "name of a recording"),
        ("decode MODEL good.wav -o .", 2, "ordinary file"),
        ("decode MODEL good.wav -o good.wav/r.csv", 1, "cannot write"),
        ("decode good.wav MODEL", 1, "not an archive; wanted a model archive"),
        ("decode MODEL MODEL", 1, "wanted a tracks archive"),
        ("decode MODEL absent/", 1, "no such file or folder"),
        ("decode MODEL good.wav --shard 3/2", 2, "K from 1 to N"),
        ("decode MODEL good.wav --jobs 0", 2, "--jobs"),
        ("decode MODEL good.wav --where fold", 2, "column=value"),
        ("decod", 2, "No such command"),
        ("train good.wav -o m.h5", 1, "no species label"),
        ("train manifest.csv --config papr -o m.h5", 2, "the presets are default, paper"),
        ("train manifest.csv --set syllables.count=999 -o m.h5", 2, "under hmm.components"),
        ("train manifest.csv --config paper --set detect.frame_samples=200 -o m.h5", 2, "train-detector"),
        ("score manifest.csv manifest.csv", 1, "not a table from birdhmm decode"),
        ("plot good.wav --start 99 -o a.png", 2, "ends at 4.00 s"),
        ("plot good.wav -o a.doc", 2, ".png"),
        ("info manifest.csv", 1, "not an archive"),
    ],
)
def test_a_mistake_gets_one_line(model, mixed, monkeypatch, line, status, message):
    monkeypatch.chdir(mixed)
    (mixed / "manifest.csv").write_text("path,species\ngood.wav,wren\n")
    [said] = birdhmm(*(model if word == "MODEL" else word for word in line.split()), status=status).err.splitlines()
    assert said.startswith("error: ")
    assert message in said


def test_without_the_extra_the_message_says_how_to_install_it(staged, tmp_path, monkeypatch):
    monkeypatch.setattr(baum_welch, "find_spec", lambda name: None)
    outcome = birdhmm("train-hmm", staged / "tracks.h5", "--engine", "pomegranate", "-o", tmp_path / "m.h5", status=2)
    assert "pip install '.[pomegranate]'" in outcome.err
