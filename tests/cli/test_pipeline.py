"""The commands together, on synthetic song."""

import json
import shutil

import matplotlib.image
import numpy as np
import pytest
import soundfile
import soxr

from tests.conftest import QUICK, birdhmm
from tests.helpers import RATE, contents, rows


def score(reference, results, *options):
    return json.loads(birdhmm("score", reference, results, "--json", *options).out)


def test_new_birds_are_named(corpus, model, tmp_path):
    birdhmm("decode", model, corpus / "manifest.csv", "--where", "fold=3", "-j1", "-o", tmp_path / "r.csv")
    assert (tmp_path / "r.csv").read_text().startswith("path,species,confidence,best_guess,duration_s")
    report = score(corpus / "manifest.csv", tmp_path / "r.csv")
    assert (report["accuracy"]["correct"], report["accuracy"]["n"], report["no_result"]) == (8, 8, 16)
    assert score(corpus, tmp_path / "r.csv", "--count-missing")["accuracy"]["n"] == 24
    assert "16 of 24 reference recordings have no result" in birdhmm("score", corpus, tmp_path / "r.csv").out


def test_one_hmm_a_species_names_them_too(corpus, staged, tmp_path):
    birdhmm(
        "train-hmm",
        staged / "tracks.h5",
        "--where",
        "fold=1,2",
        "--set",
        "hmm.components=4",
        "-j1",
        "-o",
        tmp_path / "m.h5",
    )
    facts = json.loads(birdhmm("info", tmp_path / "m.h5", "--json").out)
    assert {(row["syllables"], row["rest_components"]) for row in facts["species"]} == {(0, 4)}
    birdhmm("decode", tmp_path / "m.h5", staged / "tracks.h5", "--where", "fold=3", "-j1", "-o", tmp_path / "r.csv")
    assert score(corpus, tmp_path / "r.csv")["accuracy"]["value"] == 100


def test_train_on_two_processes_equals_the_stages_on_one(corpus, staged, tmp_path):
    birdhmm(
        "train", corpus / "manifest.csv", "--where", "fold=1,2", "--config", "paper", "-j2", "-o", tmp_path / "m.h5"
    )
    assert contents(tmp_path / "m.h5") == contents(staged / "model.h5")


def test_decoding_audio_equals_decoding_its_tracks(corpus, staged):
    from_audio = birdhmm("decode", staged / "model.h5", corpus / "manifest.csv", "-j2").out
    assert from_audio == birdhmm("decode", staged / "model.h5", staged / "tracks.h5", "-j1").out


@pytest.mark.parametrize("kind", ["peaks", "tracks", "clusters", "model"])
def test_shards_merge_into_what_one_job_gives(corpus, staged, tmp_path, kind):
    training = (staged / "tracks.h5", "--where", "fold=1,2")
    command = {
        "peaks": ("detect", corpus / "manifest.csv", "--config", "paper"),
        "tracks": ("track", staged / "peaks.h5"),
        "clusters": ("cluster", *training),
        "model": ("train-hmm", *training, "--clusters", staged / "clusters.h5"),
    }[kind]
    parts = [tmp_path / f"{k}.h5" for k in range(1, 6)]  # more shards than species, so one is empty
    for k, part in enumerate(parts, 1):
        birdhmm(*command, "--shard", f"{k}/5", "-j1", "-o", part)
    birdhmm("merge", *parts, "-o", tmp_path / "all.h5")
    assert contents(tmp_path / "all.h5") == contents(staged / f"{kind}.h5")


def test_result_tables_merge_too(staged, tmp_path):
    command = ("decode", staged / "model.h5", staged / "tracks.h5", "-j1")
    for k in (1, 2):
        birdhmm(*command, "--shard", f"{k}/2", "-o", tmp_path / f"{k}.csv")
    assert birdhmm("merge", tmp_path / "1.csv", tmp_path / "2.csv").out == birdhmm(*command).out


def test_level_offset_hum_and_rate_do_not_change_the_answer(corpus, model, tmp_path):
    song = soundfile.read(corpus / "synthetic-03/bird-03.wav")[0]
    hum = sum(0.2 / k**2 * np.sin(2 * np.pi * 50 * k * np.arange(len(song)) / RATE) for k in (1, 3, 5))
    for name, samples in {"quiet": song / 100, "offset": song / 100 + 0.3, "hum": song / 100 + hum}.items():
        soundfile.write(tmp_path / f"{name}.wav", samples, RATE, "FLOAT")
    soundfile.write(tmp_path / "slow.wav", soxr.resample(song, RATE, 22050), 22050)
    results = rows(birdhmm("decode", model, tmp_path, "-j1").out)
    assert [row["species"] for row in results] == ["synthetic-03"] * 4
    assert np.ptp([float(row["detected_s"]) for row in results]) < 0.1


def test_a_low_rate_that_hides_the_models_range_gets_one_message(model, tmp_path):
    for name in "ab":
        soundfile.write(tmp_path / f"{name}.wav", np.zeros(8000), 8000)
    assert birdhmm("decode", model, tmp_path, "-j1").err.count("sampled at 8000 Hz") == 1


def test_stretches_are_decoded_and_scored_apart(corpus, model, tmp_path):
    songs = [soundfile.read(corpus / f"synthetic-0{n}/bird-03.wav")[0] for n in (1, 2)]
    soundfile.write(tmp_path / "both.wav", np.concatenate(songs), RATE)
    (tmp_path / "m.csv").write_text("path,species,start_s,end_s\nboth.wav,synthetic-01,0,4\nboth.wav,Synthetic-02,4,\n")
    birdhmm("decode", model, tmp_path / "m.csv", "-j1", "-o", tmp_path / "r.csv")
    assert [row["duration_s"] for row in rows((tmp_path / "r.csv").read_text())] == ["4.000", "4.000"]
    assert score(tmp_path / "m.csv", tmp_path / "r.csv")["accuracy"]["correct"] == 2


def test_awkward_names_stay_apart_and_stay_text(corpus, tmp_path):
    for number, label in enumerate(['=é, "x"', "$a_{ b$"], 1):
        shutil.copytree(corpus / f"synthetic-0{number}", tmp_path / "songs" / label)
    birdhmm("train", tmp_path / "songs", *QUICK, "--set", "classifier.held_out=false", "-j1", "-o", tmp_path / "m.h5")
    birdhmm("decode", tmp_path / "m.h5", tmp_path / "songs", "-j1", "-o", tmp_path / "r.csv")
    assert {row["species"] for row in rows((tmp_path / "r.csv").read_text("utf-8"))} == {'\'=é, "x"', "$a_{ b$"}
    assert score(tmp_path / "songs", tmp_path / "r.csv")["accuracy"]["correct"] == 12
    birdhmm("plot", tmp_path / "songs", "-o", tmp_path / "a.png")


def test_plot_draws_tracks_in_colour_only_where_there_are_some(corpus, staged, tmp_path):
    def coloured_pixels(*arguments):
        birdhmm("plot", *arguments, "-o", tmp_path / "a.png")
        return np.sum(np.ptp(matplotlib.image.imread(tmp_path / "a.png")[..., :3], axis=-1) > 0.2)

    soundfile.write(tmp_path / "silence.wav", np.zeros(100), RATE)
    assert coloured_pixels(tmp_path / "silence.wav") == 0
    from_audio = coloured_pixels(corpus / "synthetic-02/bird-01.wav", "--config", "paper")
    assert from_audio > 1000
    assert coloured_pixels(staged / "tracks.h5", "--recording", "02/bird-01") == pytest.approx(from_audio, rel=0.05)


@pytest.mark.parametrize(("kind", "birds"), [("peaks", 6), ("tracks", 6), ("clusters", 4), ("model", 4)])
def test_info_gives_the_kind_the_length_of_audio_and_each_species_recordings(staged, kind, birds):
    lines = birdhmm("info", staged / f"{kind}.h5").out.splitlines()
    assert {f"kind: {kind}", f"recordings: {4 * birds}", f"audio_s: {4 * birds * 4.0}"} <= set(lines)
    assert [line.split()[:2] for line in lines[-4:]] == [[f"synthetic-0{k}", str(birds)] for k in (1, 2, 3, 4)]
