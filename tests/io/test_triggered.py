"""AudioMoth's triggered recordings have true times, and their gaps are not counted as recorded."""

import numpy as np
import pytest
import soundfile

from birdhmm.core.config import AudioSettings
from birdhmm.core.recording import Recording
from birdhmm.io.audio import AudioReader, measure
from tests.conftest import birdhmm
from tests.helpers import rows
from tests.io.audio_files import RATE, audiomoth_comment, chunk, read, tones, triggered

QUIET_S = [(0.001, 0.5), (2, 5), (7, 8)]


@pytest.mark.parametrize("name", ["20240501_053000T.WAV", "renamed.wav"])
def test_every_stretch_has_its_samples_at_their_true_times(tmp_path, name):
    raw, meant = triggered(tones([1, 6], 8)[: 12 + 499 * 256], QUIET_S)  # so that a marker ends the file
    (path := tmp_path / name).write_bytes(raw)
    assert measure(str(path)) == (len(meant) / RATE, RATE)
    for start_s, end_s in [(0, 8), (1, 3), (3, 4), (4, 6.5), (5.5, 8), (7.5, 8)]:
        part = meant[round(start_s * RATE) : round(end_s * RATE)]
        np.testing.assert_array_equal(read(path, start_s=start_s, end_s=end_s)[:, 0], part)


@pytest.mark.parametrize(("start_s", "end_s", "recorded_s"), [(0, 8, 3.5), (1, 3, 1), (3, 4, 0), (4, 6.5, 1.5)])
def test_gaps_are_not_recorded_time(tmp_path, start_s, end_s, recorded_s):
    (path := tmp_path / "053000T.WAV").write_bytes(triggered(tones([], 8), QUIET_S)[0])
    with AudioReader(Recording(str(path), start_s=start_s, end_s=end_s), AudioSettings(channel=0, block_s=1)) as audio:
        list(audio.blocks(RATE))
    assert audio.duration_s == end_s - start_s
    assert audio.recorded_s == pytest.approx(recorded_s, abs=0.03)


def test_a_late_first_marker_is_found_if_the_comment_tells_of_a_trigger(tmp_path):
    comment = audiomoth_comment(more="Amplitude threshold was 4% with 5s minimum trigger duration.")
    (tmp_path / "a.wav").write_bytes(triggered(tones([], 200), [(180, 190)], comment=comment)[0])
    assert measure(str(tmp_path / "a.wav")) == (200, RATE)


def test_another_recorders_samples_are_never_taken_for_markers(tmp_path):
    (path := tmp_path / "a.wav").write_bytes(triggered(tones([], 8), QUIET_S, comment=chunk(b"junk", bytes(436)))[0])
    np.testing.assert_array_equal(read(path)[:, 0], soundfile.read(path)[0])


def test_decode_gives_true_times_and_the_recorded_duration_for_a_file_shared_between_jobs(model, corpus, tmp_path):
    song, rate = soundfile.read(corpus / "synthetic-02/bird-01.wav", dtype="float32")
    samples = np.random.default_rng(0).normal(0, 0.003, 400 * rate).astype(np.float32)
    samples[350 * rate :][: len(song)] += song
    raw, _ = triggered(samples, [(20, 100), (103, 200), (202, 340), (370, 395)], rate=rate)
    (path := tmp_path / "20240501_053000T.WAV").write_bytes(raw)
    [decision] = rows(birdhmm("decode", model, path, "-j2").out)
    assert (decision["best_guess"], float(decision["duration_s"])) == ("synthetic-02", pytest.approx(60, abs=0.03))
    events = rows(birdhmm("decode", model, path, "--events", "-j1").out)
    assert events
    for event in events:
        assert 349.95 <= float(event["start_s"]) < float(event["end_s"]) <= 354.1
        assert event["datetime"] == f"2024-05-01T05:35:{int(float(event['start_s'])) - 300}"
        assert event["zone"] == "UTC"
