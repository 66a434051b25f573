"""Where a recording's date and time come from."""

import pytest

from birdhmm.io.audio.clock import start_of, time_in
from tests.conftest import birdhmm
from tests.helpers import rows
from tests.io.audio_files import audiomoth_comment, chunk, pcm, tones, wav, write

DATA = pcm(tones([], 0.1))


def guano(time):
    return chunk(b"guan", f"GUANO|Version: 1.0\nWA|Timestamp: 2001-01-01T01:01:01\nTimestamp:  {time}\n".encode())


@pytest.mark.parametrize(
    ("name", "offset"),
    [
        ("2024-05-01-birdnet-05:30:00.wav", ""),
        ("2024-05-01-birdnet-05_30_00.wav", ""),
        ("2024-05-01-birdnet-RTSP_2-05:30:00.wav", ""),
        ("Eurasian_Wren-87-2024-05-01-birdnet-05:30:00.mp3", ""),
        ("20240501T053000+1000_Dawn [-27.3888+152.8808].flac", "+10:00"),
        ("20240501T053000.000000-0330_REC.wav", "-03:30"),
        ("2024-05-01T05:30:00+05:45.wav", "+05:45"),
        ("20240501_053000-0500.wav", "-05:00"),
        ("20240501T053000-05.wav", "-05:00"),
        ("20240501_053000_UTC-5.wav", "-05:00"),
        ("20240501_053000_GMT+2.wav", "+02:00"),
        ("20240501_053000 (UTC+2).wav", "+02:00"),
        ("2024-05-01 05.30.00 +0200.wav", "+02:00"),
        ("20240501_053000_-0500.wav", "-05:00"),
        ("20240501_053000_+12.3045_-001.5.wav", ""),
        ("20240501_053000Z.wav", "+00:00"),
        ("20240501_053000-01.wav", ""),
        ("20240501_053000-0001.wav", ""),
        ("20240501_053000-060000.wav", ""),
        ("20240501_053000Zambia.wav", ""),
    ],
)
def test_names(name, offset):
    assert start_of(name).isoformat() == f"2024-05-01T05:30:00{offset}"


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize(
    ("metadata", "rest"),
    [
        (guano("2024-05-01T05:30:00"), ""),
        (guano("2024-05-01T05:30:00Z"), "+00:00"),
        (guano("2024-05-01 05:30:00.250-06:00"), ".250000-06:00"),
        (audiomoth_comment(), "+00:00"),
        (audiomoth_comment("05:30:00 01/05/2024 (UTC+10)"), "+10:00"),
        (audiomoth_comment("05:30:00.500 01/05/2024 (UTC-3:30)"), ".500000-03:30"),
        (audiomoth_comment("01:01:01 01/01/2001 (UTC)") + guano("2024-05-01T05:30:00"), ""),
        (audiomoth_comment() + guano("2024-13-01T05:30:00"), "+00:00"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_metadata(tmp_path, place, metadata, rest):
    (tmp_path / "a.wav").write_bytes(wav(DATA, **{place: metadata}))
    assert start_of(str(tmp_path / "a.wav")).isoformat() == f"2024-05-01T05:30:00{rest}"


def test_a_comment_that_was_copied_into_a_flac(tmp_path):
    tags = {"comment": "Recorded at 05:30:00 01/05/2024 (UTC+1) by AudioMoth 0123456789ABCDEF"}
    path = write(tmp_path / "a.flac", tones([], 1), "flac", tags=tags)
    assert start_of(str(path)).isoformat() == "2024-05-01T05:30:00+01:00"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20240501_053000.wav", "2024-05-01T05:30:00+02:00"),
        ("20240501_063000.wav", "2024-05-01T06:30:00"),
        ("20240501_053000Z.wav", "2024-05-01T05:30:00+00:00"),
    ],
)
def test_the_name_wins_and_takes_the_zone_of_metadata_that_agrees(tmp_path, name, expected):
    (tmp_path / name).write_bytes(wav(DATA, after=guano("2024-05-01T05:30:00+02:00")))
    assert start_of(str(tmp_path / name)).isoformat() == expected


@pytest.mark.parametrize("options", [(), ("--events",)])
def test_decode_writes_the_time_and_its_zone(model, tmp_path, options):
    (tmp_path / "a.wav").write_bytes(wav(DATA, after=guano("2024-05-01T05:30:00-06:00")))
    (tmp_path / "b.wav").write_bytes(wav(DATA))
    found = rows(birdhmm("decode", model, tmp_path, "-j1", *options).out)
    assert [(row["datetime"], row["zone"]) for row in found] == [("2024-05-01T05:30:00", "UTC-06:00"), ("", "")]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20210502_235959.WAV", "2021-05-03 00:00:09"),
        ("ABMI-1046-NW_20240313_110010.wav", "2024-03-13 11:00:20"),
        ("SM3__0+1__20150412$053000.wav", "2015-04-12 05:30:10"),
        ("2019-04-12T05-30-00.flac", "2019-04-12 05:30:10"),
        ("5CB0A2B4.WAV", "2019-04-12 14:37:50"),
        ("20211302_040000.WAV", "None"),
        ("60000001.wav", "None"),
        ("20210502_040000/XC131536.ogg", "None"),
    ],
)
def test_a_recorders_file_name_gives_the_time(name, expected):
    assert str(time_in(name, 10.4)) == expected
