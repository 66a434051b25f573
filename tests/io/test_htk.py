import re
import shlex
import struct
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from birdhmm.io.archives.models import read_model
from birdhmm.io.htk import write_macros
from tests.conftest import birdhmm


def parameters(path):
    frames, period, size, kind = struct.unpack(">iihh", path.read_bytes()[:12])
    return period, size, kind, np.fromfile(path, ">f4", offset=12).reshape(frames, size // 4)


def definitions(text):
    """Each HMM as a list of keywords, each with its numbers."""
    return {
        name: [(key, np.array(numbers.split(), float)) for key, numbers in re.findall(r"<(\w+)>([^<~]*)", body)]
        for name, body in re.findall(r'~h "(.*?)"(.*?<ENDHMM>)', text, re.DOTALL)
    }


def test_features_have_the_papers_header_and_the_archives_values(staged, tmp_path):
    birdhmm("export", staged / "tracks.h5", "-o", tmp_path / "t.htk")
    *header, frames = parameters(tmp_path / "t.htk")
    assert header == [10_000, 12, 777]
    with h5py.File(staged / "tracks.h5") as file:
        np.testing.assert_array_equal(frames, file["tracks/features"])
        ranges = re.findall(r"t\.htk\[(\d+),(\d+)\]", (tmp_path / "t.htk.scp").read_text())
        assert [int(last) + 1 for _, last in ranges] == file["tracks/offsets"][1:].tolist()
    assert (tmp_path / "t.htk.mlf").read_text().startswith('#!MLF!#\n"*/r1_bird_01_t1.lab"\nsynthetic_01\n.\n')


@pytest.mark.parametrize("folder", ["htk", "my htk"])
def test_the_script_files_paths_open_from_the_working_directory(staged, tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    birdhmm("export", staged / "tracks.h5", "-o", f"{folder}/t.htk")
    entries = shlex.split(Path(folder, "t.htk.scp").read_text())
    assert {re.fullmatch(r"\w+\.htk=(.*)\[\d+,\d+\]", entry)[1] for entry in entries} == {f"{folder}/t.htk"}


@pytest.mark.parametrize(("name", "message"), [("a,b/t.htk", "cannot name"), (f"{'x' * 240}/t.htk", "too long")])
def test_a_path_that_htk_would_misread_is_refused(staged, tmp_path, name, message):
    assert message in birdhmm("export", staged / "tracks.h5", "-o", tmp_path / name, status=2).err
    assert not (tmp_path / name).exists()


def test_the_labels_of_any_tracks_name_their_own_species_hmms(staged, tmp_path):
    birdhmm("export", staged / "tracks.h5", "--where", "species=synthetic-02,synthetic-04", "-o", tmp_path / "t.htk")
    labels = set((tmp_path / "t.htk.mlf").read_text().splitlines()[2::3])
    assert labels == {"synthetic_02", "synthetic_04"}
    assert labels < set(definitions(birdhmm("export", staged / "model.h5").out))


def test_awkward_labels_get_distinct_names_that_htk_can_read(staged, tmp_path):
    entry = read_model([staged / "model.h5"]).species[0]
    species = ["Wren", "wren 1", "wren-1", "7", "Mésange", "Mesange", "鶯"]
    write_macros(tmp_path / "m.mmf", [replace(entry, species=name) for name in species])
    names = definitions((tmp_path / "m.mmf").read_text())
    assert len(names) == len(species) * len(entry.units)
    assert all(re.fullmatch(r"[a-z][a-z0-9_]*", name) for name in names)


def test_macros_hold_every_hmm(staged, tmp_path):
    birdhmm("train-hmm", staged / "tracks.h5", "--set", "hmm.components=2", "-j1", "-o", tmp_path / "m.h5")
    found = definitions(birdhmm("export", tmp_path / "m.h5").out)
    units = [unit for entry in read_model([tmp_path / "m.h5"]).species for unit in entry.units]
    assert len(found) == len(units)
    assert any(unit.hmm.components > 1 for unit in units)
    for items, unit in zip(found.values(), units, strict=True):
        values = {
            key: np.array([v for k, v in items if k == key]) for key in ("NUMSTATES", "MEAN", "VARIANCE", "TRANSP")
        }
        assert values["NUMSTATES"] == 15
        np.testing.assert_allclose(values["MEAN"][:, 1:], unit.hmm.emissions.means.reshape(-1, 3), rtol=1e-6)
        np.testing.assert_allclose(values["VARIANCE"][:, 1:], unit.hmm.emissions.variances.reshape(-1, 3), rtol=1e-6)
        transitions = values["TRANSP"][0, 1:].reshape(15, 15)
        np.testing.assert_allclose(transitions.sum(axis=1), [1] * 14 + [0], rtol=1e-6)
        np.testing.assert_allclose(transitions.diagonal()[1:-1], unit.hmm.stay, rtol=1e-6)


def test_the_layout_is_that_of_real_htk_files(data, staged):
    period, size, kind, _ = parameters(data / "formats/htk/file.htk")
    assert (period, size, kind & 0o1400) == (100_000, 156, 777 & 0o1400)
    texts = (data / "formats/htk/hmmdefs").read_text(), birdhmm("export", staged / "model.h5").out
    assert len({re.sub(r"\d+|MFCC_D_A_0|USER_D_A", "", text[: text.index("<DIAGC>")]) for text in texts}) == 1
    real, ours = (next(iter(definitions(text).values())) for text in texts)
    assert [key for key, _ in ours[:14] + ours[-2:]] == [key for key, _ in real]
    for items in (real, ours):
        np.testing.assert_allclose(items[5][1], np.log(2 * np.pi * items[4][1][1:]).sum(), rtol=1e-5)
