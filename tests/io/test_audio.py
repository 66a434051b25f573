import struct
import tracemalloc

import numpy as np
import pytest
import soundfile

from birdhmm.core.config import load_settings
from birdhmm.core.errors import InputError
from birdhmm.core.recording import CHANNEL, Recording
from birdhmm.io.audio import measure
from birdhmm.stages.front_end import load_front_end, track_audio
from tests.conftest import birdhmm
from tests.helpers import RATE, rows, scene
from tests.io.audio_files import read, write

CHIRP = [(1.0, 0.2, 2500, 3300, 0.3)]


def assert_chirp_found(path, front_end, **stretch):
    tracked = track_audio(front_end, Recording(str(path), **stretch))
    time_s = tracked.recording.start_s + tracked.tracks.times_s(front_end.settings.detect)
    assert len(tracked.tracks) == 1
    assert (time_s[0], time_s[-1]) == pytest.approx((1.0, 1.2), abs=0.005)
    assert np.abs(tracked.tracks.frequency_hz - (2500 + 4000 * (time_s - 1)))[5:-5].max() < 30


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("a.wav", 8000, {"subtype": "PCM_16"}),
        ("a.wav", 44100, {"subtype": "PCM_24", "format": "WAVEX"}),
        ("a.wav", 384_000, {"subtype": "PCM_32"}),
        ("a.wav", 96_000, {"subtype": "FLOAT", "format": "RF64"}),
        ("a.flac", 22050, {}),
        ("a.ogg", 32000, {}),
        ("a.opus", 48000, {"format": "OGG", "subtype": "OPUS"}),
        ("a.aiff", 48000, {}),
        ("really-a-wav.mp3", 48000, {"format": "WAV"}),
    ],
)
def test_times_and_frequencies_are_true_in_every_format(tmp_path, paper, name, rate, options):
    soundfile.write(tmp_path / name, scene(CHIRP, duration_s=2, rate=rate), rate, **options)
    assert_chirp_found(tmp_path / name, paper)
    assert_chirp_found(tmp_path / name, paper, start_s=0.7, end_s=1.5)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "MPEG_LAYER_III"), ("a.m4a", "aac")])
def test_and_in_compressed_formats(tmp_path, paper, name, codec):
    write(tmp_path / name, scene(CHIRP, duration_s=2, rate=44100), codec, 44100)
    assert_chirp_found(tmp_path / name, paper)
    assert_chirp_found(tmp_path / name, paper, start_s=0.7, end_s=1.5)


def test_an_mp3_with_no_length_header_is_read_whole_even_if_misnamed(tmp_path):
    write(tmp_path / "a.mp3", scene(CHIRP, duration_s=5), "libmp3lame", RATE, write_xing="0")
    assert len(read((tmp_path / "a.mp3").rename(tmp_path / "a.wav"))) / RATE == pytest.approx(5, abs=0.06)


@pytest.mark.parametrize(("name", "seconds"), [("XC259522.mp3", 25.3), ("XC507769.mp3", 58.9)])
def test_real_mp3s_that_libsndfile_misjudges(data, name, seconds):
    assert len(read(data / "formats/mp3" / name, rate=8000)) / 8000 == pytest.approx(seconds, abs=0.06)


def test_real_recorders_files_are_read_whole(data):
    paths = [*(data / "formats/recorders").iterdir(), *(data / "formats/wav").iterdir()]
    triggered = data / "formats/recorders/AudiomothNoBatCalls.WAV"
    assert measure(str(triggered)) == (10, 250_000)
    paths.remove(triggered)
    assert paths
    for path in paths:
        np.testing.assert_array_equal(read(path), soundfile.read(path, dtype="float32", always_2d=True)[0])


def test_resampled_audio_gives_the_same_tracks_whatever_the_block_size(tmp_path):
    soundfile.write(tmp_path / "a.wav", scene(CHIRP, duration_s=2, rate=44100), 44100)
    small, large = (
        track_audio(load_front_end(load_settings(None, [f"audio.block_s={size}"])), Recording(str(tmp_path / "a.wav")))
        for size in (0.013, 60)
    )
    assert len(small.tracks) == 1
    np.testing.assert_array_equal(small.tracks.features, large.tracks.features)


@pytest.mark.parametrize("damage", ["cut off", "no data size", "no sizes"])
def test_the_samples_of_an_unfinished_wav_are_used(tmp_path, paper, damage):
    path = tmp_path / "a.wav"
    soundfile.write(path, scene(CHIRP, duration_s=2), RATE, "PCM_16")
    raw = bytearray(path.read_bytes())
    if damage != "cut off":
        raw[40:44] = struct.pack("<I", 0)
    if damage == "no sizes":
        raw[4:8] = struct.pack("<I", 36)
    path.write_bytes(raw[:150_001])
    assert_chirp_found(path, paper)


def test_channel_picks_one(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.tile([0.25, -0.5], (100, 1)), RATE)
    assert read(tmp_path / "a.wav", channel=2).tolist() == [[-0.5]] * 100
    with pytest.raises(InputError, match="no channel 3: the file has 2"):
        read(tmp_path / "a.wav", channel=3)


def test_a_recordings_own_channel_wins(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.tile([0.25, -0.5], (100, 1)), RATE)
    for setting in (0, 1):
        assert read(tmp_path / "a.wav", channel=setting, columns={CHANNEL: "2"}).tolist() == [[-0.5]] * 100
    with pytest.raises(InputError, match="no channel 3: the file has 2"):
        read(tmp_path / "a.wav", columns={CHANNEL: "3"})


def test_a_stretch_past_the_end_is_named(tmp_path):
    soundfile.write(tmp_path / "a.wav", scene([]), RATE)
    with pytest.raises(InputError, match="ends before this stretch"):
        read(tmp_path / "a.wav", start_s=5)


def test_nothing_is_detected_above_a_files_own_band(tmp_path, paper):
    soundfile.write(tmp_path / "a.wav", np.sign(scene([(0.1, 0.8, 2500, 3900, 1)], rate=8000)) / 2, 8000)
    assert 3500 < track_audio(paper, Recording(str(tmp_path / "a.wav"))).tracks.frequency_hz.max() < 4000


@pytest.mark.parametrize(
    ("rate", "channels", "message"), [(2_000_000, 1, "outside 2000 to"), (8000, 65, "limit is 64")]
)
def test_audio_past_a_limit_is_refused(tmp_path, paper, rate, channels, message):
    soundfile.write(tmp_path / "a.wav", np.zeros((100, channels)), rate)
    with pytest.raises(InputError, match=message):
        track_audio(paper, Recording(str(tmp_path / "a.wav")))


def test_times_are_right_at_the_end_of_a_long_file_and_memory_stays_flat(model, tmp_path):
    def last_note(minutes):
        with soundfile.SoundFile(path := tmp_path / f"{minutes}.flac", "w", 11_025, 1) as file:
            for _ in range(minutes):
                file.write(scene([(59, 0.012, 3000, 3000, 0.3)], duration_s=60, rate=11_025))
        tracemalloc.start()
        birdhmm("detect", path, "-o", tmp_path / "p.h5")
        birdhmm("track", tmp_path / "p.h5", "-o", tmp_path / "t.h5")
        notes = rows(birdhmm("decode", model, path, "--notes", "-j1").out)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(notes) == minutes
        assert float(notes[-1]["time_s"]) - 60 * (minutes - 1) == pytest.approx(float(notes[0]["time_s"]), abs=1e-3)
        return peak

    assert last_note(15) > last_note(45) / 1.2
