"""A few examples of a bird, and then a recording in which to find it. All the audio is synthetic."""

import json
import shutil

import h5py
import numpy as np
import pytest
import soundfile

from birdhmm.frontend.windows import WINDOW_FRAMES
from birdhmm.species.training import sampling
from tests.conftest import QUICK, birdhmm
from tests.helpers import RATE, rows, scene

STARTS_S = (2.0, 6.5, 9.5, 17.0)


def phrase(start_s, pitch=1.0, amplitude=0.03):
    """Three syllables, in 0.5 s."""
    shape = ((0, 3000, 3600), (0.18, 3900, 3200), (0.36, 2900, 2900))
    return [(start_s + delay_s, 0.14, pitch * low, pitch * high, amplitude) for delay_s, low, high in shape]


def write(path, chirps, duration_s):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, scene(chirps, duration_s=duration_s), RATE)
    return path


def named(text):
    return [row for row in rows(text) if row["species"] != "unknown"]


@pytest.fixture(scope="module")
def boxed(tmp_path_factory):
    """A model of one boxed call, with a louder distractor beside the box; and the events of a morning."""
    folder, distractor = tmp_path_factory.mktemp("boxed"), (0.3, 7000, 6000, 0.2)
    write(folder / "example.wav", [*phrase(3), (3.1, *distractor)], 6)
    (folder / "examples.csv").write_text(
        "path,start_s,end_s,low_hz,high_hz,species\nexample.wav,3,3.5,2800,4000,Wren\n"
    )
    birdhmm("train", folder / "examples.csv", *QUICK, "-j1", "-o", folder / "m.h5")
    songs = [
        chirp
        for start_s, level in zip(STARTS_S, (0.03, 0.01, 0.1, 0.006), strict=True)
        for chirp in phrase(start_s, 1.01, level)
    ]
    write(folder / "morning.wav", [*songs, (12.0, 0.04, 3400, 3400, 0.03), (14.5, *distractor)], 20)
    birdhmm("decode", folder / "m.h5", folder / "morning.wav", "--events", "-o", folder / "e.csv")
    return folder


def test_one_boxed_call_finds_each_song_with_its_own_box_and_confidence(boxed):
    songs = named((boxed / "e.csv").read_text())
    assert [float(row["start_s"]) for row in songs] == pytest.approx(STARTS_S, abs=0.1)
    assert [float(row["end_s"]) - 0.5 for row in songs] == pytest.approx(STARTS_S, abs=0.1)
    assert all(2500 < float(row["low_hz"]) < 3100 < 3600 < float(row["high_hz"]) < 4500 for row in songs)
    assert len({row["confidence"] for row in songs}) == len(songs)
    assert any(abs(float(row["start_s"]) - 12) < 0.5 for row in rows((boxed / "e.csv").read_text()))  # the blip


def test_a_model_names_its_own_selection(boxed):
    assert rows(birdhmm("decode", boxed / "m.h5", boxed / "examples.csv").out)[0]["species"] == "Wren"


def test_an_event_names_its_hmm_and_example_and_both_are_drawn(boxed):
    best = max(named((boxed / "e.csv").read_text()), key=lambda row: float(row["confidence"]))
    assert best["example_path"] == str(boxed / "example.wav")
    assert 2.6 < float(best["example_start_s"]) < 3.5
    assert float(best["match_z"]) > 3
    birdhmm("plot", boxed / "m.h5", boxed / "e.csv", "-o", boxed / "why.svg")
    assert all(text in (boxed / "why.svg").read_text() for text in (f"HMM {best['hmm']} (z", "cut from: example.wav"))
    birdhmm("report", boxed / "m.h5", boxed / "e.csv", "-j1", "-o", boxed / "e.html")
    assert all(text in (boxed / "e.html").read_text() for text in (f"<b>HMM {best['hmm']}</b>", 'class="ridges" d="M'))
    birdhmm("plot", boxed / "m.h5", "--kind", "matcher", "-o", boxed / "hmms.svg")
    assert "1: weight" in (boxed / "hmms.svg").read_text()
    assert (
        "no row" in birdhmm("plot", boxed / "m.h5", boxed / "e.csv", "--start", 19, "-o", boxed / "a.png", status=2).err
    )


def test_clips_of_half_a_second_teach_an_owl_and_a_kinglet(tmp_path):
    pitches = {"owl": 0.125, "kinglet": 2.4}
    for name, pitch in pitches.items():
        for number, change in enumerate((0.99, 1, 1.01)):
            write(tmp_path / f"clips/{name}/{number}.wav", phrase(0, pitch * change), 0.5)
    birdhmm("train", tmp_path / "clips", *QUICK, "-j1", "-o", tmp_path / "m.h5")
    night = write(tmp_path / "night.wav", [*phrase(3, 0.125, 0.01), *phrase(8, 2.4, 0.01), *phrase(13, 1)], 16)
    found = named(birdhmm("decode", tmp_path / "m.h5", night, "--events").out)
    assert [(row["species"], round(float(row["start_s"]))) for row in found] == [("owl", 3), ("kinglet", 8)]
    info = json.loads(birdhmm("info", tmp_path / "m.h5", "--json").out)
    assert all(row["matcher_hmms"] and 0 < row["event_threshold"] < 1 for row in info["species"])


def test_endless_song_is_cut_into_events_of_a_few_seconds(boxed, tmp_path):
    audio = write(tmp_path / "a.wav", [chirp for k in range(40) for chirp in phrase(0.7 * k)], 30)
    lengths_s = np.array(
        [
            float(r["end_s"]) - float(r["start_s"])
            for r in named(birdhmm("decode", boxed / "m.h5", audio, "--events").out)
        ]
    )
    assert lengths_s.max() < 7.5
    assert lengths_s.sum() > 24


def test_reasons_point_to_the_right_recording_when_calibrate_is_given_other_tracks(tmp_path):
    for name, start_s in (("a", 1), ("b", 2), ("c", 3)):
        write(tmp_path / f"songs/wren/{name}.wav", phrase(start_s), 5)
    birdhmm("list", tmp_path / "songs", "--folds", 3, "-o", tmp_path / "all.csv")
    p, t, h, m = (tmp_path / f"{name}.h5" for name in "pthm")
    birdhmm("detect", tmp_path / "all.csv", *QUICK, "--set", "classifier.held_out=false", "-j1", "-o", p)
    birdhmm("track", p, "-j1", "-o", t)
    birdhmm("train-hmm", t, "--where", "fold=1", "-j1", "-o", h)
    birdhmm("calibrate", h, t, "--where", "fold=3", "-j1", "-o", m)
    [song] = named(birdhmm("decode", m, tmp_path / "songs/wren/b.wav", "--events").out)
    assert song["example_path"].endswith("c.wav")


def test_distant_copies_take_the_birds_channel_and_the_only_background(tmp_path, monkeypatch):
    made, at_distance = [], sampling.at_distance

    def watched(rng, bird, interferer, site, front_end):
        whole, own = at_distance(rng, bird, interferer, site, front_end)
        made.append((len(own.tracks), site is not None))
        return whole, own

    monkeypatch.setattr(sampling, "at_distance", watched)
    both = np.column_stack([scene(phrase(1, 0.5), duration_s=3), scene([], duration_s=3, noise=0.05)])
    soundfile.write(write(tmp_path / "songs/wren/a.wav", [], 1), both, RATE)
    write(tmp_path / "songs/noise/a.wav", [], 3)
    birdhmm("train", tmp_path / "songs", *QUICK, "--set", "distance.copies=8", "-j1", "-o", tmp_path / "m.h5")
    tracks, with_site = np.array(made).T
    assert np.median(tracks) >= 3
    assert with_site.any()


def test_a_recording_is_named_only_if_one_of_its_songs_is(boxed, tmp_path):
    with h5py.File(shutil.copy(boxed / "m.h5", tmp_path), "r+") as file:
        file["calibration/events/thresholds"][:] = 1
    decode = ("decode", tmp_path / "m.h5", boxed / "morning.wav")
    assert not named(birdhmm(*decode).out)
    assert named(birdhmm(*decode, "--threshold", 0.5).out)


def test_song_across_the_edge_of_a_window_is_listed_once_and_whole(boxed, tmp_path):
    seam_s = WINDOW_FRAMES * 0.004
    for name, starts_s in (("endless", np.arange(seam_s - 14, seam_s + 14, 0.7)), ("brief", [seam_s - 0.2])):
        sound = scene([chirp for start_s in starts_s for chirp in phrase(start_s - seam_s + 16)], duration_s=32)
        soundfile.write(tmp_path / f"{name}.wav", np.append(np.zeros(round((seam_s - 16) * RATE)), sound), RATE)
        found = named(birdhmm("decode", boxed / "m.h5", tmp_path / f"{name}.wav", "--events", "-j1").out)
        edges_s = np.array([(float(row["start_s"]), float(row["end_s"])) for row in found])
        assert (edges_s[0, 0], edges_s[-1, 1]) == pytest.approx((starts_s[0], starts_s[-1] + 0.5), abs=0.8)
        assert np.abs(edges_s[1:, 0] - edges_s[:-1, 1]).max(initial=0) < 1
    assert len(found) == 1
