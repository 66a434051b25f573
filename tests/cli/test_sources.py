"""train-sources, enumerate and their scoring, on synthetic sounds."""

import json

import numpy as np
import pytest
import soundfile
import soxr

from birdhmm.simulate.sounds import shaped_noise
from tests.conftest import birdhmm
from tests.helpers import rows

RATE = 16_000
SOURCES = ("bird", "cricket", "dog", "rain", "wind", "other")


def train(sounds, path, *options):
    birdhmm("train-sources", sounds / "manifest.csv", "--where", "split=train", *options, "-o", path)
    return path


def quick(*, mixtures, networks):
    return [f"--set=sources.{pair}" for pair in (f"mixtures={mixtures}", f"networks={networks}", "epochs=4")]


def mix(sounds, folder, *options):
    birdhmm("simulate", sounds / "manifest.csv", "--where", "split=test", *options, "-o", folder)
    return folder


@pytest.fixture(scope="module")
def network(sounds, tmp_path_factory):
    return train(sounds, tmp_path_factory.mktemp("network") / "sources.h5", *quick(mixtures=1000, networks=2))


@pytest.fixture
def sources_in(network, tmp_path):
    def stretches(samples, *options):
        soundfile.write(tmp_path / "a.wav", samples, RATE, "FLOAT")
        return [row["sources"] for row in rows(birdhmm("enumerate", network, tmp_path / "a.wav", *options).out)]

    return stretches


def score(model, mixtures, reference, *options):
    birdhmm("enumerate", model, mixtures, "-j1", *options, "-o", mixtures / "found.csv")
    return json.loads(birdhmm("score", mixtures / reference, mixtures / "found.csv", "--json").out)


def test_the_default_names_mixtures_at_any_level(sounds, network, tmp_path):
    mixtures = mix(sounds, tmp_path / "m", "--range-db", 30, "--spread-db", 6)
    assert score(network, mixtures, "manifest.csv", "--per-file")["files"]["exact_set"]["value"] > 75


@pytest.mark.parametrize(("method", "least_f1"), [("signature", 50), ("gmm", 70)])
def test_the_papers_methods_name_mixtures_at_the_training_level(sounds, tmp_path, method, least_f1):
    model = train(sounds, tmp_path / "s.h5", "--method", method, "--set", "sources.components=3", "-j1")
    assert f"method: {method}" in birdhmm("info", model).out
    assert score(model, mix(sounds, tmp_path / "m"), "manifest.csv", "--per-file")["files"]["f1"]["value"] > least_f1


def test_a_growing_scene_comes_out_as_steady_stretches(sounds, network, tmp_path):
    scene = mix(sounds, tmp_path / "m", "--mixtures", 1, "--sequence", "bird,dog,cricket", "--seconds", 10)
    assert score(network, scene, "activity.csv")["segments"]["error_rate"]["value"] < 20
    found = rows((scene / "found.csv").read_text())
    assert list(found[0]) == ["path", "start_s", "end_s", "count", "sources", *(f"confidence_{n}" for n in SOURCES)]
    first, last = (
        {name for name in SOURCES if float(row[f"confidence_{name}"]) > 0.5} for row in (found[0], found[-1])
    )
    assert first == {"bird"}
    assert last == set(found[-1]["sources"].split("+"))
    assert len(found) <= 6
    assert (found[0]["start_s"], found[-1]["end_s"]) == ("0.0", "30.0")
    birdhmm("plot", scene / "mixture-0001.wav", scene / "found.csv", "--kind", "sources", "-o", tmp_path / "a.png")


def test_level_offset_hum_and_channels_do_not_change_the_sources(sounds, sources_in):
    both = sum(x / x.std() for x in (soundfile.read(sounds / name / "02.wav")[0] for name in ("bird", "rain"))) / 30
    hum = 0.03 * np.sin(2 * np.pi * 50 * np.arange(len(both)) / RATE)
    quiet = both / both.std() * 1e-3
    for samples in (both, quiet, both + 0.3, both + hum, np.c_[both, -both], np.c_[0 * both, both]):
        assert sources_in(samples, "--per-file") == ["bird+rain"]


def test_silence_and_self_noise_are_no_source(sources_in):
    pink = shaped_noise(np.random.default_rng(0), 3 * RATE, lambda hz: (hz + 50) ** -0.5)
    for samples in (np.zeros(3 * RATE), np.zeros(5), 10 ** (-75 / 20) * pink):
        assert sources_in(samples) == [""]


def test_the_empty_top_of_a_low_sample_rate_is_no_source(sounds, network, tmp_path):
    soundfile.write(tmp_path / "a.wav", soxr.resample(soundfile.read(sounds / "rain/02.wav")[0], RATE, 8000), 8000)
    assert [row["sources"] for row in rows(birdhmm("enumerate", network, tmp_path / "a.wav").out)] == ["rain"]


def test_a_siren_is_other(sources_in):
    phase = 2 * np.pi * np.cumsum(900 + 300 * np.sin(np.arange(5 * RATE) / RATE * 3)) / RATE
    assert sources_in(0.1 * np.sin(phase) + 0.03 * np.sin(2 * phase) + 0.02 * np.sin(3 * phase)) == ["other"]


def test_a_higher_threshold_names_no_class(sounds, sources_in):
    samples = soundfile.read(sounds / "dog/02.wav")[0]
    assert sources_in(samples, "--per-file") == ["dog"]
    assert sources_in(samples, "--per-file", "--set", "enumerate.min_log_odds=15") == ["other"]


def test_a_background_that_was_taken_for_a_class_no_longer_is(sounds, network, tmp_path):
    rng = np.random.default_rng(0)
    for name in ("heard", "new"):  # a pump that whistles in pulses, much as a cricket does
        time_s = np.arange(6 * RATE) / RATE + rng.random()
        pump = np.sin(2 * np.pi * 5000 * time_s) * np.maximum(0, np.sin(2 * np.pi * 12 * time_s))
        soundfile.write(tmp_path / f"{name}.wav", 0.1 * pump + rng.normal(0, 0.003, len(pump)), RATE)
    taught = train(sounds, tmp_path / "s.h5", "--background", tmp_path / "heard.wav", *quick(mixtures=500, networks=1))
    found = [rows(birdhmm("enumerate", model, tmp_path / "new.wav", "--per-file").out) for model in (network, taught)]
    assert [row["sources"] for [row] in found] == ["cricket", "other"]


def test_a_background_that_cannot_be_used_is_refused(sounds, tmp_path):
    command = ("train-sources", sounds / "manifest.csv", "--background", sounds / "dog/01.wav", "-o", tmp_path / "s.h5")
    assert "also labelled dog" in birdhmm(*command, status=1).err
    assert "cannot learn from --background" in birdhmm(*command, "--method", "gmm", status=2).err


def test_the_same_seed_gives_the_same_mixtures_and_their_energies_are_equal(sounds, tmp_path):
    first, second = (mix(sounds, tmp_path / name, "--mixtures", 3) for name in "ab")
    for count in (1, 2, 3):
        one, other = (soundfile.read(folder / f"mixture-000{count}.wav")[0] for folder in (first, second))
        np.testing.assert_array_equal(one, other)
        assert one.var() == pytest.approx(count * 10**-2.6, rel=0.1)


@pytest.mark.parametrize("label", ["Other", "a+b"])
def test_labels_that_results_could_not_tell_apart_are_refused(sounds, tmp_path, label):
    (tmp_path / "m.csv").write_text(f"path,class\n{sounds}/dog/01.wav,{label}\n")
    assert "rename" in birdhmm("train-sources", tmp_path / "m.csv", "-o", tmp_path / "s.h5", status=1).err
