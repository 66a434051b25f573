"""Unknown sounds, events and long recordings, on synthetic song."""

import json
import shutil

import numpy as np
import pytest
import soundfile
import soxr

from birdhmm.io.audio import measure
from birdhmm.simulate.song import invent_repertoire, record_bird
from birdhmm.simulate.sounds import machine
from tests.conftest import QUICK, birdhmm
from tests.helpers import RATE, contents, rows


def song(corpus, species, bird=3):
    return soundfile.read(corpus / f"synthetic-0{species}/bird-0{bird}.wav", dtype="float32")[0]


def named(text):
    return [row for row in rows(text) if row["species"] != "unknown"]


def test_machines_and_noise_are_unknown(model, tmp_path):
    rng = np.random.default_rng(99)
    for number in range(8):
        soundfile.write(tmp_path / f"{number}.wav", machine(rng, 80_000) / 20, 16_000)
    soundfile.write(tmp_path / "noise.wav", rng.normal(0, 0.1, 5 * RATE), RATE)
    decided = rows(birdhmm("decode", model, tmp_path, "-j1").out)
    assert [row["species"] for row in decided] == ["unknown"] * 9
    assert sum(bool(row["best_guess"]) for row in decided) >= 4
    assert len(named(birdhmm("decode", model, tmp_path, "-j1", "--threshold", 0).out)) >= 4
    events = birdhmm("decode", model, tmp_path, "-j1", "--events").out
    assert not named(events)
    assert len({row["path"] for row in rows(events)}) == 9


def test_events_give_singers_their_times_and_a_loud_one_hides_no_other(model, tmp_path):
    wood = np.random.default_rng(0).normal(0, 1e-3, 30 * RATE)
    for species, start_s, gain in ((1, 2, 1), (2, 8, 0.05), (3, 22, 0.3), (4, 24, 0.3)):
        repertoire = invent_repertoire(np.random.default_rng([0, species - 1, 0]), 3)  # as in the corpus
        bird = record_bird(
            np.random.default_rng(species), repertoire, duration_s=4, variation=0.03, echo=0.15, snr_db=90
        )[0]
        wood[start_s * RATE :][: 4 * RATE] += gain * bird / bird.max()
    soundfile.write(tmp_path / "20240501_053000.wav", wood, RATE, "FLOAT")
    text = birdhmm("decode", model, tmp_path, "--events").out
    assert text.startswith("path,start_s,end_s,species,confidence,low_hz,high_hz,")
    for species, start_s in ((1, 2), (2, 8), (3, 22), (4, 24)):
        longest = max((r for r in rows(text) if r["best_guess"][-1:] == str(species)), key=lambda r: int(r["notes"]))
        assert float(longest["confidence"]) > (0.9 if species < 3 else 0.4)  # the last two overlap at the same pitch
        assert start_s - 0.3 < float(longest["start_s"]) < float(longest["end_s"]) < start_s + 4.3
        assert 1500 < float(longest["low_hz"]) < float(longest["high_hz"]) < 12_000
        assert longest["datetime"] == f"2024-05-01T05:30:{int(float(longest['start_s'])):02d}"


def test_a_long_file_gives_the_same_events_in_parts_in_a_stream_and_from_its_tracks(corpus, model, tmp_path):
    long = np.zeros(540 * 24_000, np.float32)
    starts_s = (1, 260, 522, 535)  # windows end at 262.1 and 524.3 s
    for start_s in starts_s:
        long[start_s * 24_000 :][: 4 * 24_000] = song(corpus, 2)[::2]
    soundfile.write(tmp_path / "long.wav", long, 24_000)
    text = birdhmm("decode", model, tmp_path / "long.wav", "--events", "-j2").out
    assert text == birdhmm("decode", model, tmp_path / "long.wav", "--events", "-j1").out
    birdhmm("detect", tmp_path / "long.wav", "-o", tmp_path / "p.h5")
    birdhmm("track", tmp_path / "p.h5", "-o", tmp_path / "t.h5")
    for found in (text, birdhmm("decode", model, tmp_path / "t.h5", "--events").out):
        assert [row["species"] for row in named(found)] == ["synthetic-02"] * 4
        times_s = np.array([(float(row["start_s"]), float(row["end_s"])) for row in named(found)]).T - starts_s
        assert np.ptp(times_s[0]) < 0.01
        assert np.ptp(times_s[1]) < 0.1
    [whole] = rows(birdhmm("decode", model, tmp_path / "long.wav", "-j2").out)
    assert (whole["species"], whole["duration_s"]) == ("synthetic-02", "540.000")


def test_a_list_of_species_limits_the_answers_and_all_scores_shows_each(corpus, model, tmp_path):
    audio = corpus / "synthetic-01/bird-03.wav"
    [every] = rows(birdhmm("decode", model, audio, "--all-scores").out)
    assert f"{float(every['score synthetic-01']):.4f}" == every["confidence"] > every["score synthetic-02"]
    (tmp_path / "list.txt").write_bytes(b"\xef\xbb\xbfSYNTHETIC-02 \r\n\r\n")
    [some] = rows(
        birdhmm(
            "decode", model, audio, "--all-scores", "--species", "synthetic-03", "--species-file", tmp_path / "list.txt"
        ).out
    )
    assert (some["species"], [name[-1] for name in some if name.startswith("score")]) == ("unknown", ["2", "3"])
    events = birdhmm("decode", model, audio, "--events", "--species", "synthetic-02,synthetic-03").out
    assert not named(events)
    assert max(int(row["notes"]) for row in rows(events)) > 3  # its song is still listed
    assert "the nearest is synthetic-04" in birdhmm("decode", model, audio, "--species", "synthetic04", status=2).err


def test_notes_lie_on_the_true_syllables_and_name_the_bird_that_sang_each(corpus, model, tmp_path):
    turns = [samples / np.abs(samples).max() / 2 for samples in (song(corpus, 4), song(corpus, 2))]
    soundfile.write(tmp_path / "turns.wav", np.concatenate(turns), RATE)
    offsets_s = {"synthetic-04/bird-03.wav": 0, "synthetic-02/bird-03.wav": 4}
    syllables = [row for row in rows((corpus / "syllables.csv").read_text()) if row["path"] in offsets_s]

    def syllable_at(note):
        for number, row in enumerate(syllables):
            during = float(row["start_s"]) <= float(note["time_s"]) - offsets_s[row["path"]] <= float(row["end_s"])
            if during and float(row["low_hz"]) - 200 <= float(note["frequency_hz"]) <= float(row["high_hz"]) + 200:
                return number
        return None

    notes = rows(birdhmm("decode", model, tmp_path / "turns.wav", "--notes", "--all-scores").out)
    loud = [(note, syllable_at(note)) for note in notes if float(note["weight"]) > 0.5]
    assert None not in {number for _, number in loud}
    assert len(set(map(syllable_at, notes)) - {None}) >= 0.9 * len(syllables) > 10
    for species in ("synthetic-04", "synthetic-02"):
        own = [note for note, number in loud if syllables[number]["species"] == species]
        right = [note for note in own if note["species"] == species and note["score"] == note[f"score {species}"]]
        assert len(right) >= 0.7 * len(own) > 4  # near the change, a note has the other bird for context


def test_the_stages_on_two_processes_equal_train_and_the_track_hmms_can_count(corpus, model, tmp_path):
    p, t, c, h, m = (tmp_path / f"{name}.h5" for name in "ptchm")
    birdhmm("detect", corpus / "manifest.csv", "--where", "fold=1,2", *QUICK, "-j2", "-o", p)
    birdhmm("track", p, "-j2", "-o", t)
    birdhmm("cluster", t, "-j2", "-o", c)
    birdhmm("train-hmm", t, "--clusters", c, "-j2", "-o", h)
    assert "run birdhmm calibrate" in birdhmm("decode", h, t, "-j1").err
    assert "need a calibrated model" in birdhmm("decode", h, t, "--events", status=2).err
    birdhmm("calibrate", h, t, "-j2", "-o", m)
    assert contents(m) == contents(model)
    notes = birdhmm("decode", m, t, "--notes", "-j1").out
    assert notes == birdhmm("decode", m, corpus / "manifest.csv", "--where", "fold=1,2", "--notes", "-j1").out
    assert notes != birdhmm("decode", m, t, "--notes", "--set", "classifier.hmm_weight=0.5", "-j1").out
    assert "classifier.rhythm=True" in birdhmm("decode", m, t, "--set", "classifier.rhythm=false", status=1).err


def test_one_recording_of_one_species_makes_a_detector_and_background_sharpens_it(corpus, sounds, tmp_path):
    (tmp_path / "songs/wren").mkdir(parents=True)
    shutil.copy(corpus / "synthetic-01/bird-01.wav", tmp_path / "songs/wren")

    def confidences(*options):
        assert (
            "only an estimate"
            in birdhmm("train", tmp_path / "songs", *QUICK, *options, "-j1", "-o", tmp_path / "m.h5").err
        )
        inputs = corpus / "synthetic-01/bird-02.wav", sounds / "dog/01.wav", corpus / "synthetic-03/bird-03.wav"
        return [float(row["confidence"]) for row in rows(birdhmm("decode", tmp_path / "m.h5", *inputs, "-j1").out)]

    same, dog, other = confidences()
    assert same > 0.6 > dog
    same, dog, other_known = confidences("--background", corpus / "synthetic-03/bird-01.wav")
    assert same > 0.6 > max(dog, other_known)
    assert other_known < other


def test_low_voices_are_told_apart(tmp_path):
    birdhmm("simulate", "--species", 3, "--recordings", 3, "--pitch", 0.1, "-o", tmp_path / "low")
    manifest = tmp_path / "low/manifest.csv"
    birdhmm(
        "train",
        manifest,
        "--where",
        "fold=1,2",
        *QUICK,
        "--set",
        "classifier.held_out=false",
        "-j1",
        "-o",
        tmp_path / "m.h5",
    )
    birdhmm("decode", tmp_path / "m.h5", manifest, "--where", "fold=3", "-j1", "-o", tmp_path / "r.csv")
    assert json.loads(birdhmm("score", manifest, tmp_path / "r.csv", "--json").out)["accuracy"]["correct"] == 3


@pytest.mark.parametrize("folder", ["recorders", "wav", "mp3", "soundscape"])
def test_real_files_of_every_format_give_events_inside_their_own_time_and_band(data, model, folder):
    listed = rows(birdhmm("list", data / "formats" / folder).out)
    durations = {row["path"]: round(measure(row["path"])[0], 3) for row in listed}
    events = rows(birdhmm("decode", model, data / "formats" / folder, "--events", "-j1").out)
    assert {row["path"] for row in events} == set(durations)
    assert all(0 <= float(row["start_s"]) < float(row["end_s"]) <= durations[row["path"]] for row in events)


def test_the_bird_is_found_beside_a_dead_channel_in_opposite_phase_and_at_any_rate(corpus, model, tmp_path):
    bird = song(corpus, 4)
    soundfile.write(tmp_path / "dead.wav", np.column_stack([0 * bird, bird]), RATE)
    soundfile.write(tmp_path / "opposite.wav", np.column_stack([bird, -bird]), RATE)
    for rate in (22_050, 384_000):
        soundfile.write(tmp_path / f"{rate}.wav", soxr.resample(bird, RATE, rate), rate, "PCM_24")
    assert [row["species"] for row in rows(birdhmm("decode", model, tmp_path, "-j1").out)] == ["synthetic-04"] * 4
    assert rows(birdhmm("decode", model, tmp_path / "dead.wav", "--channel", 1).out)[0]["best_guess"] == ""
