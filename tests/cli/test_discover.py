"""Discovery of song types in synthetic audio."""

import numpy as np
import pytest

from tests.cli.test_few_examples import phrase, write
from tests.conftest import birdhmm
from tests.helpers import rows

SONGS = {
    "common": lambda start_s, gain: phrase(start_s, 1, gain),
    "same band": lambda start_s, gain: [(start_s + k / 8, 0.08, 3900, 2900, gain) for k in range(4)],
    "owl": lambda start_s, gain: phrase(start_s, 0.2, gain),
    "once": lambda start_s, gain: [(start_s, 0.4, 6000, 8000, gain)],
}
SINGERS = np.random.default_rng(0).permutation(np.repeat([*SONGS], [12, 7, 4, 1])).tolist()


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    """Two files, with a song every 2 s at levels up to 14 dB apart."""
    folder, rng = tmp_path_factory.mktemp("season"), np.random.default_rng(1)
    for name, singers in (("20240501_050000", SINGERS[:12]), ("20240502_050000", SINGERS[12:])):
        songs = (SONGS[singer](1 + 2 * k, rng.uniform(0.01, 0.05)) for k, singer in enumerate(singers))
        write(folder / f"{name}.wav", [chirp for song in songs for chirp in song], 25)
    return folder


def test_each_song_gets_a_row_and_types_rank_by_how_often_they_recur(season, tmp_path):
    for jobs in (1, 2):
        birdhmm("discover", season, "-j", jobs, "-o", tmp_path / f"{jobs}.csv")
    text = (tmp_path / "1.csv").read_text()
    assert text == (tmp_path / "2.csv").read_text()
    assert text.startswith("path,start_s,end_s,type,low_hz,high_hz,")
    found = rows(text)
    assert [row["type"] for row in found] == [{"common": "1", "same band": "2", "owl": "3"}.get(s, "") for s in SINGERS]
    assert [float(row["start_s"]) for row in found] == pytest.approx([*range(1, 25, 2)] * 2, abs=0.1)
    assert all(450 < float(r["low_hz"]) < float(r["high_hz"]) < 950 for r in found if r["type"] == "3")
    assert found[-1]["datetime"].startswith("2024-05-02T05:00:2")


def test_songs_outside_the_sample_join_the_types_that_it_gave(season, tmp_path):
    birdhmm("discover", season, "--set", "discover.sample=10", "-j1", "-o", tmp_path / "t.csv")
    pairs = set(zip(SINGERS, (row["type"] for row in rows((tmp_path / "t.csv").read_text())), strict=True))
    assert {pair for pair in pairs if pair[0] in ("common", "same band")} == {("common", "1"), ("same band", "2")}
    assert ("once", "") in pairs
    backwards = sorted(season.glob("*.wav"), reverse=True)
    birdhmm("discover", *backwards, "--set", "discover.sample=10", "-j1", "-o", tmp_path / "b.csv")
    first, second = (rows((tmp_path / name).read_text()) for name in ("t.csv", "b.csv"))
    assert second == first[12:] + first[:12]


def test_noise_has_no_songs_and_an_unreadable_file_is_named(tmp_path):
    write(tmp_path / "audio/noise.wav", [], 20)
    (tmp_path / "audio/bad.wav").write_text("not audio")
    assert "bad.wav" in birdhmm("discover", tmp_path / "audio", "-j1", "-o", tmp_path / "t.csv", status=1).err
    assert rows((tmp_path / "t.csv").read_text()) == []
