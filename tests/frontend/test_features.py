import struct

import numpy as np

from birdhmm.frontend.tracks import deltas, track_features


def test_the_slope_of_a_ramp_with_its_edges_repeated():
    found = deltas(np.arange(8.0), np.array([0, 8]), half_width=3)
    np.testing.assert_allclose(found, np.array([14, 20, 25, 28, 28, 25, 20, 14]) / 28)


def test_one_track_does_not_reach_into_the_next():
    assert not deltas(np.repeat([3000.0, 7000.0], 5), np.array([0, 5, 10]), half_width=3).any()


def test_a_parabola_has_constant_acceleration(paper):
    features = track_features(3000 + np.arange(30.0) ** 2, np.array([0, 30]), paper.settings.track)
    np.testing.assert_allclose(features[5:-5, 1], 2 * np.arange(5, 25))
    np.testing.assert_allclose(features[5:-5, 2], 2)


def test_deltas_and_accelerations_match_a_file_written_by_htk(data):
    raw = (data / "formats/htk/file.htk").read_bytes()
    frames, _, frame_bytes, _ = struct.unpack(">iihh", raw[:12])
    values = np.frombuffer(raw, ">f4", frames * frame_bytes // 4, offset=12).reshape(frames, 3, -1)
    static, delta, acceleration = values.transpose(1, 2, 0)
    offsets = np.arange(len(static) + 1) * frames
    ours = deltas(static.ravel(), offsets, half_width=2)
    np.testing.assert_allclose(ours, delta.ravel(), atol=1e-4)
    np.testing.assert_allclose(deltas(ours, offsets, half_width=2), acceleration.ravel(), atol=1e-4)
