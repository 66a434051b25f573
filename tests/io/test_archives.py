import shutil

import h5py
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from birdhmm.core.arrays import offsets_of
from birdhmm.core.errors import InputError
from birdhmm.core.recording import Recording
from birdhmm.frontend.tracks import Tracks
from birdhmm.io.archives.tracks import list_stored, read_tracks, write_recordings
from birdhmm.io.output.files import replacing
from birdhmm.io.tables.selection import Selection
from tests.conftest import birdhmm


def test_tracks_are_readable_with_plain_h5py(staged):
    with h5py.File(staged / "tracks.h5") as file:
        assert (file.attrs["kind"], file.attrs["format_version"]) == ("tracks", 2)
        assert file["recordings/label"].asstr()[0] == "synthetic-01"
        assert file["recordings/offsets"][-1] == len(file["tracks/first_frame"]) == len(file["tracks/offsets"]) - 1
        assert file["tracks/offsets"][-1] == len(file["tracks/features"])
        assert np.diff(file["tracks/offsets"]).min() >= 14


def test_the_wrong_kind_names_the_right_one_and_its_command(staged, tmp_path):
    outcome = birdhmm("cluster", staged / "peaks.h5", "-o", tmp_path / "c.h5", status=1)
    assert "a peaks archive; wanted a tracks archive (from birdhmm track)" in outcome.err


def test_a_newer_format_is_refused(staged, tmp_path):
    with h5py.File(shutil.copy(staged / "model.h5", tmp_path), "r+") as file:
        file.attrs["format_version"] = 99
    assert "format version 99" in birdhmm("info", tmp_path / "model.h5", status=1).err


@pytest.mark.parametrize("damage", ["cut", "flip"])
def test_damage_is_noticed(staged, tmp_path, damage):
    raw = bytearray((staged / "model.h5").read_bytes())
    with h5py.File(staged / "model.h5") as file:
        place = file["gaussians/means"].id.get_chunk_info(0).byte_offset + 5
    raw[place] ^= 0x10
    (tmp_path / "m.h5").write_bytes(raw[:place] if damage == "cut" else raw)
    assert "damaged" in birdhmm("decode", tmp_path / "m.h5", staged / "tracks.h5", status=1).err


def test_tracks_made_with_other_settings_are_refused(staged, tmp_path):
    other = tmp_path / "t.h5"
    birdhmm("track", staged / "peaks.h5", "--set", "track.min_frames=20", "-j1", "-o", other)
    for command in (("decode", staged / "model.h5"), ("merge", staged / "tracks.h5", "-o", tmp_path / "all.h5")):
        message = birdhmm(*command, other, status=1).err
        assert "track.min_frames=20" in message
        assert "track.min_frames=14" in message


def test_a_models_front_end_cannot_be_changed_at_decoding(staged, corpus):
    outcome = birdhmm("decode", staged / "model.h5", corpus, "--set", "track.max_drop_db=40", status=1)
    assert "was made with track.max_drop_db=15" in outcome.err


def test_clusters_of_other_tracks_are_refused(staged, tmp_path):
    arguments = ("train-hmm", staged / "tracks.h5", "--clusters", staged / "clusters.h5", "-o", tmp_path / "m.h5")
    assert "made from other tracks" in birdhmm(*arguments, status=1).err


def test_a_failed_write_leaves_the_earlier_file_and_no_litter(tmp_path):
    (tmp_path / "a.csv").write_text("good")
    with pytest.raises(InputError, match="No space left"), replacing(tmp_path / "a.csv") as temporary:
        temporary.write_text("half")
        raise OSError(28, "disk full")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "good")]


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=6)


@given(st.lists(st.tuples(TEXT, st.lists(st.integers(1, 3000), max_size=4), st.integers(0, 3000)), max_size=4))
def test_any_tracks_and_bands_come_back_as_they_went_in(tmp_path_factory, paper, drawn):
    rng, items = np.random.default_rng(0), []
    for number, (text, lengths, frames) in enumerate(drawn):
        values = rng.random((sum(lengths), 4), np.float32)
        tracks = Tracks(rng.integers(2**40, size=len(lengths)), offsets_of(lengths), values[:, :3], values[:, 3])
        recording = Recording(f"/{number}{text}", text, text, number, None, {"note": text}, 1.5, 8000)
        items.append((recording, [tracks, *np.array_split(rng.integers(256, size=(frames, 64), dtype=np.uint8), 2)]))
    write_recordings(path := tmp_path_factory.mktemp("any") / "t.h5", "tracks", paper, items)
    for found, (recording, pieces) in zip(
        map(read_tracks, list_stored([path], "tracks", Selection())), items, strict=True
    ):
        assert found.recording == recording
        np.testing.assert_equal(vars(found.tracks), vars(pieces[0]))
        np.testing.assert_array_equal(found.bands[:], np.concatenate(pieces[1:]))


def test_an_archive_stores_what_shaped_it_and_passes_on_only_the_users_other_choices(corpus, tmp_path):
    birdhmm("detect", corpus / "synthetic-01/bird-01.wav", "--set", "hmm.states=5", "-o", tmp_path / "p.h5")
    with h5py.File(tmp_path / "p.h5") as file:
        assert list(yaml.safe_load(file.attrs["settings"])) == ["detect"]
        assert yaml.safe_load(file.attrs["later_settings"]) == {"hmm": {"states": 5}}
    assert birdhmm("config", tmp_path / "p.h5").out == birdhmm("config", "--set", "hmm.states=5").out
