"""Wrong headers and damage lose no sample that can be timed, and shift none."""

import struct

import numpy as np
import pytest
import soundfile

from birdhmm.core.errors import InputError
from birdhmm.io.audio import measure
from tests.io.audio_files import RATE, assert_tones_at, chunk, pcm, read, tones, wav, write

DATA = pcm(tones([1, 6], 8))
SAMPLES = np.frombuffer(DATA, "<i2")[:, None] / 2**15
TRAILERS = {
    "nothing": b"",
    "info": chunk(b"LIST", b"INFO" + chunk(b"INAM", b"a wren\0")),
    "unpadded GUANO": chunk(b"guan", b"GUANO|Version: 1.0\n")[:-1],
    "two chunks": chunk(b"wamd", b"odd") + chunk(b"id3 ", bytes(100)),
    "ID3v1": b"TAG" + b"wren".ljust(125),
    "ID3v2": b"ID3\3\0\0\0\0\1\0" + bytes(128),
}


@pytest.mark.parametrize("rf64", [False, True])
@pytest.mark.parametrize("after", TRAILERS.values(), ids=TRAILERS)
def test_a_wav_gives_its_samples_and_no_tags_whatever_its_header_says(tmp_path, after, rf64):
    size = len(DATA)
    for stated in (0, 44, 3 * RATE + 1, size - 2, size, size + len(after), size + 44, 2 * size, 2**32 - 1):
        (path := tmp_path / f"{stated}.wav").write_bytes(wav(DATA, stated=stated, after=after, rf64=rf64))
        np.testing.assert_array_equal(read(path), SAMPLES)
        np.testing.assert_array_equal(read(path, start_s=5.5, end_s=7), SAMPLES[round(5.5 * RATE) : 7 * RATE])
        assert measure(str(path)) == (8, RATE)


@pytest.mark.parametrize("after", [chunk(b"mine", b"\1" * 99), bytes(300), chunk(b"LIST", b"\1" * 99)[:50]])
def test_unknown_chunks_padding_and_cut_off_tags_are_not_audio(tmp_path, after):
    (tmp_path / "a.wav").write_bytes(wav(DATA, after=after))
    np.testing.assert_array_equal(read(tmp_path / "a.wav"), SAMPLES)


@pytest.mark.parametrize("form", ["WAV", "WAVEX"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"])
def test_a_short_header_is_overruled_for_each_kind_of_sample(tmp_path, subtype, form):
    soundfile.write(path := tmp_path / "a.wav", SAMPLES * [1, -0.5], RATE, subtype, format=form)
    right, raw = read(path), bytearray(path.read_bytes())
    struct.pack_into("<I", raw, raw.index(b"data") + 4, 4800)
    path.write_bytes(raw)
    np.testing.assert_array_equal(read(path), right)


def test_and_for_compressed_samples(tmp_path):
    raw = bytearray((path := write(tmp_path / "a.wav", tones([1, 6], 8), "IMA_ADPCM")).read_bytes())
    struct.pack_into("<I", raw, raw.index(b"data") + 4, 5120)
    path.write_bytes(raw)
    assert_tones_at(path, [1, 6])


@pytest.mark.parametrize("stated", [len(DATA), 2**32 - 1])
@pytest.mark.parametrize("after", [b"", TRAILERS["info"]])
def test_a_wav_of_over_4_gib_is_read_to_its_end(tmp_path, stated, after):
    with (path := tmp_path / "a.wav").open("wb") as file:
        file.write(wav(b"", stated=stated))
        file.seek(44 + 2**32)  # the hole takes no room on disk
        file.write(DATA + after)
    start_s = 2**31 / RATE
    assert measure(str(path)) == (pytest.approx(start_s + 8, abs=1e-6), RATE)
    np.testing.assert_array_equal(read(path, start_s=start_s), SAMPLES)
    path.unlink()


@pytest.mark.parametrize("after", [b"", TRAILERS["info"]])
def test_a_header_without_samples_is_named(tmp_path, after):
    (tmp_path / "a.wav").write_bytes(wav(b"", after=after))
    with pytest.raises(InputError, match="a header, but no samples"):
        read(tmp_path / "a.wav")


@pytest.mark.parametrize("stated", [0, 3 * RATE, 4096 * 5, 8 * RATE - 1, 8 * RATE, 16 * RATE])
def test_a_flac_gives_its_samples_whatever_its_header_says(tmp_path, stated):
    soundfile.write(path := tmp_path / "a.flac", np.frombuffer(DATA, "<i2"), RATE)
    raw = bytearray(path.read_bytes())
    struct.pack_into(">I", raw, 22, stated)
    path.write_bytes(raw)
    np.testing.assert_array_equal(read(path), SAMPLES)
    np.testing.assert_array_equal(read(path, start_s=5.5), SAMPLES[round(5.5 * RATE) :])
    assert measure(str(path)) == (8, RATE)


@pytest.mark.parametrize("kept", [0.85, 0.999])
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.flac", "PCM_16", {}),
        ("a.ogg", "VORBIS", {}),
        ("a.mp3", "libmp3lame", {}),
        ("a.webm", "libopus", {}),
        ("a.wma", "wmav2", {}),
        ("a.mp4", "aac", {"movflags": "faststart"}),
    ],
)
def test_a_file_that_was_cut_short_is_read_as_far_as_it_goes(tmp_path, name, codec, options, kept):
    path = write(tmp_path / name, tones([1, 14], 20), codec, **options)
    whole, raw = read(path), path.read_bytes()
    path.write_bytes(raw[: int(kept * len(raw))])
    part = read(path)
    assert len(part) > (kept - 0.1) * len(whole)
    np.testing.assert_array_equal(part[:-RATE], whole[: len(part) - RATE])
    assert_tones_at(path, [14], 0.04, start_s=13)


def damage(path, how):
    raw, size = path.read_bytes(), 5003
    middle = len(raw) // 2
    put = {"zeroed": bytes(size), "overwritten": np.random.default_rng(0).bytes(size), "removed": b""}[how]
    path.write_bytes(raw[:middle] + put + raw[middle + size :])
    return path


@pytest.mark.parametrize("how", ["zeroed", "overwritten", "removed"])
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.ogg", "VORBIS", {}),
        ("a.opus", "OPUS", {"format": "OGG"}),
        ("a.mp3", "libmp3lame", {}),
        ("a.mp3", "libmp3lame", {"write_xing": "0"}),
        ("a.aac", "aac", {}),
    ],
)
def test_damage_that_hides_later_times_is_an_error_with_its_place(tmp_path, name, codec, options, how):
    path = damage(write(tmp_path / name, tones([1, 28], 30), codec, **options), how)
    for stretch in ({}, {"start_s": 27, "end_s": 29}):
        with pytest.raises(InputError, match=rf"{name}.*: damaged at 1[2-5]\.\d s"):
            read(path, **stretch)
    assert_tones_at(path, [1], 0.08, end_s=10)


@pytest.mark.parametrize("how", ["zeroed", "overwritten"])
@pytest.mark.parametrize(("name", "codec"), [("a.flac", "PCM_16"), ("a.m4a", "aac"), ("a.webm", "libopus")])
def test_times_stay_true_after_damage_where_the_format_has_timestamps(tmp_path, name, codec, how):
    path = damage(write(tmp_path / name, tones([1, 28], 30), codec), how)
    assert_tones_at(path, [1], end_s=10)
    assert_tones_at(path, [28], start_s=20)
    whole = read(path, rate=RATE)
    assert np.argmax(np.abs(whole[20 * RATE :]) > 0.25) / RATE == pytest.approx(8, abs=0.002)


def test_damage_in_the_first_frames_never_shifts_times(tmp_path):
    flac = write(tmp_path / "a.flac", tones([2, 6], 8), "PCM_16")
    mp3 = write(tmp_path / "a.mp3", tones([2, 6], 8), "MPEG_LAYER_III")
    for path in (flac, mp3):
        raw = path.read_bytes()
        path.write_bytes(raw[:500] + bytes(5000) + raw[5500:])
    assert_tones_at(flac, [2, 6])
    with pytest.raises(InputError, match=r"damaged at 0\.0 s"):
        read(mp3)


@pytest.mark.parametrize("frame", [1, 100])
def test_an_mp3_frame_that_cannot_be_decoded_keeps_its_time(tmp_path, frame):
    path = write(tmp_path / "a.mp3", tones([1, 9], 10), "libmp3lame", id3v2_version="0")
    whole, raw = read(path), bytearray(path.read_bytes())
    start = len(raw) % 216 + 216 * frame  # each frame of audio has 216 bytes
    assert raw[start] == 0xFF
    raw[start + 4 : start + 13] = b"\xff" * 9
    path.write_bytes(raw)
    np.testing.assert_array_equal(read(path)[8 * RATE :], whole[8 * RATE :])


def test_pictures_in_an_mp3s_tags_are_not_damage(tmp_path):
    path = write(tmp_path / "a.mp3", tones([1, 6], 8), "MPEG_LAYER_III")
    picture = np.random.default_rng(0).bytes(2**16)
    item = struct.pack("<II", len(picture), 2) + b"Cover Art (Front)\0" + picture
    path.write_bytes(path.read_bytes() + item + b"APETAGEX" + struct.pack("<IIII8x", 2000, len(item) + 32, 1, 0))
    assert_tones_at(path, [1, 6])
    assert measure(str(path))[0] == pytest.approx(8, abs=0.1)
