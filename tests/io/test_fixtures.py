"""Archives that a release wrote from synthetic audio. They are never remade: every later one must open them."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import soundfile
import yaml

from birdhmm.core.config import load_settings
from birdhmm.io.archives.common import read_front_end, read_settings, writing
from birdhmm.io.archives.sources import read_sources, write_sources
from birdhmm.stages.front_end import load_front_end
from tests.conftest import QUICK, birdhmm
from tests.helpers import contents, rows, scene, tracks_of

VERSIONS = sorted(Path(__file__).parents[1].glob("fixtures/format-*"))
pytestmark = pytest.mark.parametrize("folder", VERSIONS, ids=lambda path: path.name)
ARCHIVES = ("detector", "peaks", "tracks", "clusters", "model", "paper-model", "sources", "gmm-sources")
QUESTIONS = {
    "decision": ("decode", "model", "--all-scores"),
    "events": ("decode", "model", "--events"),
    "cautious events": ("decode", "model", "--events", "--threshold", "0.9"),
    "notes": ("decode", "model", "--notes"),
    "paper": ("decode", "paper-model", "--all-scores"),
    "sources": ("enumerate", "sources"),
}


def write_scene(folder, path):
    """The fixture's song loud, quiet, backwards and twice in a row, and a whistle, in noise."""
    song, rate = soundfile.read(folder / "song.flac")
    samples = np.random.RandomState(0).normal(0, 1e-3, 30 * rate)  # its stream never changes
    whistle = 0.2 * np.sin(2 * np.pi * 1500 * np.arange(rate // 2) / rate)
    for start_s, sound in ((1, song), (7, song / 8), (14, song[::-1]), (20, np.tile(song, 2)), (27, whistle)):
        samples[start_s * rate :][: len(sound)] += sound
    soundfile.write(path, samples, rate, "FLOAT")


def stored_settings(path):
    """By dotted key, read with plain h5py."""
    with h5py.File(path) as file:
        trees = [yaml.safe_load(file.attrs.get(name, "{}")) for name in ("settings", "later_settings")]
    return {f"{name}.{key}": value for tree in trees for name, own in tree.items() for key, value in own.items()}


def arrays(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {name: file[name][:] for name in names if isinstance(file[name], h5py.Dataset)}


def written_again(path, folder):
    """A copy in the current format, which holds only what birdhmm read from the archive."""
    copy = folder / "copy.h5"
    if path.stem == "detector":
        with writing(copy, "detector", read_front_end([path], "detector")):
            pass
    elif path.stem.endswith("sources"):
        write_sources(copy, read_settings(path), read_sources(path))
    else:
        birdhmm("merge", path, "-o", copy)
    return copy


def test_every_kind_opens(folder):
    kinds = {json.loads(birdhmm("info", path, "--json").out)["kind"] for path in folder.glob("*.h5")}
    later = {"annotator"} if folder.name != "format-1" else set()
    assert kinds == {"detector", "peaks", "tracks", "clusters", "model", "sources", *later}


@pytest.mark.parametrize("name", ARCHIVES)
def test_every_stored_setting_is_in_force_and_survives_being_written_again(folder, tmp_path, name):
    expected = stored_settings(folder / f"{name}.h5")
    if folder.name == "format-1" and name != "model":  # these had shaped nothing yet, so the current defaults apply
        expected |= {key: load_settings().flat()[key] for key in ("classifier.hmm_weight", "decode.max_pause_s")}
    for path in (folder / f"{name}.h5", written_again(folder / f"{name}.h5", tmp_path)):
        in_force = read_settings(path).flat()
        assert {key: in_force.get(key, "lost") for key in expected} == expected


def test_a_stored_value_wins_over_the_default_and_a_setting_newer_than_the_archive_takes_it(folder, tmp_path):
    defaults = load_settings().track
    with h5py.File(shutil.copyfile(folder / "tracks.h5", tmp_path / "t.h5"), "r+") as file:
        tree = yaml.safe_load(file.attrs["settings"])
        tree["track"]["min_frames"] = defaults.min_frames + 7
        del tree["track"]["max_gap_bins"]
        file.attrs["settings"] = yaml.safe_dump(tree)
    in_force = read_settings(tmp_path / "t.h5").track
    assert (in_force.min_frames, in_force.max_gap_bins) == (defaults.min_frames + 7, defaults.max_gap_bins)


@pytest.mark.parametrize("name", ARCHIVES)
def test_every_stored_array_is_read_and_survives_being_written_again(folder, tmp_path, name):
    expected, found = arrays(folder / f"{name}.h5"), arrays(written_again(folder / f"{name}.h5", tmp_path))
    if (folder.name, name) == ("format-1", "model"):  # its two species shared one set of weights and one threshold
        for group in ("calibration/events", "calibration/recordings"):
            expected[f"{group}/weights"] = np.stack([expected[f"{group}/weights"]] * 2)
            expected[f"{group}/thresholds"] = np.repeat(expected.pop(f"{group}/threshold"), 2)
    assert expected
    for key, values in expected.items():
        np.testing.assert_array_equal(found[key], values, err_msg=key, strict=True)


def test_peaks_and_tracks_go_through_every_later_stage(folder, tmp_path):
    t, c, h, m = (tmp_path / f"{name}.h5" for name in "tchm")
    birdhmm("track", folder / "peaks.h5", "-j1", "-o", t)
    assert contents(t)["tracks/offsets"] == contents(folder / "tracks.h5")["tracks/offsets"]
    birdhmm("cluster", t, "-j1", "-o", c)
    assert contents(c)["cluster"] == contents(folder / "clusters.h5")["cluster"]
    birdhmm("train-hmm", folder / "tracks.h5", "--clusters", folder / "clusters.h5", "-j1", "-o", h)
    calibrated = birdhmm("calibrate", h, folder / "tracks.h5", *QUICK, "-j1", "-o", m)
    assert "distant copies could not be made" in calibrated.err
    with h5py.File(t) as file:
        labels = file["recordings/label"].asstr()[:].tolist()
    for model in (m, folder / "model.h5"):
        assert [row["best_guess"] for row in rows(birdhmm("decode", model, t, "-j1").out)] == labels
    assert "synthetic-02" in {
        row["species"] for row in rows(birdhmm("decode", m, folder / "song.flac", "--events").out)
    }


def test_the_detector_finds_a_chirp_and_nothing_in_the_noise_around_it(folder):
    front_end = load_front_end(load_settings("paper"), folder / "detector.h5")
    tracks = tracks_of(scene([(0.4, 0.2, 3000, 4000, 0.3)]), front_end)
    times_s = tracks.times_s(front_end.settings.detect)
    assert len(tracks) == 1
    assert (times_s[0], times_s[-1]) == pytest.approx((0.4, 0.6), abs=0.01)
    assert np.median(np.abs(tracks.frequency_hz - (3000 + 5000 * (times_s - 0.4)))) < 30


@pytest.mark.parametrize("name", ["model", "paper-model", "sources", "gmm-sources"])
def test_models_answer_as_they_did(folder, name):
    command = ("enumerate", "--per-file") if "sources" in name else ("decode",)
    [row] = rows(birdhmm(*command, folder / f"{name}.h5", folder / "song.flac").out)
    for column, value in json.loads((folder / "answers.json").read_text())[name].items():
        assert row[column] == value if isinstance(value, str) else float(row[column]) == pytest.approx(value, abs=0.01)


@pytest.mark.parametrize("question", QUESTIONS)
def test_models_give_every_row_that_their_release_gave_for_a_scene(folder, tmp_path, question):
    command, model, *options = QUESTIONS[question]
    write_scene(folder, tmp_path / "scene.wav")
    found = rows(birdhmm(command, folder / f"{model}.h5", tmp_path / "scene.wav", *options).out)
    for row, expected in zip(found, json.loads((folder / "scene-answers.json").read_text())[question], strict=True):
        for column, text in expected.items():  # processors round differently
            assert row[column] == text or float(row[column]) == pytest.approx(float(text), rel=1e-3, abs=3e-3)
