"""From candidates to verdicts to a better model. All the audio is synthetic."""

import shutil

import h5py
import pytest

from birdhmm.io.archives.models import read_whole_model
from tests.cli.test_few_examples import named, phrase, write
from tests.conftest import birdhmm
from tests.helpers import rows

TINY = ("--set", "classifier.examples=400", "--set", "distance.copies=2", "--set", "classifier.held_out=false", "-j1")
SONGS_S, RIVALS_S = (2, 6, 10), (14, 18, 22)


def rival(start_s):
    """The first two syllables of the song, and then a different third."""
    return [*phrase(start_s)[:2], (start_s + 0.36, 0.14, 3700, 3700, 0.03)]


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    write(folder / "clips/Wren/a.wav", phrase(1), 3)
    write(folder / "clips/noise/b.wav", [], 3)
    for name, gain in (("one", 0.03), ("two", 0.01)):
        songs = [chirp for k, start_s in enumerate(SONGS_S) for chirp in phrase(start_s, 1 + k / 100, gain)]
        write(folder / f"season/{name}.wav", [*songs, *(chirp for s in RIVALS_S for chirp in rival(s))], 25)
    birdhmm("train", folder / "clips", *TINY, "-o", folder / "m.h5")
    return folder


def verdicts(path, audio, *answers):
    lines = (f"{audio},{start_s},{start_s + 0.5},Wren,{answer},0.9,2800,4000\n" for start_s, answer in answers)
    path.write_text("path,start_s,end_s,species,verdict,confidence,low_hz,high_hz\n" + "".join(lines))
    return path


def material(model):
    return sorted((r.label, r.absent, r.marked_s[0]) for r in read_whole_model(model).trained_on)


def test_top_gives_the_best_of_all_the_files_whatever_the_threshold_or_the_shards(start, tmp_path):
    decode = ("decode", start / "m.h5", start / "season", "--events", "-j1")
    everything = sorted(float(row["confidence"]) for row in named(birdhmm(*decode, "--threshold", 0).out))
    best = birdhmm(*decode, "--top", 8).out
    assert [float(row["confidence"]) for row in rows(best)] == everything[::-1][:8]
    assert len(everything) > 8
    for shard in (1, 2):
        birdhmm(*decode, "--top", 8, "--shard", f"{shard}/2", "-o", tmp_path / f"{shard}.csv")
    assert birdhmm("merge", tmp_path / "2.csv", tmp_path / "1.csv").out == best


def test_a_table_of_thresholds_replaces_the_models(start, tmp_path):
    decode = ("decode", start / "m.h5", start / "season/one.wav", "--events")
    for text, same in (("wren;0,97", ("--threshold", 0.97)), ("Wren;", ())):
        (tmp_path / "t.csv").write_text(f"species;threshold\n{text}\n")
        assert birdhmm(*decode, "--thresholds", tmp_path / "t.csv").out == birdhmm(*decode, *same).out
    assert birdhmm(*decode, "--threshold", 0.97).out != birdhmm(*decode).out
    for text, message in (
        ("Wrenn,0.5", "the nearest is Wren"),
        ("Wren,90", "from 0 to 1"),
        ("Wren,1\nwren,0", "twice"),
    ):
        (tmp_path / "t.csv").write_text(f"species,threshold\n{text}\n")
        assert message in birdhmm(*decode, "--thresholds", tmp_path / "t.csv", status=1 + ("nearest" in message)).err


def test_verdicts_teach_a_model_its_mistake_and_a_changed_table_replaces_them(start, tmp_path):
    def lead(model):
        found = named(birdhmm("decode", model, start / "season/two.wav", "--events", "--top", 6).out)
        confidence = {round(float(row["start_s"])): float(row["confidence"]) for row in found}
        return min(confidence[s] for s in SONGS_S) - max(confidence.get(s, 0) for s in RIVALS_S)

    audio, table = start / "season/one.wav", tmp_path / "v.csv"
    verdicts(table, audio, (2, "yes"), (6, "yes"), (10, "unsure"), (14, "no"), (18, "no"))
    birdhmm("train", "--from", start / "m.h5", table, "-j1", "-o", tmp_path / "1.h5")
    assert lead(tmp_path / "1.h5") > max(0, lead(start / "m.h5")) + 0.05
    first = [("Wren", (), 0), ("background", (), 0)]
    added = [("Wren", (), 2), ("Wren", (), 6), ("background", ("Wren",), 14), ("background", ("Wren",), 18)]
    assert material(tmp_path / "1.h5") == sorted(first + added)

    verdicts(table, audio, (2, "no"))
    birdhmm("train", "--from", tmp_path / "1.h5", table, "-j1", "-o", tmp_path / "2.h5")
    assert material(tmp_path / "2.h5") == [*first, ("background", ("Wren",), 2)]
    assert "examples: 400" in birdhmm("config", tmp_path / "2.h5").out


@pytest.mark.parametrize("checked", ["", "yes"])
def test_a_box_keeps_the_matcher_from_the_song_outside_it_only_if_a_person_drew_it(start, tmp_path, checked):
    lines = (f"{start / 'season/one.wav'},{s},{s + 0.5},Robin,yes,2900,3200,{checked}\n" for s in SONGS_S)
    (tmp_path / "v.csv").write_text("path,start_s,end_s,species,verdict,low_hz,high_hz,box_checked\n" + "".join(lines))
    birdhmm("detect", tmp_path / "v.csv", "-j1", "-o", tmp_path / "peaks.h5")
    with h5py.File(tmp_path / "peaks.h5") as archive:
        assert (archive["snr"][:].any(axis=0).sum() < 20) == bool(checked)


def test_moved_audio_is_named_and_can_be_followed(start, tmp_path):
    shutil.copytree(start / "clips", tmp_path / "here")
    birdhmm("train", tmp_path / "here", *TINY, "-o", tmp_path / "m.h5")
    (tmp_path / "here").rename(tmp_path / "there")
    write(tmp_path / "more/Robin/c.wav", phrase(1, 2), 3)
    again = ("train", "--from", tmp_path / "m.h5", tmp_path / "more", "-j1", "-o", tmp_path / "new.h5")
    refused = birdhmm(*again, status=1).err
    assert all(str(tmp_path / "here" / name) in refused for name in ("Wren/a.wav", "noise/b.wav"))
    birdhmm(*again, "--moved", tmp_path / "here", tmp_path / "there")
    assert [label for label, *_ in material(tmp_path / "new.h5")] == ["Robin", "Wren", "background"]
    assert (
        "input"
        in birdhmm(*again[:-1], tmp_path / "m.h5", "--moved", tmp_path / "here", tmp_path / "there", status=2).err
    )
