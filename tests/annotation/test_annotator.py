"""What an annotator finds, and what it leaves alone."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import birdhmm as library
from birdhmm.annotation.regrouping import regroup
from birdhmm.dsp.tones import chirp
from tests.annotation.songs import MOTIF, NOISE, RATE, TYPES, assert_same, marks_in, sing, write_marks
from tests.conftest import birdhmm
from tests.helpers import contents, rows

FIXTURES = Path(__file__).parents[1] / "fixtures/format-2"


def transcribed(annotator, samples, rate=RATE):
    return [(own.start_s, own.end_s, own.label) for own in annotator.annotate(samples, rate)]


@pytest.fixture(scope="module")
def loaded(annotator):
    return library.load_annotator(annotator)


def test_new_songs_are_transcribed_with_every_label_as_written(results):
    assert results.read_text().startswith("path,start_s,end_s,label,score")
    assert_same(marks_in(rows(results.read_text())), sing(3)[1] + sing(4)[1])


def test_an_order_that_was_never_sung_is_still_followed(loaded):
    samples, marks = sing(5, (*MOTIF[::-1], "NA", "NA", "a", "a"))
    assert_same(transcribed(loaded, samples), marks)


def test_level_rate_offset_channels_and_digital_silence_do_not_matter(loaded):
    samples, marks = sing(5)
    assert_same(transcribed(loaded, samples / 1000), transcribed(loaded, samples), 1e-9)
    assert_same(transcribed(loaded, soxr.resample(samples, RATE, 44_100), 44_100), marks)
    assert_same(transcribed(loaded, samples + 0.3 + 0.1 * np.sin(np.arange(len(samples)) * 100 * np.pi / RATE)), marks)
    assert_same(transcribed(loaded, np.column_stack([0 * samples, samples, -samples])), marks)
    assert_same(transcribed(loaded, np.pad(samples, (0, 5 * RATE))), marks)
    assert transcribed(loaded, np.zeros(RATE)) == transcribed(loaded, np.zeros(3)) == []


def test_noise_and_calls_between_songs_get_no_type(loaded):
    rng = np.random.default_rng(0)
    calls = [chirp(a, b, duration_s=0.1, sample_rate_hz=RATE) for a, b in ((3000, 9000), (2800, 2800), (7000, 1000))]
    sounds = [*calls, *(rng.normal(size=size) for size in (100, 2000, 9000))]
    between = np.concatenate([np.pad(0.15 * sound, RATE // 2) for sound in sounds])
    samples, marks = sing(5)
    assert_same(transcribed(loaded, np.r_[samples, between + rng.normal(0, NOISE, len(between))]), marks)


def test_a_long_file_has_true_times_across_spans_whatever_the_block_size(annotator, tmp_path):
    samples, marks = sing(6, MOTIF * 65)
    soundfile.write(tmp_path / "long.wav", samples, RATE)
    first, second = (
        birdhmm("annotate", annotator, tmp_path / "long.wav", "--set", f"audio.block_s={size}").out
        for size in (0.37, 60)
    )
    assert marks[-1][0] > 40 and first == second
    assert_same(marks_in(rows(first)), marks)
    (tmp_path / "part.csv").write_text(f"path,start_s,end_s\nlong.wav,{marks[60][0] - 0.012},{marks[89][1] + 0.014}\n")
    assert_same(marks_in(rows(birdhmm("annotate", annotator, tmp_path / "part.csv").out)), marks[60:90])


def test_song_that_is_left_unmarked_is_not_learnt_as_background(tmp_path):
    samples, marks = sing(0, MOTIF * 12)
    soundfile.write(tmp_path / "song.wav", samples, RATE)
    write_marks(tmp_path / "song.csv", marks[:24])
    trained = birdhmm("train-annotator", tmp_path / "song.csv", "-o", tmp_path / "a.h5")
    assert "48 syllables seem to be song that is not marked" in trained.err
    assert_same(transcribed(library.load_annotator(tmp_path / "a.h5"), sing(5)[0]), sing(5)[1])


def test_with_no_labels_the_types_are_found_from_audio_or_from_clusters(songs, tmp_path):
    peaks, tracks, clusters, first, second = (tmp_path / f"{name}.h5" for name in "ptcab")
    birdhmm("detect", songs, "--where", "species=train", "-j1", "-o", peaks)
    birdhmm("track", peaks, "-j1", "-o", tracks)
    birdhmm("cluster", tracks, "-j1", "-o", clusters)
    birdhmm("train-annotator", clusters, "-j1", "-o", first)
    assert "no marks" in birdhmm("train-annotator", *songs.glob("train/*.wav"), "-j1", "-o", second).err
    for path in (first, second):
        birdhmm("annotate", path, songs / "test", "-j1", "-o", tmp_path / "s.csv")
        report = json.loads(birdhmm("score", songs / "test", tmp_path / "s.csv", "--json").out)
        assert (report["v_measure"]["value"], report["extra"]) == (pytest.approx(100), 0)
        assert report["confusions"][0] == {"truth": "0", "guess": "1", "n": 12}  # the commonest type comes first


def test_regrouping_parts_two_modes_and_joins_the_halves_of_one():
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.repeat([0, 1, 2], [60, 40, 20]))
    patterns = np.eye(20)[truth] + rng.normal(0, 0.05, (120, 20))
    given = np.where(truth == 0, patterns[:, 5] > 0, 2)
    assert regroup(patterns, given, np.arange(120) > 0).tolist() == truth.tolist()


def test_the_python_calls_train_what_the_command_does(annotator, loaded, tmp_path):
    trained = library.train_annotator((samples, RATE, marks) for samples, marks in map(sing, range(3)))
    assert_same(transcribed(trained, sing(5)[0]), transcribed(loaded, sing(5)[0]), 0.005)
    loaded.save(tmp_path / "copy.h5")
    assert contents(tmp_path / "copy.h5") == contents(annotator)
    for marks, message in (([(0.5, 0.4, "a")], "a later end"), ([(0.1, 0.2, None)], "text or"), ("ab", "a list of")):
        with pytest.raises(library.InputError, match=message):
            library.train_annotator([(np.zeros(RATE), RATE, marks)])


def test_a_low_sample_rate_narrows_the_band_and_is_named_when_it_hides_some(songs, annotator, tmp_path):
    samples, marks = sing(0, [label for label in MOTIF * 4 if max(TYPES[label]) < 7000])
    soundfile.write(tmp_path / "low.wav", soxr.resample(samples, RATE, 16_000), 16_000)
    write_marks(tmp_path / "low.csv", marks)
    birdhmm("train-annotator", tmp_path, "-o", tmp_path / "a.h5")
    assert "band_hz: 400 to 7600" in birdhmm("info", tmp_path / "a.h5").out
    assert_same(marks_in(rows(birdhmm("annotate", tmp_path / "a.h5", tmp_path / "low.wav").out)), marks)
    assert "annotator.max_hz=7600" in birdhmm("annotate", annotator, tmp_path / "low.wav").err


def test_the_released_annotator_answers_as_it_did():
    found = marks_in(rows(birdhmm("annotate", FIXTURES / "annotator.h5", FIXTURES / "song.flac").out))
    assert_same(found, json.loads((FIXTURES / "annotator-answers.json").read_text()), 0.005)
