"""Every format is read with true times. CI also runs this file on the oldest and the newest libraries."""

import av
import numpy as np
import pytest

from birdhmm.core.errors import InputError
from birdhmm.io.audio import measure, sndfile
from birdhmm.io.audio.ffmpeg import Ffmpeg
from birdhmm.io.paths import AUDIO_SUFFIXES, UNREADABLE_SUFFIXES
from tests.io.audio_files import RATE, assert_tones_at, read, tones, write

# With the time within which a tone must lie: some formats do not state, or misstate, their encoder's delay.
FORMATS = [
    *((name, "PCM_16", {}, 0.002) for name in ("a.wav", "a.rf64", "a.w64", "a.aiff", "a.caf", "a.au", "a.flac")),
    ("a.wav", "IMA_ADPCM", {}, 0.002),
    ("a.ogg", "VORBIS", {}, 0.002),
    ("a.opus", "OPUS", {"format": "OGG"}, 0.002),
    ("a.oga", "flac", {}, 0.002),
    ("a.mp3", "MPEG_LAYER_III", {}, 0.002),
    ("a.mp3", "libmp3lame", {}, 0.04),
    ("a.mp2", "mp2", {}, 0.04),
    ("a.m4a", "aac", {}, 0.002),
    ("a.m4a", "alac", {}, 0.002),
    ("a.aac", "aac", {}, 0.07),
    ("a.caf", "alac", {}, 0.002),
    ("a.wv", "wavpack", {}, 0.002),
    ("a.wma", "wmav2", {}, 0.04),
    ("a.webm", "libopus", {}, 0.002),
    *((name, "aac", {"video": True}, 0.002) for name in ("a.mp4", "a.mov", "a.3gp")),
    *((name, "pcm_s16le", {"video": True}, 0.002) for name in ("a.mkv", "a.avi")),
]


@pytest.mark.parametrize(("name", "codec", "options", "within_s"), FORMATS)
def test_times_are_true_in_the_whole_and_in_a_stretch(tmp_path, name, codec, options, within_s):
    path = write(tmp_path / name, tones([1, 6], 8), codec, **options)
    assert path.suffix in AUDIO_SUFFIXES
    assert_tones_at(path, [1, 6], within_s)
    assert_tones_at(path, [6], within_s, start_s=5.5, end_s=7)
    duration_s, rate = measure(str(path))
    assert duration_s == pytest.approx(8, abs=0.13)
    np.testing.assert_array_equal(read(path, start_s=5.5), read(path)[round(5.5 * rate) :])


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.webm", "libopus")])
def test_tags_that_are_not_utf8_do_no_harm(tmp_path, name, codec):
    path = write(tmp_path / name, tones([1], 2), codec, tags={"title": "M-sange"})
    raw = path.read_bytes()
    assert b"M-sange" in raw
    path.write_bytes(raw.replace(b"M-sange", "Mésange".encode("latin-1")))
    assert_tones_at(path, [1], 0.04)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp3", "libmp3lame", {}),
        ("a.mp3", "libmp3lame", {"write_xing": "0"}),
        ("a.ogg", "VORBIS", {}),
        ("a.opus", "OPUS", {"format": "OGG"}),
    ],
)
def test_stretches_of_a_long_file_are_exact_and_not_decoded_from_its_start(tmp_path, monkeypatch, name, codec, options):
    path = write(tmp_path / name, tones(range(0, 300, 7), 300), codec, **options)
    whole, starts_s = read(path), []

    def spy(original):
        def spying(source, first, block_samples):
            for number, (position, block) in enumerate(original(source, first, block_samples)):
                starts_s.extend([] if number else [position / RATE])
                yield position, block

        return spying

    for source in (Ffmpeg, sndfile.Sndfile):
        monkeypatch.setattr(source, "read", spy(source.read))
    for start_s in (200, 100.25, 150, 0, 2.5, 297.5, 1):
        np.testing.assert_array_equal(
            read(path, start_s=start_s, end_s=start_s + 3), whole[round(start_s * RATE) :][: 3 * RATE]
        )
        assert starts_s[-1] > min(start_s, 200) - 3
    with pytest.raises(InputError, match="ends before this stretch"):
        read(path, start_s=400)


def test_an_mp3_is_opened_once_for_its_stretches_and_again_when_it_changes(tmp_path, monkeypatch):
    path = write(tmp_path / "a.mp3", tones([5, 8], 10), "MPEG_LAYER_III")
    changed = write(tmp_path / "b.mp3", tones([6], 9), "MPEG_LAYER_III")
    opened, original = [], av.open
    monkeypatch.setattr(av, "open", lambda *given, **named: opened.append(given) or original(*given, **named))
    assert_tones_at(path, [8], start_s=7)
    assert_tones_at(path, [5, 8], start_s=4)
    assert len(opened) == 1
    changed.replace(path)
    assert_tones_at(path, [6], start_s=4)


@pytest.mark.parametrize(("name", "codec"), [("a.ogg", "VORBIS"), ("a.mp3", "libmp3lame")])
def test_files_that_were_joined_end_to_end_are_read_whole(tmp_path, name, codec):
    parts = [write(tmp_path / name, tones([time_s], 4), codec).read_bytes() for time_s in (1, 2)]
    (tmp_path / name).write_bytes(b"".join(parts))
    assert_tones_at(tmp_path / name, [1, 6], within_s=0.2)


def test_a_video_without_sound_is_named(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("mpeg4", rate=1, width=16, height=16)
        container.mux(stream.encode(av.VideoFrame(16, 16, "yuv420p")) + stream.encode(None))
    with pytest.raises(InputError, match=r"a\.mp4: no sound track"):
        read(tmp_path / "a.mp4")


@pytest.mark.parametrize("suffix", sorted(UNREADABLE_SUFFIXES))
def test_a_recorders_own_format_is_refused_with_advice(tmp_path, suffix):
    (path := tmp_path / f"a{suffix.upper()}").write_bytes(b"WAac" + bytes(100))
    with pytest.raises(InputError, match=f"cannot read {suffix} audio; convert it to WAV with"):
        read(path)
